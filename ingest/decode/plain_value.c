#include "ingest/decode/plain_value.h"

#include "base/number_text.h"
#include "ingest/decode/convert.h"
#include "ingest/decode/float_key.h"

#include <math.h>

static bool has_only_digits(cut_bytes text) {
    for (size_t i = text.bytes[0] == '-'; i < text.size; i++) {
        if (text.bytes[i] < '0' || text.bytes[i] > '9') return false;
    }
    return true;
}

static bool read_number(const cut_plain_row *row, cut_type type, cut_bytes text, cut_cell *out) {
    if (row->doubts_points && !has_only_digits(text)) return false;
    if (!row->records->source_fields.has_three_decimals && cut_has_three_decimals(text))
        return false;
    if (type == CUT_FLOAT)
        return cut_float_parse(text.bytes, text.size, &out->real) && !isnan(out->real);
    if (type == CUT_INT)
        return cut_int_parse(text.bytes, text.size, &out->integer) &&
               !cut_int_text_is_rounded(text.bytes, text.size, out->integer);
    return cut_bytes_trim(text).size == text.size && cut_value_parse(type, text, out);
}

/* A zone belongs to one thread, so with one only times in UTC are plain. */
static bool read_time(const cut_records *records, const cut_field *field, cut_bytes text,
                      int64_t *out_us) {
    if (field->format || field->unit == CUT_UNIT_D) return false;
    int64_t count = 0;
    if (field->unit && cut_int_parse(text.bytes, text.size, &count))
        return cut_scale_time(count, cut_unit_us(field->unit), out_us);
    return (!records->zone || text.bytes[text.size - 1] == 'Z') &&
           cut_timestamp_parse(text.bytes, text.size, NULL, out_us);
}

static bool read_string(const cut_plain_row *row, size_t field, cut_bytes text, cut_cell *out) {
    cut_bytes key = text;
    if (row->records->is_key[field] && (!cut_key_from_text(text, &key) || key.size != text.size))
        return false;
    out->string = cut_string_pool_add_utf8(row->strings, text);
    return out->string != NULL;
}

static bool read_value(const cut_plain_row *row, size_t index, cut_bytes text, cut_cell *out) {
    const cut_field *field = &row->records->fields[index];
    if (field->type == CUT_STRING) return read_string(row, index, text, out);
    if (text.size == 0) return false;
    if (field->type == CUT_TIMESTAMP) return read_time(row->records, field, text, &out->integer);
    if (field->type == CUT_BOOL) return cut_value_parse(CUT_BOOL, text, out);
    return cut_type_is_number(field->type) && read_number(row, field->type, text, out);
}

bool cut_plain_put_text(const cut_plain_row *row, size_t field, cut_bytes text) {
    const cut_records *records = row->records;
    if (records->node->source.null_values.count > 0 && cut_is_listed_null(records, text))
        return cut_plain_put_null(row, field);
    const cut_column *column = &row->columns[field];
    column->nulls[row->row] = 0;
    if (read_value(row, field, text, &column->cells[row->row])) return true;
    const cut_field *declared = &records->fields[field];
    return declared->type != CUT_STRING && !declared->format && cut_spells_null(text) &&
           cut_plain_put_null(row, field);
}
