/* The first two steps of a node: its declared columns as the source has them, and in their types.
 */
#include "graph/pushdown/writer.h"

static void refuse_if(cut_sql_writer *at, bool holds, const char *construct) {
    at->construct = construct;
    if (holds) cut_sql_refuse(at, NULL);
}

static void check_source(cut_sql_writer *at, const cut_node *node, const cut_sql_source *source) {
    at->node = node;
    at->line = node->source.addresses.items[0].line;
    refuse_if(at, source->obstacle, source->obstacle);
    refuse_if(at, node->source.addresses.count > 1, "a list of sources");
    refuse_if(at, node->source.debezium, "a Debezium envelope");
}

static const char *column_of(cut_sql_writer *at, const cut_sql_source *source, const char *path) {
    cut_texts steps = {0};
    CUT_ARENA_PUSH(at->arena, steps, "stored");
    for (char *rest = CUT_SQL_TEXT(at, "%s", path); rest;)
        CUT_ARENA_PUSH(
            at->arena, steps,
            cut_sql_source_name(at, strsep(&rest, source->kind == CUT_SQL_CSV ? "" : ".")));
    refuse_if(at, steps.count > 2 && !at->rules->has_nested_columns, "a path with dots");
    return cut_sql_join(at, &steps, ".");
}

/* Outside CSV they are compared with a value's text, which for these types is each dialect's own.
 */
static bool depends_on_spelling(const cut_field *field, const char *null_value) {
    cut_cell unused;
    return (field->type == CUT_FLOAT || field->type == CUT_TIMESTAMP) &&
           cut_value_parse(field->type, cut_bytes_of_text(null_value), &unused);
}

static const char *read_field(cut_sql_writer *at, const cut_node *node, const cut_field *field) {
    const cut_sql_source *source = &at->request->sources[node->index];
    refuse_if(at, field->origin != CUT_FROM_VALUE && !node->source.debezium,
              CUT_SQL_TEXT(at, "the path %s", cut_field_path(field, at->arena)));
    refuse_if(at, field->other_paths.count > 0, "a list of paths");
    const char *value = column_of(at, source, field->path);
    cut_texts nulls = {0};
    CUT_EACH(word, node->source.null_values) {
        refuse_if(at, source->kind != CUT_SQL_CSV && depends_on_spelling(field, *word),
                  "null_values that are floats or times");
        CUT_ARENA_PUSH(at->arena, nulls, cut_sql_text(at, *word));
    }
    if (nulls.count > 0)
        value =
            CUT_SQL_SAY(at, "unless_listed", field->type, value, cut_sql_join(at, &nulls, ", "));
    return source->kind == CUT_SQL_CSV ? CUT_SQL_SAY(at, "csv_field", field->type, value) : value;
}

static const char *translate_format(cut_sql_writer *at, const char *format) {
    static const char *const parts[] = {"year", "month", "day", "hour", "minute", "second"};
    static const char letters[] = "YmdHMS";
    at->construct = CUT_SQL_TEXT(at, "the format %s", cut_quote(cut_bytes_of_text(format)).text);
    cut_texts pieces = {0};
    bool is_plain = strstr(format, "%Y");
    for (; is_plain && *format; format++) {
        const char *letter = *format == '%' && format[1] ? strchr(letters, *++format) : NULL;
        is_plain = letter || strchr(" .,:/-", *format);
        CUT_ARENA_PUSH(at->arena, pieces,
                       letter
                           ? CUT_SQL_SAY(at, CUT_SQL_TEXT(at, "format_%s", parts[letter - letters]),
                                         CUT_STRING, "")
                           : CUT_SQL_TEXT(at, "%c", *format));
    }
    return is_plain ? cut_sql_text(at, cut_sql_join(at, &pieces, ""))
                    : cut_sql_refuse(at, "use only %Y, %m, %d, %H, %M, %S and punctuation");
}

static const char *zone_of(cut_sql_writer *at, const char *zone) {
    static const char *const abbreviations[] = {"CET", "EET", "MET", "WET"};
    for (size_t i = 0; i < CUT_COUNT_OF(abbreviations); i++) {
        if (!at->rules->prefers_zone_abbreviations || strcmp(zone, abbreviations[i]) != 0) continue;
        at->construct = CUT_SQL_TEXT(at, "the time zone %s", zone);
        return cut_sql_refuse(at, "name a place, such as Europe/Paris");
    }
    return cut_sql_text(at, zone);
}

static const char *convert_time(cut_sql_writer *at, const cut_node *node, const cut_field *field,
                                const char *value) {
    static const char *const unit_us[] = {
        [CUT_UNIT_S] = "1000000", [CUT_UNIT_MS] = "1000", [CUT_UNIT_US] = "1"};
    refuse_if(at, field->unit == CUT_UNIT_D, "`unit: d`");
    if (field->unit == CUT_UNIT_D) return value;
    if (field->unit == CUT_UNIT_NS && !field->format)
        return CUT_SQL_SAY(at, "time_of_nanoseconds", CUT_TIMESTAMP, value);
    if (field->unit && !field->format)
        return CUT_SQL_SAY(at, "time_of_units", CUT_TIMESTAMP, value, unit_us[field->unit]);
    const char *time = field->format ? CUT_SQL_SAY(at, "parse_time", CUT_TIMESTAMP, value,
                                                   translate_format(at, field->format))
                                     : CUT_SQL_SAY(at, "wall_time", CUT_TIMESTAMP, value);
    if (node->source.timezone) {
        time =
            CUT_SQL_SAY(at, "from_zone", CUT_TIMESTAMP, time, zone_of(at, node->source.timezone));
        time = CUT_SQL_SAY(at, "in_calendar", CUT_TIMESTAMP, value, time);
    }
    return field->format ? time : CUT_SQL_SAY(at, "read", CUT_TIMESTAMP, value, time);
}

bool cut_sql_is_key(const cut_node *node, cut_column_id id) {
    bool is_key = cut_ids_hold(&node->key.parts, id) || cut_ids_hold(&node->primary_key.parts, id);
    CUT_EACH(below, node->below) is_key |= cut_ids_hold(&(*below)->above_key.parts, id);
    return is_key;
}

static const char *convert(cut_sql_writer *at, const cut_node *node, const cut_field *field,
                           const char *value) {
    if (field->type == CUT_TIMESTAMP) return convert_time(at, node, field, value);
    bool is_csv = at->request->sources[node->index].kind == CUT_SQL_CSV;
    if (field->type == CUT_STRING && cut_sql_is_key(node, field->id))
        value = CUT_SQL_SAY(at, is_csv ? "csv_key" : "key_text", CUT_STRING, value);
    return CUT_SQL_SAY(at, "read", field->type, value);
}

/* A connector reads the rows that tie on a table's cursor in the order of their stored values, in
 * which 10 comes after 9 even if the column is declared as a string. */
static void order_by_values(cut_sql_writer *at, const cut_node *node, cut_sql_select *typed,
                            cut_texts *position) {
    bool is_table = at->request->sources[node->index].kind == CUT_SQL_TABLE;
    CUT_EACH(field, node->source.fields) {
        const char *name = cut_sql_name(at, field->id);
        if (is_table) {
            const char *phrase = field->type == CUT_STRING ? "stored_number" : "stored_text";
            const char *stored = cut_sql_new_name(
                at, CUT_SQL_TEXT(at, "%s_as_stored", cut_plan_name(at->plan, field->id)));
            cut_sql_add_column(at, typed, CUT_SQL_SAY(at, phrase, CUT_STRING, name), stored);
            CUT_ARENA_PUSH(at->arena, *position, stored);
        }
        if (at->plan->columns.items[field->id].is_delayed) { /* Its own column may be blanked. */
            const char *value = convert(at, node, field, name);
            name = cut_sql_new_name(
                at, CUT_SQL_TEXT(at, "%s_in_full", cut_plan_name(at->plan, field->id)));
            cut_sql_add_column(at, typed, value, name);
        }
        CUT_ARENA_PUSH(at->arena, *position, name);
    }
}

/* Sets the select's source, and adds the values that give source order, if it has any. */
static void open_source(cut_sql_writer *at, const cut_node *node, cut_sql_select *select,
                        cut_texts *order) {
    const cut_sql_source *source = &at->request->sources[node->index];
    if (source->kind == CUT_SQL_STAND_IN) {
        select->from = CUT_SQL_TEXT(at, "%s as stored", cut_sql_source_name(at, node->name));
        if (cut_sql_has_phrase(at, "load_order", CUT_INT))
            CUT_ARENA_PUSH(at->arena, *order, CUT_SQL_SAY(at, "load_order", CUT_INT, ""));
        return;
    }
    if (source->kind == CUT_SQL_TABLE) {
        select->from = CUT_SQL_TEXT(at, "%s.%s as stored", cut_sql_source_name(at, source->schema),
                                    cut_sql_source_name(at, source->table));
        if (!source->cursor) return;
        const char *cursor = CUT_SQL_TEXT(at, "stored.%s", cut_sql_source_name(at, source->cursor));
        if (cut_sql_has_phrase(at, "bytes_if_text", CUT_STRING))
            CUT_ARENA_PUSH(at->arena, *order, CUT_SQL_SAY(at, "bytes_if_text", CUT_STRING, cursor));
        CUT_ARENA_PUSH(at->arena, *order, cursor);
        return;
    }
    bool is_csv = source->kind == CUT_SQL_CSV;
    const char *files = cut_sql_text(at, source->files);
    select->from = CUT_SQL_TEXT(at, "%s as stored",
                                CUT_SQL_SAY(at, is_csv ? "csv" : "parquet", CUT_STRING, files));
    if (source->hidden)
        CUT_ARENA_PUSH(at->arena, select->conditions,
                       CUT_SQL_SAY(at, "is_not_hidden", CUT_STRING, cut_sql_text(at, source->root),
                                   cut_sql_text(at, source->hidden)));
    CUT_ARENA_PUSH(at->arena, *order, CUT_SQL_SAY(at, "file_name", CUT_STRING, ""));
    CUT_ARENA_PUSH(at->arena, *order,
                   CUT_SQL_SAY(at, is_csv ? "csv_row" : "parquet_row", CUT_INT, ""));
}

const char *cut_sql_read(cut_sql_writer *at, const cut_node *node, cut_texts *position) {
    check_source(at, node, &at->request->sources[node->index]);
    cut_sql_select stored = {0};
    /* A query of a few keys is left free to use the table's indexes. */
    cut_sql_select typed = {.is_computed_once = !cut_sql_is_selective(at)};
    cut_texts order = {0};
    open_source(at, node, &stored, &order);
    CUT_EACH(field, node->source.fields) {
        cut_sql_blame(at, field->id);
        const char *name = cut_sql_name(at, field->id);
        cut_sql_add_column(at, &stored, read_field(at, node, field), name);
        cut_sql_add_column(at, &typed, convert(at, node, field, name), name);
    }
    CUT_EACH(value, order) {
        const char *name = cut_sql_new_name(at, CUT_SQL_TEXT(at, "%s_position", node->prefix));
        cut_sql_add_column(at, &stored, *value, name);
        CUT_ARENA_PUSH(at->arena, typed.columns, name);
        CUT_ARENA_PUSH(at->arena, *position, name);
    }
    if (order.count == 0 || at->request->sources[node->index].kind == CUT_SQL_TABLE)
        order_by_values(at, node, &typed, position);
    const char *are_sound = cut_sql_check_values(at, node);
    if (are_sound) CUT_ARENA_PUSH(at->arena, typed.conditions, are_sound);
    typed.from = cut_sql_step(at, node, "source", &stored);
    cut_sql_source_kind kind = at->request->sources[node->index].kind;
    if (kind == CUT_SQL_CSV || kind == CUT_SQL_PARQUET) {
        cut_sql_file_rows rows = {typed.from, position->items[0], position->items[1],
                                  stored.conditions.count > 0 ? *stored.conditions.items : "true"};
        CUT_ARENA_PUSH(at->arena, typed.conditions, cut_sql_check_files(at, node, &rows));
    }
    return cut_sql_step(at, node, "typed", &typed);
}
