#include "engine/inspect/row_list.h"

#include "base/json.h"
#include "engine/inspect/report.h"
#include "ingest/source_change.h"

enum { SPARE_ROWS = 4096 };

typedef struct {
    int64_t order[4]; /* Its time, and then its place in source order. */
    uint32_t builder, row;
} kept_row;

static int64_t int_at(const cut_batch *rows, cut_column_id id, size_t row) {
    const cut_column *column = cut_batch_find(rows, id);
    return column ? column->cells[row].integer : 0;
}

static int compare_rows(const void *left, const void *right) {
    const int64_t *a = ((const kept_row *)left)->order;
    const int64_t *b = ((const kept_row *)right)->order;
    size_t part = 0;
    while (part < 3 && a[part] == b[part]) part++;
    return (a[part] > b[part]) - (a[part] < b[part]);
}

/* The newest of those that are kept, oldest first. They live in arena. */
static kept_row *find_newest(const cut_row_list *list, cut_arena *arena, size_t *count) {
    const cut_node *node = list->node;
    cut_ranks ranks = cut_stream_ranks(&cut_store_node_state(list->store, node)->streams, arena);
    kept_row *all = CUT_ARRAY(arena, kept_row, list->kept_rows + 1);
    size_t found = 0;
    for (uint32_t builder = 0; builder < list->kept.count; builder++) {
        const cut_batch *rows = &list->kept.items[builder].batch;
        for (uint32_t row = 0; row < rows->rows; row++)
            all[found++] = (kept_row){{int_at(rows, cut_shown_time(node), row),
                                       cut_rank(&ranks, int_at(rows, CUT_COLUMN_STREAM, row)),
                                       int_at(rows, CUT_COLUMN_POSITION, row),
                                       int_at(rows, node->item_number, row)},
                                      builder,
                                      row};
    }
    qsort(all, found, sizeof *all, compare_rows);
    *count = CUT_MIN(found, list->limit);
    return all + found - *count;
}

static void drop_oldest(cut_row_list *list) {
    cut_arena arena = {0};
    size_t count = 0;
    const kept_row *newest = find_newest(list, &arena, &count);
    uint32_t *chosen = CUT_ARRAY(&arena, uint32_t, count + 1);
    for (size_t builder = 0; builder < list->kept.count; builder++) {
        size_t own = 0;
        for (size_t i = 0; i < count; i++) {
            if (newest[i].builder == builder) chosen[own++] = newest[i].row;
        }
        cut_builder fewer = {0};
        cut_batch rows = cut_batch_gather(&list->kept.items[builder].batch, chosen, own, &arena);
        cut_builder_append(&fewer, &rows);
        cut_builder_free(&list->kept.items[builder]);
        list->kept.items[builder] = fewer;
    }
    list->kept_rows = count;
    cut_arena_free(&arena);
}

static bool have_same_columns(const cut_batch *a, const cut_batch *b) {
    bool are_same = a->width == b->width;
    for (size_t i = 0; are_same && i < a->width; i++)
        are_same = a->columns[i].id == b->columns[i].id;
    return are_same;
}

void cut_row_list_add(cut_row_list *list, const cut_batch *rows) {
    list->count += rows->rows;
    if (rows->rows == 0 || list->limit == 0) return;
    size_t index = 0;
    while (index < list->kept.count && !have_same_columns(&list->kept.items[index].batch, rows))
        index++;
    if (index == list->kept.count) CUT_PUSH(list->kept, (cut_builder){0});
    cut_builder_append(&list->kept.items[index], rows);
    list->kept_rows += rows->rows;
    if (list->kept_rows > 2 * list->limit + SPARE_ROWS) drop_oldest(list);
}

/* It is written as a quarantined record's is, and then given in parts. */
json_t *cut_report_place(const cut_streams *streams, int64_t index, json_int_t position) {
    const cut_stream *stream = index == CUT_RECORDED_STREAM ? NULL : &streams->items[index];
    const char *name = stream ? stream->name : CUT_PUSH_SCHEME;
    cut_source_kind kind = stream ? cut_stream_kind(stream) : CUT_SOURCE_TABLE;
    cut_buffer text = {0};
    json_t *parts = NULL;
    if (kind == CUT_SOURCE_TOPIC) {
        cut_buffer_printf(&text, "%s[%lld]@%lld", name, (long long)stream->number, position);
        parts = json_pack("{s:o,s:I,s:I}", "topic", cut_json_text(name), "partition",
                          (json_int_t)stream->number, "offset", position);
    } else {
        bool is_file = kind == CUT_SOURCE_FILES;
        cut_buffer_printf(&text, "%s:%lld", name, position);
        parts = json_pack("{s:o,s:I}", is_file ? "file" : "source", cut_json_text(name),
                          is_file ? "line" : "row", position);
    }
    json_t *report = json_pack("{s:o}", "place", cut_json_text(cut_buffer_text(&text)));
    json_object_update_new(report, parts);
    cut_buffer_free(&text);
    return report;
}

static json_t *key_of(const cut_key *key, cut_batch row, cut_arena *arena) {
    bool has_parts = true;
    CUT_EACH(part, key->parts) has_parts &= cut_batch_find(&row, *part) != NULL;
    if (has_parts) cut_key_add_column(key, &row, arena);
    const cut_column *keys = cut_batch_find(&row, key->id);
    return keys ? cut_report_cell(keys, 0) : json_null();
}

static bool is_planners_own(const cut_node *node, const cut_plan_column *column, cut_column_id id) {
    return column->kind == CUT_KIND_SYSTEM || column->kind == CUT_KIND_KEY ||
           id == node->item_number || id == node->latest_stream || id == node->latest_position ||
           (id == node->version_key && node->has_default_version);
}

static json_t *values_of(const cut_row_list *list, const cut_batch *row) {
    json_t *values = json_object();
    for (const cut_column *column = row->columns; column < row->columns + row->width; column++) {
        const cut_plan_column *planned = &cut_store_plan(list->store)->columns.items[column->id];
        if (!is_planners_own(list->node, planned, column->id))
            json_object_set_new(values, planned->name, cut_report_cell(column, 0));
    }
    return values;
}

static json_t *report_row(const cut_row_list *list, const cut_batch *row, cut_arena *arena) {
    const cut_node *node = list->node;
    json_t *report = json_pack("{s:s}", "node", node->name);
    json_object_update_new(report,
                           cut_report_place(&cut_store_node_state(list->store, node)->streams,
                                            int_at(row, CUT_COLUMN_STREAM, 0),
                                            int_at(row, CUT_COLUMN_POSITION, 0)));
    const cut_column *item = cut_batch_find(row, node->item_number);
    if (item) json_object_set_new(report, "item", cut_report_cell(item, 0));
    if (int_at(row, CUT_COLUMN_GONE, 0)) json_object_set_new(report, "gone", json_true());
    const cut_column *time = cut_batch_find(row, cut_shown_time(node));
    json_object_update_new(
        report, json_pack("{s:o,s:o,s:o}", "time", time ? cut_report_cell(time, 0) : json_null(),
                          "key", key_of(&node->key, *row, arena), "values", values_of(list, row)));
    return report;
}

void cut_row_list_report(const cut_row_list *list, json_t *rows) {
    cut_arena arena = {0};
    size_t count = 0;
    const kept_row *newest = find_newest(list, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        cut_batch row =
            cut_batch_slice(&list->kept.items[newest[i].builder].batch, newest[i].row, 1, &arena);
        json_array_append_new(rows, report_row(list, &row, &arena));
    }
    cut_arena_free(&arena);
}

json_t *cut_row_list_summary(const cut_row_list *list) {
    const cut_node *node = list->node;
    return json_pack("{s:s,s:s,s:s?,s:I,s:I}", "node", node->name, "role",
                     cut_role_name(node->role), "above", node->above ? node->above->name : NULL,
                     "rows", (json_int_t)list->count, "listed",
                     (json_int_t)CUT_MIN(list->count, list->limit));
}

void cut_row_list_free(cut_row_list *list) {
    CUT_EACH(builder, list->kept) cut_builder_free(builder);
    free(list->kept.items);
}
