#include "ingest/arrow/fields.h"

static cut_status find_field(const cut_arrow_table *table, const cut_field *field,
                             cut_arrow_fields *out, cut_error *err) {
    size_t start = out->columns.count;
    for (size_t i = 0; i < cut_field_path_count(field); i++) {
        cut_arrow_column column = cut_arrow_find(table, cut_field_path_at(field, i));
        if (column.depth == 0) continue;
        cut_status status = cut_arrow_check(table, &column, cut_field_path_at(field, i), err);
        if (status != CUT_OK) return status;
        CUT_PUSH(out->columns, column);
    }
    if (out->columns.count > start || field->is_optional) return CUT_OK;
    cut_error absence;
    cut_status status = cut_arrow_check(table, &(cut_arrow_column){0}, field->path, &absence);
    return CUT_FAIL(err, status,
                    "%s (a column that was renamed takes a list as its `path`, and one that may "
                    "be absent `optional: true`)",
                    absence.message);
}

/* The array may also be there as text. */
static cut_status find_array(const cut_arrow_table *table, cut_records *records,
                             const cut_field *field, cut_arrow_fields *out, cut_error *err) {
    cut_arrow_column column = cut_arrow_find(table, field->path);
    if (column.depth == 0 || column.is_supported) return find_field(table, field, out, err);
    out->array = cut_arrow_json_new(records, column);
    return CUT_OK;
}

cut_status cut_arrow_fields_find(const cut_arrow_table *table, cut_records *records,
                                 cut_arrow_fields *out, cut_error *err) {
    *out = (cut_arrow_fields){.starts = cut_alloc(records->field_count + 1, sizeof(size_t))};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < records->field_count; i++) {
        const cut_field *field = &records->fields[i];
        if (cut_records_unnest_field(records, i)) {
            status = find_array(table, records, field, out, err);
        } else if (field->origin != CUT_FROM_ITEM) {
            status = find_field(table, field, out, err);
        }
        out->starts[i + 1] = out->columns.count;
    }
    return status;
}

void cut_arrow_fields_free(cut_arrow_fields *fields) {
    free(fields->columns.items);
    free(fields->starts);
    cut_arrow_json_free(fields->array);
    *fields = (cut_arrow_fields){0};
}

void cut_arrow_fields_read(const cut_arrow_table *table, const cut_arrow_fields *fields,
                           size_t field, cut_arrow_value *out) {
    out->is_null = true;
    if (fields->array && cut_records_unnest_field(fields->array->records, field))
        cut_arrow_json_read(fields->array, table, out);
    for (size_t i = fields->starts[field]; out->is_null && i < fields->starts[field + 1]; i++) {
        cut_arrow_read(table, &fields->columns.items[i], out);
        out->is_null = out->is_null || (out->type == CUT_FLOAT && isnan(out->cell.real));
    }
}
