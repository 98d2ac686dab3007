#include "discover/schema_report.h"

#include "base/json.h"
#include "discover/tree.h"
#include "graph/secrets.h"

static json_t *name_parts(const cut_key_parts *parts) {
    json_t *names = json_array();
    for (size_t i = 0; i < parts->count; i++)
        json_array_append_new(names, cut_json_text(parts->items[i]->name));
    return names;
}

static json_t *describe_column(const cut_found_column *column, cut_arena *arena) {
    size_t rows = column->values + column->nulls;
    return json_pack("{s:o,s:s,s:o,s:I,s:o}", "name", cut_json_text(column->name), "type",
                     cut_type_name(column->type).text, "null_share",
                     rows > 0 ? json_real((double)column->nulls / (double)rows) : json_null(),
                     "distinct", (json_int_t)column->distinct, "declaration",
                     cut_json_text(cut_declare_column(column, NULL, arena)));
}

static json_t *describe_table(const cut_found_table *table, cut_arena *arena) {
    json_t *columns = json_array();
    CUT_EACH(column, table->columns) json_array_append_new(columns, describe_column(column, arena));
    return json_pack("{s:o,s:o,s:I,s:b,s:o,s:o,s:o}", "name", cut_json_text(table->name), "source",
                     cut_json_text(cut_shown_address(table->source, arena)), "rows",
                     (json_int_t)table->rows, "is_sampled", table->is_partial, "primary_key",
                     table->keys.count > 0 ? name_parts(&table->keys.items[0].parts) : json_array(),
                     "date_key", table->date ? cut_json_text(table->date->name) : json_null(),
                     "columns", columns);
}

static json_t *describe_link(const cut_found_link *link) {
    return json_pack("{s:o,s:o,s:o,s:o,s:o}", "from", cut_json_text(link->from->name), "columns",
                     name_parts(&link->parts), "to", cut_json_text(link->to->name), "key",
                     name_parts(&link->key->parts), "match_share",
                     link->inclusion >= 0 ? json_real(link->inclusion) : json_null());
}

json_t *cut_json_of_schema(const cut_found_schema *schema) {
    json_t *tables = json_array();
    json_t *links = json_array();
    CUT_EACH(table, schema->tables)
        json_array_append_new(tables, describe_table(*table, schema->arena));
    CUT_EACH(link, schema->links) json_array_append_new(links, describe_link(link));
    return json_pack("{s:o,s:o}", "tables", tables, "links", links);
}
