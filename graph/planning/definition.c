/* graph/planning/definition.c: writes down all that decides a node's stored rows. A store keeps
 * that beside the rows, so a change to what is written here is a new store format.
 *
 * A definition is a list of facets, and each facet is a list of items. Both are written as their
 * size in digits, a colon and their bytes. */
#include "graph/planning/planner.h"
#include "graph/shared_rows.h"

enum { COLUMNS, PATHS, ANNOTATIONS, FILTERS, KEYS, HANDOVER, HANDOVER_KEYS, FACETS };
static const char *const facet_names[FACETS] = {
    "columns", "columns", "annotations", "filters", "keys", "handover times", "keys"};

static void add_item(cut_buffer *list, cut_bytes item) {
    cut_define_number(list, (int64_t)item.size, ':');
    cut_buffer_add(list, item.bytes, item.size);
}

static void add_text(cut_buffer *list, const char *text) {
    add_item(list, cut_bytes_of_text(text ? text : ""));
}

static cut_bytes take_item(cut_bytes *list) {
    size_t size = 0;
    size_t start = 0;
    while (start < list->size && list->bytes[start++] != ':')
        size = 10 * size + (size_t)(list->bytes[start - 1] - '0');
    cut_bytes item = {list->bytes + start, CUT_MIN(size, list->size - start)};
    *list = (cut_bytes){item.bytes + item.size, list->size - start - item.size};
    return item;
}

static void add_expression(cut_buffer *facet, char kind, const cut_expression *expression) {
    if (!expression) return;
    cut_buffer_add_byte(facet, kind);
    cut_expression_define(expression, facet);
}

static void add_column(cut_buffer *facet, char kind, const cut_node *node, cut_column_id id) {
    for (size_t i = 0; i < node->stored.count; i++) {
        if (node->stored.items[i] == id) cut_buffer_printf(facet, "%c%zu,", kind, i);
    }
}

void cut_define_field_type(cut_buffer *facet, const cut_field *field) {
    cut_buffer_add_byte(facet, 'f');
    cut_define_number(facet, field->type, '.');
    cut_define_number(facet, field->origin, '.');
    cut_define_number(facet, field->unit, ',');
}

static void define_columns(cut_buffer *facet, const cut_source_spec *source) {
    cut_buffer_printf(facet, "%d,", source->debezium);
    CUT_EACH(field, source->fields) {
        cut_define_field_type(facet, field);
        add_text(facet, field->name);
        add_text(facet, field->format);
    }
}

static void define_fields(cut_buffer *facet, const cut_source_spec *source) {
    define_columns(facet, source);
    add_text(facet, source->timezone);
    CUT_EACH(word, source->null_values) add_text(facet, *word);
}

/* Each path is an item, which starts with the number of its field. */
static void define_paths(cut_buffer *facet, const cut_source_spec *source) {
    cut_buffer item = {0};
    CUT_EACH(field, source->fields) {
        for (size_t i = 0; i < cut_field_path_count(field); i++) {
            item.size = 0;
            cut_define_number(&item, field - source->fields.items, ' ');
            cut_buffer_add_text(&item, cut_field_path_at(field, i));
            add_item(facet, cut_bytes_of(&item));
        }
    }
    cut_buffer_free(&item);
}

/* The key of such a node may be made of columns that it does not store. */
static void define_shared_rows(cut_buffer *facet, const cut_node *node) {
    cut_buffer_add_byte(facet, 'r');
    add_text(facet, node->shares.name);
    cut_arena arena = {0};
    cut_column_ids own = cut_node_own_columns(node, &arena);
    CUT_EACH(id, own) {
        cut_buffer_add_byte(facet, cut_ids_hold(&node->stored, *id) ? 's' : '-');
        CUT_EACH(part, node->key.parts) {
            if (*part == *id) cut_buffer_printf(facet, "%td", part - node->key.parts.items);
        }
    }
    cut_arena_free(&arena);
}

void cut_define_keys(cut_buffer *facet, const cut_node *node) {
    if (node->holds_events) cut_buffer_add_byte(facet, 'e');
    if (node->shares.name) define_shared_rows(facet, node);
    bool is_indexed =
        cut_node_replaces(node) && node->role != CUT_PARENT && node->role != CUT_LOOKED_UP;
    cut_buffer_printf(facet, "%d%d,", cut_node_replaces(node), is_indexed);
    CUT_EACH(part, node->key.parts) add_column(facet, 'k', node, *part);
    CUT_EACH(part, cut_node_stored_key(node)->parts) add_column(facet, 'p', node, *part);
    add_column(facet, 'd', node, node->date_key);
    add_column(facet, 'v', node, node->version_key);
    CUT_EACH(field, node->source.fields) {
        if (field->is_from_now_on && cut_node_drops_repeats(node))
            add_column(facet, 'o', node, field->id);
    }
}

void cut_define_handover_times(cut_buffer *facet, const cut_node *node) {
    CUT_EACH(address, node->source.addresses) {
        if (address->until_us != INT64_MAX)
            cut_buffer_printf(facet, "%ld,", (long)address->until_us);
    }
}

/* Which source a record counts in may go by its known_key or its primary_key. */
static void define_handover_keys(cut_buffer *facet, const cut_node *node) {
    if (node->source.addresses.count < 2) return;
    add_column(facet, 'n', node, node->known_key);
    CUT_EACH(part, node->primary_key.parts) add_column(facet, 'p', node, *part);
}

void cut_define_node(cut_node *node, cut_arena *arena) {
    cut_buffer facets[FACETS] = {0};
    define_fields(&facets[COLUMNS], &node->source);
    define_paths(&facets[PATHS], &node->source);
    CUT_EACH(annotation, node->annotations)
        add_expression(&facets[ANNOTATIONS], 'a', annotation->expression);
    CUT_EACH(filter, node->filters) add_expression(&facets[FILTERS], 'w', *filter);
    add_expression(&facets[FILTERS], 'x', node->deleted);
    cut_define_keys(&facets[KEYS], node);
    cut_define_handover_times(&facets[HANDOVER], node);
    define_handover_keys(&facets[HANDOVER_KEYS], node);
    cut_buffer all = {0};
    for (int facet = 0; facet < FACETS; facet++) {
        add_item(&all, cut_bytes_of(&facets[facet]));
        cut_buffer_free(&facets[facet]);
    }
    node->definition = (cut_bytes){cut_arena_copy(arena, all.bytes, all.size), all.size};
    cut_buffer_free(&all);
}

/* Whether `list` has all the items of `earlier`, in their order. */
static bool only_adds(cut_bytes earlier, cut_bytes list) {
    while (earlier.size > 0) {
        cut_bytes wanted = take_item(&earlier);
        bool is_found = false;
        while (!is_found && list.size > 0) is_found = cut_bytes_equal(wanted, take_item(&list));
        if (!is_found) return false;
    }
    return true;
}

/* That facet also holds two settings, after the columns. Each column starts with an f. */
static const char *difference_in_columns(const cut_source_spec *source, cut_bytes earlier) {
    cut_buffer columns = {0};
    define_columns(&columns, source);
    size_t size = columns.size;
    bool are_same = earlier.size > size && earlier.bytes[size] != 'f' &&
                    memcmp(earlier.bytes, columns.bytes, size) == 0;
    cut_buffer_free(&columns);
    if (!are_same) return facet_names[COLUMNS];
    cut_bytes zone = take_item(&(cut_bytes){earlier.bytes + size, earlier.size - size});
    return cut_bytes_equal(zone, cut_bytes_of_text(source->timezone ? source->timezone : ""))
               ? "null_values"
               : "timezone";
}

const char *cut_node_difference(const cut_node *node, cut_bytes earlier) {
    cut_bytes definition = node->definition;
    for (int facet = 0; facet < FACETS; facet++) {
        cut_bytes before = take_item(&earlier);
        cut_bytes now = take_item(&definition);
        if (facet == PATHS ? only_adds(before, now) : cut_bytes_equal(before, now)) continue;
        return facet == COLUMNS ? difference_in_columns(&node->source, before) : facet_names[facet];
    }
    return NULL;
}
