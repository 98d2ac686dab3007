#include "ingest/decode/bad_value.h"

#include "base/decimal.h"
#include "base/number_text.h"
#include "base/timestamp.h"
#include "graph/placeholder.h"
#include "ingest/decode/float_key.h"
#include "ingest/decode/local_number.h"
#include "ingest/decode/time_spelling.h"

#define OR_CHANGE_TYPE "; if the column holds text, change its type to string"

/* The same spelling, with 1 for each number that may be a day, a month or a part of a clock, and
 * for the year 0. If only this can be read, the fault is in the numbers. */
static cut_bytes with_numbers_in_range(cut_bytes text, cut_arena *arena) {
    char *copy = cut_arena_printf(arena, "%.*s", (int)text.size, text.bytes);
    for (char *at = copy; *at;) {
        size_t digits = strspn(at, "0123456789");
        if (digits == 1 || digits == 2 || (digits == 4 && strspn(at, "0") == 4)) {
            memset(at, '0', digits);
            at[digits - 1] = '1';
        }
        at += CUT_MAX(digits, 1);
    }
    return cut_bytes_of_text(copy);
}

/* No known spelling reads the text. */
static bool names_no_real_time(cut_bytes text, cut_arena *arena) {
    int64_t time_us = 0;
    size_t date_size = CUT_MIN(text.size, strlen("2025-31-01"));
    bool has_day_before_month =
        cut_timestamp_parse_as(text.bytes, date_size, "%Y-%d-%m", NULL, &time_us) &&
        !cut_timestamp_parse(text.bytes, date_size, NULL, &time_us);
    cut_bytes mended = with_numbers_in_range(text, arena);
    return !has_day_before_month && mended.size == text.size &&
           (cut_timestamp_parse_written(mended.bytes, mended.size, NULL, &time_us) ||
            cut_spelling_find(mended) >= 0);
}

static const char *advice_on_format(const char *format, cut_bytes text, cut_arena *arena) {
    cut_bytes mended = with_numbers_in_range(text, arena);
    return mended.size == text.size &&
                   cut_timestamp_parse_as(mended.bytes, mended.size, format, NULL, &(int64_t){0})
               ? " in the column's `format`, by which there is no such date or time of day"
               : " in the column's `format`, where %Y is four digits and %y two";
}

static const char *advice_on_spelling(cut_bytes text, cut_arena *arena) {
    int spelling = cut_spelling_find(text);
    if (spelling < 0 && names_no_real_time(text, arena))
        return ", since there is no such date or time of day; correct it, or if it stands for no "
               "value, list it in the node's `null_values`";
    if (spelling < 0)
        return "; a spelling other than 2025-01-31T12:00:00Z or 31 Jan 2025 needs a `format` on "
               "the column, which is a strptime pattern" OR_CHANGE_TYPE;
    int swapped = cut_spelling_swapped(spelling);
    int64_t time_us = 0;
    if (swapped < 0 || !cut_spelling_parse(swapped, text, &time_us))
        return cut_arena_printf(arena, "; give the column the `format` \"%s\"",
                                cut_spelling_format(spelling).text);
    return cut_arena_printf(
        arena,
        "; give the column the `format` \"%s\" or \"%s\", by whether the day or the month is first",
        cut_spelling_format(spelling).text, cut_spelling_format(swapped).text);
}

static const char *advice_on_time(const cut_field *field, cut_bytes text, cut_arena *arena) {
    if (field->format) return advice_on_format(field->format, cut_bytes_trim(text), arena);
    if (field->unit) return " of the years 1 to 9999 in the column's `unit`";
    double number = 0;
    if (!cut_float_parse(text.bytes, text.size, &number))
        return advice_on_spelling(cut_bytes_trim(text), arena);
    return "; a count from 1970 needs a `unit` (s, ms, us, ns or d) on the column, 20250131 a "
           "`format`, and a spreadsheet's day number must be saved as a date";
}

/* Zeros alone, as in 0000-00-00, mostly stand for no value, but not where they are a number. */
static bool is_meant_as_number(cut_bytes text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.bytes[i] >= '1' && text.bytes[i] <= '9') return true;
    }
    return cut_decimal_mark_of(text) != CUT_MARK_NONE;
}

static const char *advice_on_number(char decimal_mark, cut_bytes text) {
    if (!is_meant_as_number(text))
        return OR_CHANGE_TYPE "; if it stands for no value, list it in the node's `null_values`";
    if (decimal_mark == ',') return " as ?decimal=comma reads one, such as 1234,5 or 1.234,5";
    if (decimal_mark == '.') return " as ?decimal=point reads one, such as 1234.5 or 1,234.5";
    double number = 0;
    if (cut_float_parse(text.bytes, text.size, &number) &&
        cut_decimal_mark_of(text) != CUT_MARK_EITHER)
        return "; if the column holds such numbers, change its type to float";
    return "; for 1234,5 or 1.234,5 add ?decimal=comma to a file's source, and for 1,234.5 add "
           "?decimal=point; read any other spelling as a string, and cast it in an "
           "annotation" OR_CHANGE_TYPE;
}

/* NULL unless it is a number. */
static const char *advice_on_digits(cut_records *records, cut_type type, cut_bytes text) {
    char mark = records->text.decimal_mark;
    if (mark && !cut_local_number_to_plain(text, mark, &records->rows.strings, &text)) return NULL;
    cut_decimal_fit fit = cut_decimal_parse(text.bytes, text.size, type, &(int64_t){0});
    if (fit == CUT_DECIMAL_ROUNDED)
        return ", since it has more decimals; declare more, or read it as a string and round it "
               "with a cast in an annotation";
    return fit == CUT_DECIMAL_TOO_LARGE
               ? ", since it is too large; declare more digits, up to 18, or a float"
               : NULL;
}

static bool names_a_field(const cut_records *records, cut_bytes text) {
    for (size_t i = 0; i < records->field_count; i++) {
        const char *path = records->fields[i].path;
        if (text.size > 0 && cut_bytes_equal_in_any_case(cut_bytes_of_text(path), text))
            return true;
    }
    return false;
}

static const char *advice_for(cut_records *records, const cut_field *field, cut_bytes text) {
    if (!cut_bytes_are_utf8(text))
        return "; it is not UTF-8, so for a file add ?encoding=NAME, such as windows-1252, to the "
               "source, or for a binary column of Parquet or Arrow ?binary=hex";
    if (cut_bytes_equal(text, cut_bytes_of_text(CUT_PLACEHOLDER)))
        return "; Debezium has left out a value that did not change, so read it as a string and "
               "cast it in an annotation, or give the table REPLICA IDENTITY FULL";
    if (names_a_field(records, cut_bytes_trim(text)))
        return "; it is the name of a column, so the row may be a header that is out of place, as "
               "in files that were joined or sorted";
    const char *on_digits =
        cut_type_is_decimal(field->type) ? advice_on_digits(records, field->type, text) : NULL;
    if (on_digits) return on_digits;
    if (field->type == CUT_TIMESTAMP) return advice_on_time(field, text, &records->rows.strings);
    if (field->type != CUT_BOOL && records->node->source.debezium)
        return "; JSON with no schema has a decimal in base64, so give Debezium's connector "
               "decimal.handling.mode=string, or its converter schemas.enable=true";
    if (field->type != CUT_BOOL) return advice_on_number(records->text.decimal_mark, text);
    return "; for words other than true, yes, 1 and their opposites, make it a string and compare "
           "it in an annotation, or list them in `null_values`";
}

void cut_refuse_value(cut_records *records, size_t index, cut_bytes text) {
    if (records->fault) return; /* Only the first is told, and advice takes time to find. */
    const cut_field *field = &records->fields[index];
    cut_records_fault(records, "column %s: %s is not %s %s%s", field->name, cut_quote(text).text,
                      field->type == CUT_INT ? "an" : "a", cut_type_name(field->type).text,
                      advice_for(records, field, text));
}

void cut_refuse_rounded_float(cut_records *records, size_t index, cut_bytes text) {
    cut_records_fault(records, "column %s: %s " CUT_ROUNDED_FLOAT_ADVICE,
                      records->fields[index].name, cut_quote(text).text);
}
