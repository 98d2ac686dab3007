#include "ingest/requests/json.h"

/* A path with dots reaches into objects, as it does in the source's records. */
static const json_t *find_by_path(const json_t *object, const char *path) {
    for (const char *dot = NULL; (dot = strchr(path, '.')); path = dot + 1)
        object = json_object_getn(object, path, (size_t)(dot - path));
    return json_object_get(object, path);
}

static const json_t *find_value(const cut_request_rows *rows, size_t field, json_t *object) {
    const cut_field *declared = &rows->records.fields[field];
    const json_t *best = json_object_get(object, declared->name);
    if (best) return best;
    for (size_t i = 0; declared->origin == CUT_FROM_VALUE && i < cut_field_path_count(declared);
         i++) {
        const json_t *found = find_by_path(object, cut_field_path_at(declared, i));
        if (found && (!best || json_is_null(best))) best = found;
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value) {
        if (!best && cut_request_name_fit(rows, field, name)) best = value;
    }
    bool is_date = (int)field == rows->records.date_field;
    return !best && is_date ? json_object_get(object, "cut_date") : best;
}

static void put_value(cut_records *records, size_t field, const json_t *value) {
    if (json_is_string(value)) {
        cut_put_text(records, field,
                     (cut_bytes){json_string_value(value), json_string_length(value)});
    } else if (json_is_integer(value)) {
        cut_put_int(records, field, json_integer_value(value));
    } else if (json_is_real(value)) {
        cut_put_float(records, field, json_real_value(value));
    } else if (json_is_boolean(value)) {
        cut_put_bool(records, field, json_is_true(value));
    } else if (!json_is_null(value)) {
        char *text = json_dumps(value, JSON_COMPACT);
        cut_put_text(records, field, cut_bytes_of_text(text));
        free(text);
    }
}

static bool is_known_name(const cut_request_rows *rows, const char *name) {
    for (size_t i = 0; i < rows->records.field_count; i++) {
        if (cut_request_name_fit(rows, i, name)) return true;
    }
    return false;
}

/* Such a row would be dated now by mistake. */
static cut_status check_other_date(const cut_request_rows *rows, const bool *is_given,
                                   const char *name, const json_t *value, cut_error *err) {
    int date = rows->records.date_field;
    const char *text = json_string_value(value);
    if (date < 0 || is_given[date] || !text || !strpbrk(text, "-/:") ||
        cut_text_fit_of(&rows->records, (size_t)date, cut_bytes_of_text(text)) != CUT_FITS_TYPE)
        return CUT_OK;
    const char *own = rows->records.fields[date].name;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "column %s: %s has no such column, and the row has no date; call it \"%s\", or "
                    "give \"%s\": null for now",
                    cut_quote(cut_bytes_of_text(name)).text, rows->node->name, own, own);
}

static cut_status check_names(const cut_request_rows *rows, json_t *object, const bool *is_given,
                              cut_error *err) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(object, name, value) {
        if (json_is_object(value) || is_known_name(rows, name)) continue;
        if (cut_request_check_spelling(rows, is_given, name, err) != CUT_OK ||
            check_other_date(rows, is_given, name, value, err) != CUT_OK)
            return CUT_BAD_REQUEST;
    }
    if (json_object_size(object) == 0 || memchr(is_given, true, rows->records.field_count))
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "it has none of the columns of %s, such as %s",
                    rows->node->name, rows->records.fields[0].name);
}

static cut_status check_has_all(const cut_request_rows *rows, const bool *is_given,
                                cut_error *err) {
    for (size_t i = 0; i < rows->records.field_count; i++) {
        const cut_field *field = &rows->records.fields[i];
        if (!is_given[i] && !field->is_optional)
            return CUT_FAIL(
                err, CUT_BAD_REQUEST,
                "column %s: it is missing, so the row would differ from the record that "
                "the source of %s will give, and count beside it; give it as the source will",
                field->name, rows->node->name);
    }
    return CUT_OK;
}

static cut_status read_object(cut_request_rows *rows, json_t *object, bool needs_all,
                              bool *is_given, cut_error *err) {
    if (!json_is_object(object))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "it must be a JSON object of the columns of %s",
                        rows->node->name);
    size_t count = 0;
    for (size_t i = 0; i < rows->records.field_count; i++) {
        const json_t *value = find_value(rows, i, object);
        if (needs_all && (int)i == rows->records.date_field && json_is_null(value)) value = NULL;
        count += is_given[i] = value != NULL;
        if (value) put_value(&rows->records, i, value);
    }
    cut_status status =
        count < json_object_size(object) ? check_names(rows, object, is_given, err) : CUT_OK;
    if (status == CUT_OK && needs_all) status = check_has_all(rows, is_given, err);
    return status == CUT_OK ? cut_request_rows_end(rows, 0, err) : status;
}

cut_status cut_requests_read_json(const cut_plan *plan, const cut_node *node, const json_t *objects,
                                  bool needs_all, cut_request_rows *out, cut_error *err) {
    size_t count = json_array_size(objects);
    cut_status status = cut_request_rows_open(out, plan, node, CUT_MAX(count, 1), err);
    if (status != CUT_OK) return status;
    bool *is_given = cut_alloc(out->records.field_count, sizeof(bool));
    for (size_t row = 0; status == CUT_OK && row < count; row++) {
        status = read_object(out, json_array_get(objects, row), needs_all, is_given, err);
        if (status != CUT_OK) cut_error_prefix(err, "row %zu", row + 1);
    }
    free(is_given);
    return status == CUT_OK ? CUT_OK : CUT_BAD_REQUEST;
}

cut_status cut_requests_admit(const cut_request_rows *rows, cut_given_rows given, cut_arena *arena,
                              cut_admitted *out, cut_error *err) {
    cut_batch records = cut_builder_view(&rows->records.rows, arena);
    cut_admit_given(rows->plan, rows->node, given, &records, arena, out);
    if (out->bad_count == 0) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "row %u: %s", out->bad->record + 1, out->bad->reason);
}
