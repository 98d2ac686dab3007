#include "ingest/decode/convert.h"

#include "base/calendar.h"
#include "base/number_text.h"
#include "ingest/decode/bad_value.h"
#include "ingest/decode/float_key.h"
#include "ingest/decode/local_number.h"

#include <math.h>

static const int64_t unit_us[] = {[CUT_UNIT_S] = CUT_SECOND_US,
                                  [CUT_UNIT_MS] = 1000,
                                  [CUT_UNIT_US] = 1,
                                  [CUT_UNIT_NS] = 0,
                                  [CUT_UNIT_D] = CUT_DAY_US};

int64_t cut_unit_us(cut_time_unit unit) { return unit_us[unit]; }

bool cut_scale_time(int64_t value, int64_t unit, int64_t *out_us) {
    if (unit == 0) *out_us = cut_floor_divide(value, 1000);
    return (unit == 0 || !__builtin_mul_overflow(value, unit, out_us)) &&
           cut_timestamp_fits(*out_us);
}

static bool parse_counted_time(cut_bytes text, int64_t unit, int64_t *out_us) {
    int64_t whole = 0;
    double real = 0;
    if (cut_int_parse(text.bytes, text.size, &whole)) return cut_scale_time(whole, unit, out_us);
    if (!cut_float_parse(text.bytes, text.size, &real)) return false;
    real = unit == 0 ? floor(real / 1000) : round(real * (double)unit);
    return fabs(real) < 0x1p62 && cut_scale_time((int64_t)real, 1, out_us);
}

static bool parse_time(const cut_records *records, const cut_field *field, cut_bytes text,
                       int64_t *out_us) {
    if (field->format)
        return cut_timestamp_parse_as(text.bytes, text.size, field->format, records->zone, out_us);
    if (field->unit && parse_counted_time(text, unit_us[field->unit], out_us)) {
        if (field->unit == CUT_UNIT_D) *out_us = cut_zone_to_utc(records->zone, *out_us);
        return true;
    }
    return cut_timestamp_parse_written(text.bytes, text.size, records->zone, out_us);
}

static bool is_word_in_any_case(cut_bytes text, const char *word) {
    return cut_bytes_equal_in_any_case(text, cut_bytes_of_text(word));
}

bool cut_spells_null(cut_bytes text) {
    static const char *const words[] = {"",     "nan",  "null", "na",  "n/a",
                                        "#n/a", "<na>", "nat",  "none"};
    for (size_t i = 0; i < CUT_COUNT_OF(words); i++) {
        if (is_word_in_any_case(text, words[i])) return true;
    }
    return cut_bytes_equal(text, cut_bytes_of_text("\\N"));
}

static __attribute__((noinline)) bool is_among_null_values(const cut_records *records,
                                                           cut_bytes text) {
    CUT_EACH(word, records->node->source.null_values) {
        if (cut_bytes_equal(text, cut_bytes_of_text(*word))) return true;
    }
    return false;
}

bool cut_is_listed_null(const cut_records *records, cut_bytes text) {
    return records->node->source.null_values.count > 0 && is_among_null_values(records, text);
}

static bool parse_plain(cut_type type, cut_bytes text, cut_cell *out) {
    if (cut_type_is_decimal(type)) return cut_value_parse(type, text, out);
    return type == CUT_INT ? cut_int_parse(text.bytes, text.size, &out->integer)
                           : cut_float_parse(text.bytes, text.size, &out->real);
}

/* With no decimal mark given, it is a point: but 1,250 is not guessed to be over a thousand. Leaves
 * the number's plain form in *text. */
static bool parse_number(cut_records *records, cut_type type, cut_bytes *text, char decimal_mark,
                         cut_cell *out) {
    if (decimal_mark != ',' && parse_plain(type, *text, out)) return true;
    if (!decimal_mark && cut_decimal_mark_of(*text) == CUT_MARK_EITHER) return false;
    return cut_local_number_to_plain(*text, decimal_mark == ',' ? ',' : '.', &records->rows.strings,
                                     text) &&
           parse_plain(type, *text, out);
}

static bool parse_time_or_bool(const cut_records *records, const cut_field *field, cut_bytes text,
                               cut_cell *out) {
    return field->type == CUT_TIMESTAMP ? parse_time(records, field, text, &out->integer)
                                        : cut_value_parse(field->type, text, out);
}

static void note_three_decimals(cut_source_fields *fields, cut_bytes number) {
    if (!cut_has_three_decimals(number) || fields->has_three_decimals) return;
    fields->has_three_decimals = fields->is_unsaved = true;
}

/* decimal_mark is 0 if it is not known. */
static void put_written(cut_records *records, size_t index, cut_bytes text, char decimal_mark) {
    const cut_field *field = &records->fields[index];
    if (field->type == CUT_STRING) {
        cut_cell value = {.string = cut_string_pool_add_utf8(&records->string_pool, text)};
        value.string ? cut_records_set(records, index, value)
                     : cut_refuse_value(records, index, text);
        return;
    }
    text = cut_bytes_trim(text);
    if (text.size == 0) return;
    cut_bytes plain = text;
    cut_cell value = {0};
    if (cut_type_is_number(field->type)
            ? !parse_number(records, field->type, &plain, decimal_mark, &value)
            : !parse_time_or_bool(records, field, text, &value)) {
        if (!cut_spells_null(text)) cut_refuse_value(records, index, text);
    } else if (field->type == CUT_INT &&
               cut_int_text_is_rounded(plain.bytes, plain.size, value.integer)) {
        cut_refuse_rounded_float(records, index, text);
    } else if (field->type != CUT_FLOAT || !isnan(value.real)) {
        if (cut_type_is_number(field->type)) note_three_decimals(&records->source_fields, plain);
        cut_records_set(records, index, value);
    }
}

cut_text_fit cut_text_fit_of(const cut_records *records, size_t field, cut_bytes text) {
    const cut_field *declared = &records->fields[field];
    if (declared->type == CUT_STRING || cut_is_listed_null(records, text)) return CUT_FITS_ANYWAY;
    text = cut_bytes_trim(text);
    if (text.size == 0 || cut_spells_null(text)) return CUT_FITS_ANYWAY;
    cut_cell value;
    bool fits =
        cut_type_is_number(declared->type)
            ? parse_plain(CUT_FLOAT, text, &value) || cut_decimal_mark_of(text) != CUT_MARK_NONE
            : parse_time_or_bool(records, declared, text, &value);
    return fits ? CUT_FITS_TYPE : CUT_FITS_NOT;
}

void cut_put_marked_number(cut_records *records, size_t field, cut_bytes text, char decimal_mark) {
    if (!cut_is_listed_null(records, text)) put_written(records, field, text, decimal_mark);
}

void cut_put_text(cut_records *records, size_t field, cut_bytes text) {
    if (!cut_is_listed_null(records, text)) put_written(records, field, text, 0);
}

void cut_put_local_text(cut_records *records, size_t field, cut_bytes text) {
    if (!cut_is_listed_null(records, text))
        put_written(records, field, text, records->text.decimal_mark);
}

static bool is_string_key(const cut_records *records, size_t field) {
    return records->fields[field].type == CUT_STRING && records->is_key[field];
}

void cut_put_csv_text(cut_records *records, size_t field, cut_bytes text) {
    if (cut_is_listed_null(records, text)) return;
    cut_bytes value = text;
    if (is_string_key(records, field) && !cut_key_from_text(text, &value)) {
        cut_refuse_rounded_float(records, field, text);
    } else {
        put_written(records, field, value, records->text.decimal_mark);
    }
}

void cut_put_decimal(cut_records *records, size_t field, cut_bytes digits) {
    cut_cell whole;
    if (records->fields[field].type != CUT_INT || !parse_plain(CUT_INT, digits, &whole)) {
        cut_put_text(records, field, digits);
    } else if (!cut_is_listed_null(records, digits)) {
        cut_records_set(records, field, whole);
    }
}

/* Puts a float, which the source has as `text`, where only a whole number has a meaning. Below the
 * limit, each whole float of its kind stands for just one. */
static void put_float_as_whole(cut_records *records, size_t field, double value, double limit,
                               cut_bytes text) {
    char room[CUT_NUMBER_TEXT_BYTES];
    if (cut_is_listed_null(records, text)) return;
    if (isfinite(value) && fabs(value) >= limit) {
        cut_refuse_rounded_float(records, field, text);
    } else if (isfinite(value) && value == floor(value)) {
        put_written(records, field, (cut_bytes){room, cut_int_format((int64_t)value, room)}, 0);
    } else {
        put_written(records, field, text, 0);
    }
}

static bool is_word(cut_bytes text, const char *word) {
    return cut_bytes_equal(text, cut_bytes_of_text(word));
}

static void refuse_bare_word(cut_records *records, size_t field, cut_bytes text) {
    cut_records_fault(records, "column %s: %s is not JSON; a string needs quotes",
                      records->fields[field].name, cut_quote(text).text);
}

void cut_put_json_word(cut_records *records, size_t field, cut_bytes text) {
    bool is_string = records->fields[field].type == CUT_STRING;
    bool starts_as_number = text.size > 0 && text.bytes[0] >= '-' && text.bytes[0] <= '9';
    if (!starts_as_number && (is_word(text, "null") || is_word(text, "NaN"))) return;
    /* For a type other than string, converting the word checks it. */
    bool needs_check = is_string ? !is_word(text, "true") && !is_word(text, "false")
                                 : !starts_as_number && cut_spells_null(text);
    double number = 0;
    if (needs_check && !cut_float_parse(text.bytes, text.size, &number)) {
        refuse_bare_word(records, field, text);
    } else if (needs_check && is_string_key(records, field) &&
               cut_number_is_written_as_float(text.bytes, text.size)) {
        put_float_as_whole(records, field, number, 0x1p53, text);
    } else {
        cut_put_text(records, field, text);
    }
}

/* A value that has its field's type is set as it is; any other converts as its text would. */
static void put_value(cut_records *records, size_t field, cut_type type, cut_cell value) {
    bool is_same = records->fields[field].type == type;
    if (is_same && records->node->source.null_values.count == 0) {
        cut_records_set(records, field, value);
        return;
    }
    char room[CUT_VALUE_TEXT_BYTES];
    cut_bytes text = {room, cut_value_format(type, value, room)};
    if (cut_is_listed_null(records, text)) return;
    is_same ? cut_records_set(records, field, value) : put_written(records, field, text, 0);
}

void cut_put_bool(cut_records *records, size_t field, bool value) {
    put_value(records, field, CUT_BOOL, (cut_cell){.integer = value});
}

void cut_put_int(cut_records *records, size_t field, int64_t value) {
    cut_time_unit unit = records->fields[field].unit;
    cut_cell time = {0};
    if (unit && unit != CUT_UNIT_D && records->node->source.null_values.count == 0 &&
        cut_scale_time(value, unit_us[unit], &time.integer)) {
        cut_records_set(records, field, time);
    } else {
        put_value(records, field, CUT_INT, (cut_cell){.integer = value});
    }
}

static void put_real(cut_records *records, size_t field, double value, double exact_limit) {
    char room[CUT_NUMBER_TEXT_BYTES];
    if (isnan(value)) return;
    if (records->fields[field].type == CUT_INT || is_string_key(records, field)) {
        put_float_as_whole(records, field, value, exact_limit,
                           (cut_bytes){room, cut_float_format(value, room)});
    } else {
        put_value(records, field, CUT_FLOAT, (cut_cell){.real = value});
    }
}

void cut_put_float(cut_records *records, size_t field, double value) {
    put_real(records, field, value, 0x1p53);
}

/* The digits past its own would be made up, so a decimal gets the fewest that stand for it. */
void cut_put_float32(cut_records *records, size_t field, float value) {
    if (!cut_type_is_decimal(records->fields[field].type) || !isfinite(value)) {
        put_real(records, field, value, 0x1p24);
        return;
    }
    char text[CUT_NUMBER_TEXT_BYTES];
    cut_put_text(records, field, (cut_bytes){text, cut_charconv_format_float32(value, text)});
}

/* DuckDB and PostgreSQL write an infinite time as the greatest or the least count that fits, and
 * Debezium an infinite date as a count near to that. */
static const char *infinity_of(int64_t value, cut_time_scale scale) {
    int64_t greatest = scale.unit_us == CUT_DAY_US ? 2000000000 : INT64_MAX;
    return value >= greatest ? "infinity" : value <= -greatest ? "-infinity" : NULL;
}

void cut_add_time(cut_records *records, size_t field, int64_t value, cut_time_scale scale,
                  cut_buffer *json) {
    const char *infinity = infinity_of(value, scale);
    int64_t time_us = 0;
    if (!infinity && !cut_scale_time(value, scale.unit_us, &time_us))
        cut_records_fault(records, "column %s: %ld is not a time of the years 1 to 9999",
                          records->fields[field].name, (long)value);
    if (scale.is_local) time_us = cut_zone_to_utc(records->zone, time_us);
    cut_buffer_printf(json, "\"%s\"", infinity ? infinity : cut_time_text_of(time_us).text);
}

void cut_put_time(cut_records *records, size_t field, int64_t value, cut_time_scale scale) {
    cut_type type = records->fields[field].type;
    const char *infinity = infinity_of(value, scale);
    cut_cell time = {0};
    if (infinity && cut_is_listed_null(records, cut_bytes_of_text(infinity))) return;
    if (type != CUT_TIMESTAMP && type != CUT_STRING) {
        cut_put_int(records, field, value);
    } else if (infinity) {
        cut_records_fault(records,
                          "column %s: %s is not a time of the years 1 to 9999; if it stands for no "
                          "value, list it in the node's `null_values`",
                          records->fields[field].name, infinity);
    } else if (!cut_scale_time(value, scale.unit_us, &time.integer)) {
        cut_records_fault(records, "column %s: %ld is not a time of the years 1 to 9999",
                          records->fields[field].name, (long)value);
    } else {
        if (scale.is_local) time.integer = cut_zone_to_utc(records->zone, time.integer);
        put_value(records, field, CUT_TIMESTAMP, time);
    }
}
