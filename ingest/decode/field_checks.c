#include "ingest/decode/field_checks.h"

#include "ingest/decode/items.h"
#include "ingest/decode/source_fields_text.h"

static cut_status check_added_path(cut_records *records, size_t field, const char *path,
                                   cut_error *err) {
    CUT_EACH(unread, records->source_fields.unread) {
        if (!cut_path_starts_at(path, (*unread)->name)) continue;
        /* The records that had it may be outside the slice, and so are never read again. */
        cut_field_set_add(records->source_fields.seen, field);
        cut_field_set_add(records->source_fields.arrived, field);
        if (cut_field_set_has((*unread)->lacked, field))
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "records with the field %s were stored before the column %s had that "
                            "path, so it is NULL in them; read them afresh with --rebuild %s",
                            cut_quote((*unread)->name).text, records->fields[field].name,
                            records->node->name);
    }
    return CUT_OK;
}

cut_status cut_records_resume(cut_records *records, const cut_streams *streams, cut_error *err) {
    cut_source_fields_load(&records->source_fields, streams, records->options->address);
    for (size_t field = 0; field < records->field_count; field++) {
        if (!cut_field_set_has(records->source_fields.has_new_path, field)) continue;
        for (size_t i = 0; i < cut_field_path_count(&records->fields[field]); i++) {
            cut_status status = check_added_path(
                records, field, cut_field_path_at(&records->fields[field], i), err);
            if (status != CUT_OK) return status;
        }
    }
    return CUT_OK;
}

/* The field's paths and one more, as the graph would list them. */
static const char *paths_with(const cut_field *field, cut_bytes name, cut_arena *arena) {
    const char *paths = "";
    for (size_t i = 0; i < cut_field_path_count(field); i++)
        paths = cut_arena_printf(arena, "%s%s, ", paths, cut_field_path_at(field, i));
    cut_quoted quoted = cut_quote(name);
    return cut_arena_printf(arena, "[%s%.*s]", paths, (int)strlen(quoted.text) - 2,
                            quoted.text + 1);
}

static void refuse_renaming(cut_records *records, cut_renaming renaming) {
    const cut_field *field = renaming.field;
    cut_records_fault(records,
                      "column %s: the record lacks the field \"%s\", which earlier records always "
                      "had, and has the new field %s. If it was renamed, give the column `path: "
                      "%s`; if it may be absent, `optional: true`",
                      field->name, field->path, cut_quote(renaming.new_name).text,
                      paths_with(field, renaming.new_name, &records->rows.strings));
}

void cut_records_check_row(cut_records *records, cut_record_layout *layout) {
    cut_source_fields *fields = &records->source_fields;
    /* An empty array shows nothing of its items' fields. */
    if (records->items && !cut_items_decode(records) &&
        cut_field_set_has(fields->present, records->field_count - 1)) {
        cut_source_fields_end_part(fields);
        return;
    }
    /* A layout is whole even where the record was dropped before its end, but for a map's keys. */
    bool is_whole = !records->is_dropped || (layout && !layout->has_map);
    if (records->fault || !is_whole) {
        for (size_t i = 0; i < records->field_count; i++) {
            if (records->is_given[i]) cut_field_set_add(fields->present, i);
        }
        cut_source_fields_end_partial(fields);
        return;
    }
    cut_source_fields_note_arrivals(fields, records->is_given);
    cut_renaming renaming = cut_source_fields_end_row(fields, records->is_given);
    if (renaming.field) refuse_renaming(records, renaming);
    if (layout) layout->is_accepted = !renaming.field && !layout->has_map && !records->items;
}

void cut_records_check_table_row(cut_records *records) {
    for (size_t i = 0; records->items && i < records->field_count; i++) {
        if (records->fields[i].origin != CUT_FROM_ITEM)
            cut_field_set_add(records->source_fields.present, i);
    }
    if (records->items) cut_records_check_row(records, NULL);
}

static bool looks_enveloped(const char *names) {
    return strstr(names, "\"after\"") && strstr(names, "\"op\"");
}

static void describe_absence(const cut_records *records, const cut_field *field, cut_error *err) {
    cut_arena arena = {0};
    cut_buffer names = {0};
    cut_source_fields_list(&records->source_fields, &names);
    cut_error_set(err,
                  "%s has the field \"%s\"; the source has %s. Fix the column's name, or give it a "
                  "`path`; if no record need have it, give it `optional: true`%s%s",
                  records->node->name, cut_field_path(field, &arena), cut_buffer_text(&names),
                  looks_enveloped(cut_buffer_text(&names))
                      ? ". These are Debezium's fields, so give the node `envelope: debezium`"
                      : "",
                  strchr(field->path, '.') && !records->items
                      ? ". A path leads into an array only on a node with `unnest`"
                      : "");
    cut_buffer_free(&names);
    cut_arena_free(&arena);
}

/* The records at fault are the earlier ones, which may be stored already. To quarantine the later
 * one would mend nothing, so the whole source is refused. */
static cut_status refuse_late_field(cut_records *records, cut_error *err) {
    cut_late_field late = records->source_fields.late;
    const char *node = records->node->name;
    return CUT_FAIL(
        err, CUT_BAD_DATA,
        "column %s of %s: the first records lack the field \"%s\", and all have %s, which stops "
        "just where \"%s\" begins. If it was renamed, give the column `path: %s`, and read the "
        "node afresh with --rebuild %s; if it may be absent, give it `optional: true`",
        late.field->name, node, late.field->path, cut_quote(late.earlier_name).text,
        late.field->path, paths_with(late.field, late.earlier_name, &records->rows.strings), node);
}

/* The database gave the default to the rows that it had, and Debezium sent no event for that. */
static cut_status check_added_defaults(const cut_records *records, cut_error *err) {
    const cut_source_fields *fields = &records->source_fields;
    for (size_t i = 0; fields->has_whole_rows && i < records->field_count; i++) {
        if (cut_field_set_has(fields->has_default, i) && cut_field_set_has(fields->lacked, i) &&
            cut_field_set_has(fields->required, i))
            return CUT_FAIL(
                err, CUT_BAD_DATA,
                "column %s of %s was added to the table with a default, which the rows "
                "that have not changed since would lack here. Give it `optional: true`, "
                "and put the default in an annotation with coalesce",
                records->fields[i].name, records->node->name);
    }
    return CUT_OK;
}

cut_status cut_records_end_batch(cut_records *records, cut_streams *streams, bool has_read_all,
                                 cut_error *err) {
    const cut_source_options *options = records->options;
    if (records->refusal) return CUT_FAIL(err, CUT_BAD_DATA, "%s", records->refusal);
    if (records->source_fields.late.field) return refuse_late_field(records, err);
    cut_status status = check_added_defaults(records, err);
    if (status != CUT_OK || options->replays || options->survey) return status;
    cut_source_fields_save(&records->source_fields, streams, options->address);
    const cut_field *absent =
        has_read_all && !options->retries && (!options->table || records->items)
            ? cut_source_fields_find_absent(&records->source_fields)
            : NULL;
    if (!absent) return CUT_OK;
    cut_error absence;
    describe_absence(records, absent, &absence);
    return CUT_FAIL(err, CUT_BAD_DATA, "no record of %s", absence.message);
}

void cut_records_mention_absent_field(const cut_records *records, cut_error *err) {
    const cut_field *absent = cut_source_fields_find_absent(&records->source_fields);
    if (!absent) return;
    cut_error failure = *err;
    cut_error absence;
    describe_absence(records, absent, &absence);
    cut_error_set(err, "%s. So far no record of %s", failure.message, absence.message);
}
