#include "state/tables/history_writer.h"

#include "base/builder.h"
#include "state/tables/packing.h"
#include "state/tables/summary.h"

/* A state is worth its room only if it is smaller than its rows. A longer one is stored as unknown,
 * and readers go below it, but it still counts towards the levels above. */
enum { FREE_STATE_BYTES = 1024, STATE_BYTES_PER_ROW = 4, LONGEST_STATE_BYTES = 128 << 10 };

/* The summary that is being filled at one level of the tree. */
typedef struct {
    CUT_LIST(cut_summary_entry) entries;
    CUT_LIST(cut_aggregate_state) states; /* By entry, and then by aggregate. */
} level;

struct cut_history_writer {
    cut_run_target *target;
    cut_cell key;
    cut_key_history history;
    cut_builder chunk;
    cut_buffer blob;
    cut_arena work;
    size_t depth;
    level levels[CUT_MOST_SUMMARY_LEVELS];
};

cut_status cut_run_target_put(cut_run_target *target, const cut_buffer *blob, cut_error *err) {
    const cut_page_store *page_store = target->page_store;
    return page_store->put(page_store->context, target->run.id, target->run.blobs++,
                           cut_bytes_of(blob), err);
}

/* How many of the rows from `first` fit in the given room; at least one. */
static size_t rows_that_fit(const cut_batch *rows, size_t first, size_t most_rows,
                            size_t most_bytes) {
    size_t count = CUT_MIN(most_rows, rows->rows - first);
    for (size_t i = 0; i < rows->width; i++) {
        const cut_column *column = &rows->columns[i];
        size_t bytes = 0;
        for (size_t row = 0; cut_type_has_bytes(column->type) && row < count; row++) {
            const cut_string *string = column->cells[first + row].string;
            bytes += string ? string->size : 0;
            if (bytes > most_bytes) count = row + 1;
        }
    }
    return count;
}

cut_history_writer *cut_history_writer_new(cut_run_target *target) {
    cut_history_writer *writer = cut_alloc(1, sizeof *writer);
    writer->target = target;
    const cut_batch *shape = &target->layout->shape;
    for (size_t i = 0; i < shape->width; i++) {
        cut_builder_add_column(&writer->chunk, shape->columns[i].id, shape->columns[i].type);
    }
    return writer;
}

void cut_history_writer_begin(cut_history_writer *writer, cut_cell key) { writer->key = key; }

/* Takes the state. */
static void add_state(level *level, cut_aggregate_state state) {
    if (state.bytes && state.bytes->size > LONGEST_STATE_BYTES)
        cut_aggregate_state_clear(&state, CUT_UNKNOWN_COUNT);
    CUT_PUSH(level->states, state);
}

static void merge_upwards(const cut_layout *layout, const level *below, level *above) {
    size_t width = layout->summarized_count;
    for (size_t i = 0; i < width; i++) {
        cut_aggregate_state merged = {.aggregate = layout->summarized[i]};
        for (size_t entry = 0; entry < below->entries.count; entry++)
            cut_aggregate_state_merge(&merged, &below->states.items[entry * width + i]);
        add_state(above, merged);
    }
}

static void drop_long_states(const cut_layout *layout, level *level) {
    size_t width = layout->summarized_count;
    for (size_t i = 0; i < level->states.count; i++) {
        cut_aggregate_state *state = &level->states.items[i];
        int64_t rows = level->states.items[i - i % width].count;
        if (state->bytes && state->bytes->size > FREE_STATE_BYTES + STATE_BYTES_PER_ROW * rows)
            cut_aggregate_state_clear(state, CUT_UNKNOWN_COUNT);
    }
}

static void clear_level(level *level) {
    CUT_EACH(state, level->states) cut_aggregate_state_clear(state, 0);
    level->entries.count = level->states.count = 0;
}

/* Writes a level's open summary, which becomes an entry of the level above. */
static cut_status close_level(cut_history_writer *writer, size_t number, cut_error *err) {
    CUT_ASSERT(number + 1 < CUT_MOST_SUMMARY_LEVELS);
    const cut_layout *layout = writer->target->layout;
    level *level = &writer->levels[number];
    cut_summary_entry entry = {
        .blob = writer->target->run.blobs,
        .first_us = level->entries.items[0].first_us,
        .last_us = level->entries.items[level->entries.count - 1].last_us,
    };
    CUT_PUSH(level[1].entries, entry);
    merge_upwards(layout, level, &level[1]);
    drop_long_states(layout, level);
    writer->blob.size = 0;
    cut_summary_encode(layout, number, level->entries.items, level->states.items,
                       level->entries.count, &writer->blob);
    clear_level(level);
    writer->depth = CUT_MAX(writer->depth, number + 1);
    return cut_run_target_put(writer->target, &writer->blob, err);
}

static void summarize_chunk(cut_history_writer *writer, cut_batch chunk) {
    const cut_layout *layout = writer->target->layout;
    cut_batch *rows = &chunk;
    cut_column keys =
        cut_column_repeat(&writer->work, layout->key, layout->key_type, writer->key, rows->rows);
    cut_batch_put(rows, keys, &writer->work); /* An aggregate may read it. */
    cut_summary_entry entry = {.blob = writer->target->run.blobs};
    if (layout->time != CUT_NO_COLUMN) {
        const cut_cell *times = cut_batch_column(rows, layout->time)->cells;
        entry.first_us = times[0].integer;
        entry.last_us = times[rows->rows - 1].integer;
    }
    CUT_PUSH(writer->levels[0].entries, entry);
    for (size_t i = 0; i < layout->summarized_count; i++) {
        cut_aggregate_state state = {.aggregate = layout->summarized[i]};
        cut_error ignored; /* It is met again, and reported, by a window that holds that row. */
        (void)cut_aggregate_state_add_rows(&state, rows, layout->time, &writer->work, &ignored);
        add_state(&writer->levels[0], state);
    }
}

static cut_status close_chunk(cut_history_writer *writer, cut_error *err) {
    cut_arena_reset(&writer->work);
    cut_batch rows = cut_builder_view(&writer->chunk, &writer->work);
    summarize_chunk(writer, rows);
    writer->blob.size = 0;
    cut_pack_rows(&rows, &writer->blob, &writer->work);
    writer->history.rows += (int64_t)rows.rows;
    writer->history.bytes += (int64_t)writer->blob.size;
    cut_builder_clear(&writer->chunk);

    cut_status status = cut_run_target_put(writer->target, &writer->blob, err);
    size_t fanout = writer->target->limits->fanout;
    for (size_t i = 0; status == CUT_OK && writer->levels[i].entries.count >= fanout; i++) {
        status = close_level(writer, i, err);
    }
    return status;
}

cut_status cut_history_writer_add(cut_history_writer *writer, const cut_batch *rows,
                                  cut_error *err) {
    size_t chunk_rows = writer->target->limits->chunk_rows;
    size_t page_bytes = writer->target->limits->page_bytes;
    cut_builder *chunk = &writer->chunk;
    cut_status status = CUT_OK;
    for (size_t first = 0; status == CUT_OK && first < rows->rows;) {
        size_t count = rows_that_fit(rows, first, chunk_rows - chunk->batch.rows, page_bytes);
        cut_batch piece = cut_batch_slice(rows, first, count, &writer->work);
        cut_builder_append(chunk, &piece);
        first += count;
        if (chunk->batch.rows == chunk_rows || chunk->strings.used_bytes >= page_bytes) {
            status = close_chunk(writer, err);
        }
    }
    return status;
}

cut_status cut_history_writer_finish(cut_history_writer *writer, cut_key_history *out,
                                     cut_error *err) {
    cut_status status = writer->chunk.batch.rows > 0 ? close_chunk(writer, err) : CUT_OK;
    *out = writer->history;
    if (out->rows == 0) return status;
    /* Close levels until the top one holds a single summary, the root. */
    size_t top = 0;
    while (status == CUT_OK &&
           (top == 0 || top < writer->depth || writer->levels[top].entries.count > 1)) {
        if (writer->levels[top].entries.count > 0) status = close_level(writer, top, err);
        top++;
    }
    if (status != CUT_OK) return status;
    CUT_ASSERT(writer->levels[top].entries.count == 1);
    *out = writer->history;
    out->blob = writer->levels[top].entries.items[0].blob;
    clear_level(&writer->levels[top]);
    writer->history = (cut_key_history){0};
    writer->depth = 0;
    return CUT_OK;
}

void cut_history_writer_free(cut_history_writer *writer) {
    if (!writer) return;
    for (size_t i = 0; i < CUT_MOST_SUMMARY_LEVELS; i++) {
        clear_level(&writer->levels[i]);
        free(writer->levels[i].entries.items);
        free(writer->levels[i].states.items);
    }
    cut_builder_free(&writer->chunk);
    cut_buffer_free(&writer->blob);
    cut_arena_free(&writer->work);
    free(writer);
}
