#include "engine/load/float_keys.h"

#include "graph/conversion.h"
#include "ingest/decode/float_key.h"

bool cut_field_takes_digits(const cut_node *node, const cut_field *field) {
    if (field->type != CUT_STRING || !cut_is_part_of_a_key(node, field->id)) return false;
    CUT_EACH(address, node->source.addresses) {
        if (!cut_source_keeps_key_text(address)) return true;
    }
    return false;
}

typedef struct {
    cut_column_ids columns; /* Of strings. */
    bool is_found;
    cut_quoted key;
    cut_arena arena;
} key_search;

/* It ends the scan at the first one. */
static cut_status find_float_key(void *context, const cut_batch *rows, const uint8_t *is_first,
                                 cut_error *err) {
    (void)is_first, (void)err;
    key_search *search = context;
    CUT_EACH(id, search->columns) {
        const cut_column *column = cut_batch_column(rows, *id);
        for (size_t row = 0; row < rows->rows; row++) {
            if (cut_is_null(column, row)) continue;
            cut_bytes text = cut_bytes_of_string(column->cells[row].string);
            if (!cut_key_is_whole_float(text)) continue;
            search->is_found = true;
            search->key = cut_quote(text);
            return CUT_CANCELLED;
        }
    }
    return CUT_OK;
}

cut_status cut_check_stored_keys(cut_writer *writer, const cut_node *node, const cut_node *earlier,
                                 cut_error *err) {
    key_search search = {0};
    for (size_t i = 0; i < node->source.fields.count; i++) {
        const cut_field *field = &node->source.fields.items[i];
        const cut_field *old = earlier ? cut_earlier_field(earlier, field) : NULL;
        bool took_digits = old && !cut_writer_has_format_1_rows(writer, node) &&
                           cut_field_takes_digits(earlier, old);
        if (!took_digits && cut_field_takes_digits(node, field))
            CUT_ARENA_PUSH(&search.arena, search.columns, field->id);
    }
    if (search.columns.count == 0) return CUT_OK;
    cut_scan scan = {cut_writer_limits(writer), search.columns, &search, find_float_key};
    cut_status status = cut_writer_scan(writer, node, CUT_TABLE_ROWS, &scan, err);
    cut_arena_free(&search.arena);
    if (!search.is_found) return status;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s has stored the key %s, but a whole float in a key is now read as its "
                    "digits, so the two would not match; if it was a float, read the node afresh "
                    "with --rebuild %s; to keep such keys as they are, add ?keys=text to every "
                    "source that has them",
                    node->name, search.key.text, node->name);
}

static cut_status search_node(const cut_store *store, const cut_node *node, key_search *search,
                              cut_error *err) {
    const cut_plan *plan = cut_store_plan(store);
    search->columns.count = 0;
    CUT_EACH(part, (node->above ? &node->key : &node->entity)->parts) {
        if (cut_plan_type(plan, *part) == CUT_STRING)
            CUT_ARENA_PUSH(&search->arena, search->columns, *part);
    }
    cut_table table = cut_store_table(store, plan, node, CUT_TABLE_ROWS, &search->arena);
    cut_scan scan = {cut_store_limits(store), search->columns, search, find_float_key};
    return cut_table_scan(&table, NULL, &scan, err);
}

static bool holds_entities(const cut_plan *plan, const cut_node *node) {
    const cut_node *parent = cut_plan_parent(plan);
    return cut_node_has_source(parent) ? node == parent : cut_node_names_entities(node);
}

static cut_status refuse_given_keys(const char *why, const char *subject, cut_error *err) {
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the keys that were given include whole floats, which are read as their "
                    "digits, but %s %s; to take them as they are written, "
                    "add ?keys=text to a CSV file's name, or give a table's keys as strings",
                    why, subject);
}

static cut_status check_stored_entities(const cut_store *store, const cut_node *node,
                                        cut_error *err) {
    key_search search = {0};
    cut_status status = search_node(store, node, &search, err);
    cut_arena_free(&search.arena);
    return search.is_found ? refuse_given_keys("the store has keys such as", search.key.text, err)
                           : status;
}

static cut_status check_source_options(const cut_node *node, cut_error *err) {
    CUT_EACH(address, node->source.addresses) {
        if (cut_source_keeps_key_text(address))
            return refuse_given_keys("keys=text keeps such keys in", node->name, err);
    }
    return CUT_OK;
}

cut_status cut_check_entity_keys(const cut_plan *plan, const cut_view *view, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, plan->nodes) {
        if (status != CUT_OK || !holds_entities(plan, *node)) continue;
        status = view && !view->remote ? check_stored_entities(view->store, *node, err)
                                       : check_source_options(*node, err);
    }
    return status;
}

typedef struct {
    cut_spine_reader reader;
    cut_spine_reader *inner;
    const cut_plan *plan;
    const cut_view *view;
} checking_spine;

static cut_status read_checked(cut_spine_reader *reader, cut_batch *out, cut_error *err) {
    checking_spine *self = (checking_spine *)reader;
    cut_status status = self->inner->read(self->inner, out, err);
    if (status != CUT_OK || reader->has_float_keys || !self->inner->has_float_keys) return status;
    reader->has_float_keys = true;
    return cut_check_entity_keys(self->plan, self->view, err);
}

static void free_checked(cut_spine_reader *reader) {
    checking_spine *self = (checking_spine *)reader;
    self->inner->free(self->inner);
    free(self);
}

cut_spine_reader *cut_spine_checking_keys(cut_spine_reader *spine, const cut_plan *plan,
                                          const cut_view *view) {
    checking_spine *self = cut_alloc(1, sizeof *self);
    *self = (checking_spine){{.read = read_checked,
                              .free = free_checked,
                              .passed = spine->passed,
                              .has_requests = spine->has_requests},
                             spine,
                             plan,
                             view};
    return &self->reader;
}
