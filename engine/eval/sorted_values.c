/* The values are a table, so that the tables' sorter can sort them. Its key is that of `by`, if
 * there is one. All keys have one place, and so come in their own order. */
#include "engine/eval/sorted_values.h"

#include "base/map.h"
#include "graph/aggregates/exact.h"
#include "graph/aggregates/grouped.h"
#include "state/tables/key_stream.h"
#include "state/tables/sorter.h"

/* With `by`, a NULL is kept too, since it gives its key an entry. */
enum { KEY = CUT_FIRST_PLAN_COLUMN, VALUE, IS_VALUE };

struct cut_sorted_values {
    const cut_aggregate *aggregate;
    cut_limits limits;
    cut_column shape[2];
    cut_layout layout;
    cut_sorter *sorter;
    cut_bucket bucket; /* Its layout is NULL until they are sorted. */
    size_t total;      /* Without `by`. */
};

/* No table has floats for keys, so one stands as an int that sorts alike. This goes both ways. */
static cut_cell as_key(const cut_aggregate *aggregate, cut_cell key) {
    if (aggregate->inner && cut_type_key_of(aggregate->type) == CUT_FLOAT && key.integer < 0)
        key.integer ^= INT64_MAX;
    return key;
}

cut_sorted_values *cut_sorted_values_new(const cut_program *program, const cut_aggregate *aggregate,
                                         size_t shares) {
    cut_sorted_values *sorted = cut_alloc(1, sizeof *sorted);
    bool has_keys = aggregate->inner != NULL;
    *sorted = (cut_sorted_values){
        aggregate,
        program->limits,
        {{.id = VALUE, .type = cut_expression_type(cut_aggregate_core(aggregate)->argument)},
         {.id = IS_VALUE, .type = CUT_BOOL}},
        .layout = {.key = KEY,
                   .key_type = has_keys && cut_type_key_of(aggregate->type) == CUT_STRING
                                   ? CUT_STRING
                                   : CUT_INT,
                   .shape = {0, has_keys ? 2 : 1, sorted->shape},
                   .time = CUT_NO_COLUMN}};
    sorted->limits.sort_bytes = sorted->limits.sort_bytes / shares + 1;
    if (has_keys) cut_layout_order_by(&sorted->layout, IS_VALUE);
    cut_layout_order_by(&sorted->layout, VALUE);
    sorted->sorter = cut_sorter_new(&sorted->layout, false, program->spill, &sorted->limits);
    return sorted;
}

void cut_sorted_values_free(cut_sorted_values *sorted) {
    if (!sorted) return;
    cut_sorter_free(sorted->sorter);
    free(sorted);
}

cut_status cut_sorted_values_add(cut_sorted_values *sorted, const cut_column *values, size_t count,
                                 cut_arena *scratch, cut_error *err) {
    static const cut_string empty = {0};
    cut_keyed_values given = {.values = *values};
    if (sorted->aggregate->inner)
        given = cut_split_pairs(sorted->aggregate, values, 0, count, 0, scratch);
    cut_cell no_value =
        given.values.type == CUT_STRING ? (cut_cell){.string = &empty} : (cut_cell){0};
    cut_column columns[] = {
        cut_column_new(scratch, VALUE, given.values.type, count),
        cut_column_new(scratch, IS_VALUE, CUT_BOOL, count),
        cut_column_repeat(scratch, KEY, sorted->layout.key_type, (cut_cell){0}, count),
        cut_column_repeat(scratch, CUT_COLUMN_PLACE, CUT_INT, (cut_cell){0}, count),
    };
    cut_batch added = {0, CUT_COUNT_OF(columns), columns};
    for (size_t row = 0; row < count; row++) {
        if (cut_is_null(values, row)) continue;
        bool is_value = !cut_is_null(&given.values, row);
        columns[0].cells[added.rows] = is_value ? given.values.cells[row] : no_value;
        columns[1].cells[added.rows].integer = is_value;
        if (given.keys.cells)
            columns[2].cells[added.rows] = as_key(sorted->aggregate, given.keys.cells[row]);
        added.rows++;
    }
    sorted->total += added.rows;
    return cut_sorter_add(sorted->sorter, &added, err);
}

/* The NULLs come first. */
static size_t first_value(const cut_batch *rows, size_t first, size_t end) {
    const cut_column *marks = cut_batch_find(rows, IS_VALUE);
    return marks ? cut_lower_bound(marks->cells, first, end, 1) : first;
}

/* Counts a long key's values, and adds them unless exact is NULL. What that keeps of a piece is
 * copied to each of two arenas in turn. */
static cut_status read_long_key(const cut_long_key *key, cut_exact_aggregate *exact,
                                cut_arena kept[2], size_t *total, cut_error *err) {
    cut_key_stream *stream = NULL;
    cut_batch rows;
    *total = 0;
    cut_status status = cut_key_stream_open(key, INT64_MIN, INT64_MAX, &stream, err);
    for (int turn = 0;
         status == CUT_OK && (status = cut_key_stream_next(stream, &rows, err)) == CUT_OK &&
         rows.rows > 0;
         turn ^= 1) {
        size_t first = first_value(&rows, 0, rows.rows);
        *total += rows.rows - first;
        if (!exact) continue;
        cut_exact_add(exact, cut_batch_column(&rows, VALUE)->cells + first, rows.rows - first);
        cut_arena_reset(&kept[turn]);
        cut_exact_keep(exact, &kept[turn]);
    }
    cut_key_stream_free(stream);
    return status;
}

typedef struct {
    const cut_sorted_values *sorted;
    cut_exact_aggregate exact;
    CUT_LIST(cut_map_entry) results; /* For each key. */
    cut_arena arena, kept[2];
} finishing;

static cut_status add_values_of_key(finishing *at, const cut_block *block, size_t key,
                                    cut_error *err) {
    const cut_long_key *long_key = cut_block_long_key(block, key);
    if (!long_key) {
        size_t end = block->starts[key + 1];
        size_t first = first_value(&block->rows, block->starts[key], end);
        cut_exact_begin(&at->exact, end - first);
        cut_exact_add(&at->exact, cut_batch_column(&block->rows, VALUE)->cells + first,
                      end - first);
        return CUT_OK;
    }
    size_t total = at->sorted->total;
    cut_status status =
        at->sorted->aggregate->inner ? read_long_key(long_key, NULL, NULL, &total, err) : CUT_OK;
    cut_exact_begin(&at->exact, total);
    return status == CUT_OK ? read_long_key(long_key, &at->exact, at->kept, &total, err) : status;
}

static cut_status add_result(finishing *at, cut_cell key, cut_error *err) {
    cut_column result =
        cut_column_of_nulls(&at->arena, CUT_NO_COLUMN, at->exact.aggregate->type, 1);
    cut_status status = cut_exact_finish(&at->exact, &result, 0, &at->arena, err);
    CUT_ARENA_PUSH(&at->arena, at->results,
                   (cut_map_entry){cut_cell_copy(at->sorted->layout.key_type, key, &at->arena),
                                   cut_cell_copy(result.type, *result.cells, &at->arena),
                                   *result.nulls});
    return status;
}

static cut_status finish_each_key(finishing *at, const cut_aggregate *aggregate, cut_error *err) {
    const cut_sorted_values *sorted = at->sorted;
    cut_column_ids columns = cut_layout_columns(&sorted->layout, &at->arena);
    cut_reader *reader = cut_reader_new(&sorted->limits);
    cut_reader_start(reader, sorted->bucket, &columns, sorted->limits.block_rows);
    cut_block block;
    cut_status status = CUT_OK;
    while (status == CUT_OK && (status = cut_reader_next(reader, &block, err)) == CUT_OK &&
           block.keys.count > 0) {
        for (size_t key = 0; status == CUT_OK && key < block.keys.count; key++) {
            status = at->results.count < CUT_LONGEST_LIST
                         ? add_values_of_key(at, &block, key, err)
                         : cut_refuse_too_many_groups(aggregate, err);
            if (status == CUT_OK)
                status = add_result(at, as_key(aggregate, block.keys.cells[key]), err);
        }
    }
    cut_reader_free(reader);
    return status;
}

cut_status cut_sorted_values_finish(cut_sorted_values *sorted, const cut_aggregate *aggregate,
                                    cut_column *out, size_t row, cut_arena *arena, cut_error *err) {
    cut_status status =
        sorted->bucket.layout ? CUT_OK : cut_sorter_finish(sorted->sorter, &sorted->bucket, err);
    finishing at = {.sorted = sorted};
    at.exact = cut_exact_new(cut_aggregate_core(aggregate), &at.arena);
    if (status == CUT_OK) status = finish_each_key(&at, aggregate, err);
    if (status == CUT_OK && aggregate->inner) {
        out->cells[row].string =
            cut_map_new(arena, aggregate->type, at.results.items, at.results.count);
        out->nulls[row] = 0;
    } else if (status == CUT_OK && at.results.count > 0) {
        out->cells[row] = cut_cell_copy(out->type, at.results.items->value, arena);
        out->nulls[row] = at.results.items->is_null;
    } else if (status == CUT_OK) {
        status = cut_exact_finish(&at.exact, out, row, arena, err);
    }
    cut_arena_free(&at.arena);
    cut_arena_free(&at.kept[0]);
    cut_arena_free(&at.kept[1]);
    return status;
}
