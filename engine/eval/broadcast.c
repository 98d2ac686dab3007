#include "engine/eval/broadcast.h"

#include "state/tables/packing.h"

typedef struct {
    cut_cell key;
    uint32_t first, end; /* end is 0 in an empty slot. */
} slot;

struct cut_broadcast {
    cut_builder rows;
    CUT_LIST(uint32_t) starts;
    cut_side_rows view;
    cut_type key_type;
    slot *slots;
    int slot_bits;
    bool is_constant;
    /* Or NULL. Each key's one row, by its distance from the least key. */
    uint32_t *row_of_number;
    uint64_t least_key, number_count;
    cut_buffer packed;
    cut_arena arena;
};

/* A view's four arrays, and up to four slots with two numbers each. */
enum { EXTRA_BYTES_PER_ROW = 4 * sizeof(cut_cell) + 4 * (sizeof(slot) + 2 * sizeof(uint32_t)) };

static size_t bytes_of(const cut_broadcast *broadcast) {
    return cut_builder_bytes(&broadcast->rows) + broadcast->rows.batch.rows * EXTRA_BYTES_PER_ROW;
}

static inline uint32_t home_of(const cut_broadcast *broadcast, cut_cell key) {
    if (broadcast->key_type != CUT_STRING)
        return (uint32_t)cut_cell_slot(key, broadcast->slot_bits);
    return (uint32_t)(cut_key_hash(CUT_STRING, key) >> (64 - broadcast->slot_bits));
}

static inline slot *find_slot(const cut_broadcast *broadcast, cut_cell key, size_t home) {
    bool is_int = broadcast->key_type != CUT_STRING;
    for (size_t at = home;; at = (at + 1) & (((size_t)1 << broadcast->slot_bits) - 1)) {
        slot *found = &broadcast->slots[at];
        if (found->end == 0 || found->key.integer == key.integer ||
            (!is_int && cut_string_compare(found->key.string, key.string) == 0))
            return found;
    }
}

static cut_status read_all(cut_broadcast *broadcast, const cut_program *program,
                           const cut_side *side, const cut_column_ids *columns, size_t most_bytes,
                           bool *fits, cut_error *err) {
    cut_reader *reader = cut_reader_new(&program->limits);
    cut_status status = CUT_OK;
    *fits = true;
    for (size_t bucket = 0; status == CUT_OK && *fits && bucket < CUT_BUCKETS; bucket++) {
        cut_reader_start(reader, cut_table_bucket(&side->table, bucket), columns,
                         side->most_key_rows);
        cut_block block;
        while (*fits && (status = cut_reader_next(reader, &block, err)) == CUT_OK &&
               block.keys.count > 0) {
            for (size_t key = 0; key < block.keys.count; key++)
                CUT_PUSH(broadcast->starts,
                         (uint32_t)broadcast->rows.batch.rows + block.starts[key]);
            cut_batch asked =
                cut_batch_project(&block.rows, columns->items, columns->count, &broadcast->arena);
            cut_builder_append(&broadcast->rows, &asked);
            *fits = !block.long_keys && bytes_of(broadcast) <= most_bytes;
        }
    }
    CUT_PUSH(broadcast->starts, (uint32_t)broadcast->rows.batch.rows);
    cut_reader_free(reader);
    return status;
}

/* Packing holds each string once, so a column of few values stays in the cache as it is joined. */
static void share_strings(cut_broadcast *broadcast) {
    cut_batch *rows = &broadcast->rows.batch;
    cut_arena work = {0};
    cut_pack_rows(rows, &broadcast->packed, &work);
    cut_packed_rows packed = {.columns = CUT_ARRAY(&work, cut_packed, rows->width)};
    cut_packed_rows_open(&(cut_wire){.rest = cut_bytes_of(&broadcast->packed)}, rows, &packed);
    for (size_t i = 0; i < rows->width; i++)
        cut_unpack(&packed.columns[i], 0, rows->rows, &rows->columns[i], 0);
    cut_arena_free(&broadcast->rows.strings);
    cut_arena_free(&work);
}

/* Leaves out the versions at either end that hold at no position. */
static slot slot_of(const cut_side_rows *view, cut_cell key, uint32_t first, uint32_t end) {
    while (first < end && view->from[first].integer >= view->to[first].integer) first++;
    while (first < end && view->from[end - 1].integer >= view->to[end - 1].integer) end--;
    return (slot){key, first, end};
}

static void index_rows(cut_broadcast *broadcast, const cut_program *program, const cut_side *side) {
    size_t count = broadcast->starts.count - 1;
    cut_block block = {.keys.count = count,
                       .starts = broadcast->starts.items,
                       .rows = cut_builder_view(&broadcast->rows, &broadcast->arena)};
    broadcast->view = cut_side_rows_of_block(program, side, &block, &broadcast->arena);
    broadcast->key_type = side->table.layout.key_type;
    for (broadcast->slot_bits = 1; (size_t)1 << broadcast->slot_bits < 2 * count;)
        broadcast->slot_bits++;
    broadcast->slots = CUT_ZEROED(&broadcast->arena, slot, (size_t)1 << broadcast->slot_bits);
    const cut_column *keys = cut_batch_find(&block.rows, side->table.layout.key);
    const cut_side_rows *view = &broadcast->view;
    broadcast->is_constant = true;
    for (size_t i = 0; i < count; i++) {
        if (block.starts[i] == block.starts[i + 1]) continue;
        slot rows =
            slot_of(view, keys->cells[block.starts[i]], block.starts[i], block.starts[i + 1]);
        if (rows.first == rows.end) continue;
        *find_slot(broadcast, rows.key, home_of(broadcast, rows.key)) = rows;
        broadcast->is_constant &= view->from[rows.first].integer <= cut_axis_begin(side->axis) &&
                                  view->to[rows.first].integer >= cut_axis_end(side->axis);
    }
}

/* Most keys are serial numbers, which need no hash, and take an eighth of the room in the cache. */
static void index_by_number(cut_broadcast *broadcast) {
    enum { MOST_NUMBERS_PER_SLOT = 2 };
    if (!broadcast->is_constant || broadcast->key_type == CUT_STRING) return;
    const slot *end = broadcast->slots + ((size_t)1 << broadcast->slot_bits);
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    for (const slot *used = broadcast->slots; used < end; used++) {
        if (used->end == 0) continue;
        least = CUT_MIN(least, used->key.integer);
        greatest = CUT_MAX(greatest, used->key.integer);
    }
    uint64_t spread = (uint64_t)greatest - (uint64_t)least;
    if (spread >= (uint64_t)MOST_NUMBERS_PER_SLOT << broadcast->slot_bits) return;
    broadcast->least_key = (uint64_t)least;
    broadcast->number_count = spread + 1;
    /* One more stands for all other keys. */
    uint32_t *rows = broadcast->row_of_number = CUT_ARRAY(&broadcast->arena, uint32_t, spread + 2);
    for (size_t i = 0; i < spread + 2; i++) rows[i] = CUT_NO_ROW;
    for (const slot *used = broadcast->slots; used < end; used++) {
        if (used->end > 0) rows[(uint64_t)used->key.integer - (uint64_t)least] = used->first;
    }
}

static void free_broadcast(void *item) {
    cut_broadcast *broadcast = item;
    cut_builder_free(&broadcast->rows);
    cut_buffer_free(&broadcast->packed);
    cut_arena_free(&broadcast->arena);
    free(broadcast->starts.items);
    free(broadcast);
}

cut_status cut_broadcast_load(cut_program *program, cut_side *side, const bool *wanted,
                              size_t *bytes_left, cut_error *err) {
    cut_broadcast *broadcast = cut_alloc(1, sizeof *broadcast);
    bool *read = CUT_ZEROED(&broadcast->arena, bool, program->types.count);
    cut_side_mark_inputs(program, side, read);
    cut_column_ids columns = {0};
    CUT_EACH(id, side->node->stored) {
        if (read[*id] || wanted[*id] || *id == side->table.layout.key)
            CUT_ARENA_PUSH(&broadcast->arena, columns, *id);
    }
    cut_ids_add(&columns, side->node->effective_time, &broadcast->arena);
    bool fits = false;
    cut_status status = read_all(broadcast, program, side, &columns, *bytes_left, &fits, err);
    if (status != CUT_OK || !fits) {
        free_broadcast(broadcast);
        return status;
    }
    *bytes_left -= bytes_of(broadcast);
    share_strings(broadcast);
    index_rows(broadcast, program, side);
    index_by_number(broadcast);
    side->broadcast = broadcast;
    CUT_ARENA_PUSH(&program->arena, program->owned, (cut_owned){broadcast, free_broadcast});
    return CUT_OK;
}

const cut_side_rows *cut_broadcast_rows(const cut_broadcast *broadcast) { return &broadcast->view; }

bool cut_broadcast_is_constant(const cut_broadcast *broadcast) { return broadcast->is_constant; }

static void find_by_number(const cut_broadcast *broadcast, const cut_column *keys, size_t count,
                           uint32_t *restrict out) {
    const uint32_t *rows = broadcast->row_of_number;
    uint64_t least = broadcast->least_key;
    uint64_t other = broadcast->number_count;
    for (size_t row = 0; row < count; row++)
        out[row] = rows[CUT_MIN((uint64_t)keys->cells[row].integer - least, other)];
    for (size_t row = 0; keys->nulls && row < count; row++)
        out[row] = keys->nulls[row] ? CUT_NO_ROW : out[row];
}

void cut_broadcast_find(const cut_broadcast *broadcast, const cut_column *keys, size_t count,
                        uint32_t *first, uint32_t *end) {
    enum { AHEAD = 16 };
    if (broadcast->row_of_number && !end) {
        find_by_number(broadcast, keys, count, first);
        return;
    }
    uint32_t *homes = first;
    for (size_t row = 0; row < count; row++)
        homes[row] = cut_is_null(keys, row) ? 0 : home_of(broadcast, keys->cells[row]);
    for (size_t row = 0; row < count; row++) {
        if (row + AHEAD < count) __builtin_prefetch(&broadcast->slots[homes[row + AHEAD]]);
        const slot *found =
            cut_is_null(keys, row) ? NULL : find_slot(broadcast, keys->cells[row], homes[row]);
        bool is_there = found && found->end > 0;
        first[row] = is_there ? found->first : CUT_NO_ROW;
        if (end) end[row] = is_there ? found->end : CUT_NO_ROW;
    }
}
