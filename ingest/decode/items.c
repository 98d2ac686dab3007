#include "ingest/decode/items.h"

#include <stdlib.h>
#include <string.h>

#include "ingest/decode/json.h"

struct cut_items {
    cut_records *records;
    size_t array_field;
    CUT_LIST(size_t) fields; /* Those that are read from an item. */
    cut_json_decoder *json;
    cut_json_walker *splitter;
    /* A tree of every field's first path within an item, then of the second paths, and so on. */
    CUT_LIST(cut_json_member *) roots;
    cut_field_set present; /* In any item of the record at hand. */
    cut_arena arena;
};

static void add_root(cut_items *items, size_t choice) {
    const char *array = items->records->node->source.unnest;
    cut_path *root = CUT_ZEROED(&items->arena, cut_path, 1);
    if (choice == 0) root->prefix = cut_arena_printf(&items->arena, "%s.", array);
    CUT_EACH(field, items->fields) {
        const cut_field *declared = &items->records->fields[*field];
        if (choice >= cut_field_path_count(declared)) continue;
        const char *within = cut_field_path_at(declared, choice) + strlen(array);
        cut_path_add(root, within + (*within == '.'), *field, &items->arena);
    }
    CUT_ARENA_PUSH(&items->arena, items->roots, cut_json_decoder_root(items->json, root));
}

static void free_decoder(cut_items *items) {
    cut_json_decoder_free(items->json);
    cut_json_walker_free(items->splitter);
    cut_arena_free(&items->arena);
    free(items);
}

static cut_items *new_decoder(cut_records *records) {
    cut_items *items = cut_alloc(1, sizeof *items);
    *items = (cut_items){.records = records,
                         .array_field = records->field_count - 1,
                         .json = cut_json_decoder_new(records),
                         .splitter = cut_json_walker_new()};
    items->present = cut_source_fields_new_set(&records->source_fields, &items->arena);
    size_t choices = 1; /* Even with no fields, to learn which the items have. */
    for (size_t i = 0; i < records->field_count; i++) {
        const cut_field *field = &records->fields[i];
        if (field->origin != CUT_FROM_ITEM) continue;
        CUT_ARENA_PUSH(&items->arena, items->fields, i);
        choices = CUT_MAX(choices, cut_field_path_count(field));
    }
    for (size_t choice = 0; choice < choices; choice++) add_root(items, choice);
    return items;
}

static cut_items *decoder_of(cut_records *records) {
    if (!records->item_decoder) {
        records->item_decoder = new_decoder(records);
        records->free_item_decoder = free_decoder;
    }
    return records->item_decoder;
}

const cut_path *cut_items_paths(cut_records *records, size_t number) {
    const cut_items *items = decoder_of(records);
    return number < items->roots.count ? items->roots.items[number]->path : NULL;
}

size_t cut_items_add(cut_records *records) {
    size_t row = cut_item_rows_add(records->items, records->rows.batch.rows);
    if (row - records->items->first_row == CUT_MOST_ITEMS)
        cut_records_fault(records, "%s has over %d items, the limit", records->node->source.unnest,
                          CUT_MOST_ITEMS);
    return row;
}

/* Moves what was decoded out of the record, where an earlier path has given no value. */
void cut_items_take_values(cut_records *records, size_t row) {
    cut_items *items = records->item_decoder;
    const cut_batch *record = &items->records->rows.batch;
    cut_field_set present = items->records->source_fields.present;
    CUT_EACH(field, items->fields) {
        cut_column *from = &record->columns[*field];
        cut_column *into = &items->records->items->rows.batch.columns[field - items->fields.items];
        if (into->nulls[row]) {
            into->cells[row] = from->cells[record->rows];
            into->nulls[row] = from->nulls[record->rows];
        }
        from->cells[record->rows] = (cut_cell){0};
        from->nulls[record->rows] = 1;
        if (cut_field_set_has(present, *field)) cut_field_set_add(items->present, *field);
        cut_field_set_remove(present, *field);
    }
}

static bool take_item(void *context, const char *text, size_t size) {
    cut_items *items = context;
    cut_records *records = items->records;
    const char *array = records->node->source.unnest;
    cut_bytes item = {text, size};
    size_t row = cut_items_add(records);
    if (cut_bytes_equal(item, cut_bytes_of_text("null"))) return !records->fault;
    if (text[0] != '{' && items->fields.count == 0) return !records->fault;
    CUT_EACH(root, items->roots) {
        if (text[0] != '{' && (*root)->path->field_count == 0)
            cut_records_fault(records,
                              "the item %s of %s has no fields; read such items with `path: %s`",
                              cut_quote(item).text, array, array);
        if (!records->fault && !cut_json_decode(items->json, item, *root, NULL)) {
            records->fault = NULL;
            cut_records_fault(records,
                              "the item %s of %s is not JSON, whose text is in double quotes",
                              cut_quote(item).text, array);
        }
        cut_items_take_values(records, row);
    }
    return !records->fault;
}

static bool has_items(const cut_records *records) {
    return records->items->rows.batch.rows > records->items->first_row;
}

bool cut_items_decode(cut_records *records) {
    cut_items *items = decoder_of(records);
    cut_source_fields *fields = &records->source_fields;
    cut_cell array;
    if (records->is_dropped) return false;
    if (!cut_records_get(records, items->array_field, &array)) return has_items(records);
    cut_bytes text = cut_bytes_trim(cut_bytes_of_string(array.string));
    if (text.size == 0 || cut_bytes_equal(text, cut_bytes_of_text("null"))) return false;
    memset(items->present, 0, fields->words * sizeof(uint64_t));
    if (!cut_json_split_array(items->splitter, text.bytes, text.size, take_item, items))
        cut_records_fault(records, "%s is %s, which is not an array that `unnest` can read",
                          records->node->source.unnest, cut_quote(text).text);
    for (size_t i = 0; i < fields->words; i++) fields->present[i] |= items->present[i];
    return has_items(records);
}
