/* discover/lookup_values.c: the commonest values of a lookup's columns among the rows that are
 * reduced with them. Most airports may be far from New York, though every flight leaves from there.
 * It follows a reduced table's kept rows through each lookup below it, which it reads once more. */
#include "discover/probe.h"
#include "discover/profile.h"
#include "discover/tree.h"

/* What some rows of a reduced table find in a lookup. */
typedef struct {
    const cut_tree_node *node;
    size_t rows;
    uint64_t *keys;      /* That each row refers to; or 0. */
    bool *is_found;      /* For each row. */
    cut_example *values; /* For each column in turn, its value in each row. */
} joined_rows;

static size_t index_of(const cut_found_table *table, const cut_found_column *column) {
    return (size_t)(column - table->columns.items);
}

static uint64_t add_part(uint64_t key, uint64_t part) {
    const cut_value_hashes both[] = {{.items = &key, .count = 1}, {.items = &part, .count = 1}};
    return cut_hash_of_parts((const cut_value_hashes *[]){&both[0], &both[1]}, 2, 0);
}

static uint64_t key_of_record(const cut_tree_node *node, const cut_column *columns, size_t record) {
    const cut_key_parts *parts = cut_link_end(node->link, node->goes_to_key);
    uint64_t key = 1;
    for (size_t i = 0; i < parts->count; i++) {
        const cut_found_column *part = parts->items[i];
        key =
            add_part(key, cut_example_of_cell(&columns[index_of(node->table, part)], record).hash);
    }
    return key;
}

/* `above` is NULL if the node hangs from the reduced one itself. */
static uint64_t key_of_row(const cut_tree_node *node, const joined_rows *above, size_t row) {
    const cut_key_parts *parts = cut_link_end(node->link, !node->goes_to_key);
    uint64_t key = 1;
    for (size_t i = 0; i < parts->count; i++) {
        const cut_found_column *part = parts->items[i];
        key = add_part(
            key, above ? above->values[index_of(above->node->table, part) * above->rows + row].hash
                       : part->kept.items[row]);
    }
    return key;
}

static void take_records(void *context, const cut_column *columns, size_t records) {
    joined_rows *joined = context;
    const cut_found_table *table = joined->node->table;
    for (size_t record = 0; record < records; record++) {
        uint64_t key = key_of_record(joined->node, columns, record);
        for (size_t row = 0; key && row < joined->rows; row++) {
            if (joined->keys[row] != key || joined->is_found[row]) continue;
            joined->is_found[row] = true;
            for (size_t i = 0; i < table->columns.count; i++)
                joined->values[i * joined->rows + row] = cut_example_of_cell(&columns[i], record);
        }
    }
}

static cut_status read_lookup(const cut_found_schema *schema, joined_rows *joined, cut_error *err) {
    const cut_found_table *table = joined->node->table;
    CUT_LIST(cut_probed_field) fields = {0};
    CUT_EACH(column, table->columns)
        CUT_ARENA_PUSH(schema->arena, fields, cut_field_to_probe(table, column));
    cut_probe probe = {.source = table->source,
                       .most_records = cut_most_sampled_records(fields.count),
                       .fields = fields.items,
                       .field_count = fields.count,
                       .take = take_records,
                       .context = joined};
    return cut_probe_read(schema, &probe, &(cut_probed){0}, err);
}

/* If no row is found, as in a part of a large table, the table's own commonest values must do. */
static void keep_commonest(cut_tree_node *node, const joined_rows *joined, cut_arena *arena) {
    if (!memchr(joined->is_found, true, joined->rows)) return;
    const cut_found_table *table = node->table;
    node->commonest = CUT_ZEROED(arena, cut_texts, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        const cut_found_column *column = &table->columns.items[i];
        if (!column->has_secret_values)
            node->commonest[i] = cut_commonest_values(
                table, column, &joined->values[i * joined->rows], joined->rows, arena);
    }
}

static cut_status follow_lookups(const cut_found_schema *schema, const cut_tree *tree,
                                 const cut_tree_node *owner, const joined_rows *above,
                                 cut_error *err) {
    size_t rows = above ? above->rows : owner->table->columns.items[0].kept.count;
    cut_status status = CUT_OK;
    CUT_EACH(each, tree->nodes) {
        cut_tree_node *node = *each;
        if (status != CUT_OK || rows == 0 || node->above != owner || !node->is_looked_up ||
            node->only_dates || !node->table->source)
            continue;
        joined_rows joined = {node, rows, CUT_ZEROED(schema->arena, uint64_t, rows),
                              CUT_ZEROED(schema->arena, bool, rows),
                              cut_alloc(rows * node->table->columns.count, sizeof(cut_example))};
        for (size_t row = 0; row < rows; row++) joined.keys[row] = key_of_row(node, above, row);
        status = read_lookup(schema, &joined, err);
        if (status == CUT_OK) {
            keep_commonest(node, &joined, schema->arena);
            status = follow_lookups(schema, tree, node, &joined, err);
        }
        free(joined.values);
    }
    return status;
}

cut_status cut_find_lookup_values(const cut_found_schema *schema, const cut_tree *tree,
                                  cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(node, tree->nodes) {
        if (status == CUT_OK && cut_tree_node_is_reduced(*node))
            status = follow_lookups(schema, tree, *node, NULL, err);
    }
    return status;
}
