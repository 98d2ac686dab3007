#include "discover/fields.h"

#include "discover/probe.h"
#include "discover/words.h"

#include <ctype.h>

/* A year may well be a heading. */
static bool looks_like_data(const char *heading) {
    cut_cell value;
    cut_bytes text = cut_bytes_of_text(heading);
    if (cut_value_parse(CUT_INT, text, &value)) return value.integer < 1900 || value.integer > 2100;
    return isdigit((unsigned char)*heading) && !heading[strspn(heading, "0123456789.,-/: TZ")];
}

static cut_status check_encoding(const cut_survey *survey, const char *shown, cut_error *err) {
    CUT_EACH(field, survey->fields) {
        cut_bytes heading = cut_bytes_of_text((*field)->path);
        if (!cut_bytes_are_utf8(heading))
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "%s: the heading %s is not UTF-8; add ?encoding=NAME, such as "
                            "windows-1252, to the file's name",
                            shown, cut_quote(heading).text);
    }
    return CUT_OK;
}

static bool lacks_header(const cut_survey *survey) {
    const char *datum = NULL;
    size_t data = 0;
    CUT_EACH(field, survey->fields) {
        if (looks_like_data((*field)->path) && data++ == 0) datum = (*field)->path;
    }
    const char *first = survey->fields.items[0]->path;
    return datum && !cut_word_is_among(cut_bytes_of_text(first), "id") && !strstr(first, "_id") &&
           (datum == first || data * 3 >= survey->fields.count);
}

static bool has_option(const char *source, const char *name) {
    size_t size = strlen(name);
    for (const char *mark = cut_find_options(source); mark; mark = strchr(mark + 1, '&')) {
        if (strncmp(mark + 1, name, size) == 0 && mark[1 + size] == '=') return true;
    }
    return false;
}

static const char *with_option(cut_arena *arena, const char *source, const char *name,
                               const char *value) {
    return cut_arena_printf(arena, "%s%c%s=%s", source, cut_find_options(source) ? '&' : '?', name,
                            value);
}

bool cut_table_add_option(cut_found_table *table, const char *name, const char *value,
                          cut_arena *arena) {
    if (has_option(table->source, name)) return false;
    table->source = with_option(arena, table->source, name, value);
    table->graph_source = with_option(arena, table->graph_source, name, value);
    return true;
}

cut_status cut_survey_source(const cut_found_schema *schema, const char *source, const char *shown,
                             size_t most_records, cut_survey *out, cut_error *err) {
    *out = (cut_survey){.arena = schema->arena};
    cut_probed probed;
    cut_status status = cut_probe_read(
        schema, &(cut_probe){.source = source, .most_records = most_records, .survey = out},
        &probed, err);
    if (status != CUT_OK) return status;
    if (out->fields.count > CUT_MOST_SURVEYED_FIELDS)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s has over %d fields, the limit; write its node by hand, with the "
                        "columns that you need",
                        shown, CUT_MOST_SURVEYED_FIELDS);
    if (out->fields.count > 0 && out->is_csv && !has_option(source, "header") && lacks_header(out))
        return cut_survey_source(schema, with_option(schema->arena, source, "header", "no"), shown,
                                 most_records, out, err);
    if (out->fields.count > 0) return out->is_csv ? check_encoding(out, shown, err) : CUT_OK;
    return probed.first_reject
               ? CUT_FAIL(err, CUT_BAD_DATA, "%s", probed.first_reject)
               : CUT_FAIL(err, CUT_BAD_DATA, "%s has no record to learn its fields from", shown);
}

/* As ingest matches a column to a heading. */
static bool headings_agree(const char *a, const char *b) {
    for (; *a && *b; a++, b++) {
        bool are_gaps = strchr(" -_", *a) && strchr(" -_", *b);
        if (!are_gaps && tolower((unsigned char)*a) != tolower((unsigned char)*b)) return false;
    }
    return *a == *b;
}

static size_t count_fields(const cut_survey *survey, const char *path, bool is_loose) {
    size_t count = 0;
    CUT_EACH(field, survey->fields)
        count += is_loose ? headings_agree((*field)->path, path) : !strcmp((*field)->path, path);
    return count;
}

double cut_surveys_overlap(const cut_survey *a, const cut_survey *b) {
    if (a->is_csv != b->is_csv) return 0;
    if (a->has_no_header && a->fields.count != b->fields.count) return 0;
    size_t shared = 0;
    CUT_EACH(field, a->fields) shared += count_fields(b, (*field)->path, a->is_csv) > 0;
    return (double)shared / (double)CUT_MAX(a->fields.count, b->fields.count);
}

static bool has_field(const cut_survey *survey, cut_arena *arena, const char *within,
                      const char *path) {
    return count_fields(survey, cut_arena_printf(arena, "%s%s", within, path), false) > 0;
}

/* With no schema, only a delete shows that rows are changes. */
static bool is_flattened(const cut_survey *survey, cut_arena *arena) {
    return survey->is_flattened || has_field(survey, arena, "", "__deleted") ||
           (survey->has_tombstones && survey->keys && survey->keys->fields.count > 0);
}

/* The path to the row, inside Kafka Connect's wrapper and Debezium's envelope if it has them. */
static const char *find_row(cut_found_table *table, const cut_survey *survey, cut_arena *arena) {
    if (survey->is_csv) return "";
    bool is_wrapped =
        has_field(survey, arena, "", "schema") && has_field(survey, arena, "", "payload");
    const char *within = is_wrapped ? "payload." : "";
    if (!has_field(survey, arena, within, "op") || !has_field(survey, arena, within, "after") ||
        !has_field(survey, arena, within, "source.ts_ms")) {
        table->is_flattened = !is_wrapped && is_flattened(survey, arena);
        if (table->is_flattened) table->envelope = within;
        return within;
    }
    table->envelope = within;
    return cut_arena_printf(arena, "%safter.", within);
}

static bool has_column_named(const cut_found_table *table, const char *name) {
    CUT_EACH(column, table->columns) {
        if (strcmp(column->name, name) == 0) return true;
    }
    return false;
}

static const char *name_column(const cut_found_table *table, const char *path, cut_arena *arena) {
    const char *plain = cut_plain_name(arena, path);
    if (!*plain) plain = "column";
    const char *name = plain;
    for (int number = 2; has_column_named(table, name) || strcmp(name, "cut_date") == 0; number++)
        name = cut_arena_printf(arena, "%s_%d", plain, number);
    return name;
}

static const char *why_unread(const cut_surveyed_field *field, const cut_survey *const *surveys,
                              size_t count) {
    if (field->is_unreadable) return "it is a list, a map or raw bytes";
    if (field->path[0] == '$') return "a path that starts with $ means a part of a Kafka message";
    for (size_t i = 0; surveys[0]->is_csv && i < count; i++) {
        if (count_fields(surveys[i], field->path, false) > 1) return "the header has it twice";
    }
    return NULL;
}

static bool do_some_lack(const char *path, const cut_survey *const *surveys, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (count_fields(surveys[i], path, surveys[i]->is_csv) == 0) return true;
    }
    return false;
}

static void add_column(cut_found_table *table, const cut_surveyed_field *field, const char *path,
                       bool is_optional, cut_arena *arena) {
    cut_found_column column = {.name = name_column(table, path, arena),
                               .path = table->envelope ? path : field->path,
                               .whole_path = field->path,
                               .has_schema = field->has_type,
                               .is_optional = is_optional,
                               .type = field->type};
    if (is_optional && table->is_csv)
        CUT_DOUBT(arena, column.remarks,
                  "some of the files lack it, so it is NULL in their rows; if they call it by "
                  "another name, list both under `path`");
    CUT_ARENA_PUSH(arena, table->columns, column);
}

static void add_csv_options(cut_found_table *table, const cut_survey *const *surveys, size_t count,
                            cut_arena *arena) {
    bool has_short_rows = false;
    for (size_t i = 0; i < count; i++) {
        has_short_rows |= surveys[i]->has_short_rows;
        table->has_semicolons |= surveys[i]->has_semicolons;
    }
    if (surveys[0]->has_no_header && cut_table_add_option(table, "header", "no", arena))
        CUT_DOUBT(
            arena, table->remarks,
            "seems to have no header, since its first line holds values; its columns are read "
            "in the order that they are listed, so rename them but keep them all");
    if (has_short_rows && cut_table_add_option(table, "short_rows", "null", arena))
        CUT_DOUBT(arena, table->remarks,
                  "some rows stop short, and the rest of each is read as NULL; if they are broken "
                  "instead, take short_rows out of the source");
}

/* Debezium's message keys have the columns of the table's primary key. */
static void take_key_of_messages(cut_found_table *table, const cut_survey *keys) {
    cut_key_parts parts = {0};
    CUT_EACH(field, keys->fields) {
        CUT_EACH(column, table->columns) {
            if (strcmp(column->path, (*field)->path) == 0 && parts.count < CUT_MOST_KEY_PARTS)
                parts.items[parts.count++] = column;
        }
    }
    if (parts.count == keys->fields.count) table->declared_key = parts;
}

static void finish_change_stream(cut_found_table *table, const cut_survey *survey,
                                 cut_arena *arena) {
    if (survey->keys) take_key_of_messages(table, survey->keys);
    if (table->columns.count > 0 && !table->columns.items[0].has_schema)
        CUT_DOUBT(arena, table->remarks,
                  "its JSON has no schema, so any decimal is base64 text, unless Debezium's "
                  "connector has decimal.handling.mode=string");
}

void cut_add_columns(cut_found_table *table, const cut_survey *const *surveys, size_t count,
                     cut_arena *arena) {
    const char *row = find_row(table, surveys[0], arena);
    table->is_csv = surveys[0]->is_csv;
    if (table->is_csv) add_csv_options(table, surveys, count, arena);
    cut_survey seen = {0};
    /* The last file's schema is the newest. */
    for (size_t i = count; i-- > 0;) {
        bool is_loose = table->is_csv && i + 1 < count;
        CUT_EACH(each, surveys[i]->fields) {
            const cut_surveyed_field *field = *each;
            if (count_fields(&seen, field->path, is_loose) > 0) continue;
            CUT_ARENA_PUSH(arena, seen.fields, *each);
            if (field->is_record || !*field->path || strncmp(field->path, row, strlen(row)) != 0)
                continue;
            const char *path = field->path + strlen(row);
            if (table->is_flattened && strncmp(path, "__", 2) == 0) continue; /* Debezium's own. */
            const char *why = why_unread(field, surveys, count);
            if (why) {
                CUT_DOUBT(arena, table->remarks, "the field %s is left out, since %s",
                          cut_quote(cut_bytes_of_text(path)).text, why);
            } else if (table->columns.count < CUT_MOST_SURVEYED_FIELDS) {
                add_column(table, field, path, do_some_lack(field->path, surveys, count), arena);
            }
        }
    }
    if (table->envelope) finish_change_stream(table, surveys[0], arena);
}

void cut_add_message_time(cut_found_table *table, cut_arena *arena) {
    cut_found_column column = {.name = name_column(table, "message_time", arena),
                               .path = "$timestamp",
                               .whole_path = "$timestamp",
                               .has_schema = true,
                               .type = CUT_TIMESTAMP};
    CUT_ARENA_PUSH(arena, table->columns, column);
}
