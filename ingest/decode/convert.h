/* ingest/decode/convert.h: puts a value, as the source has it, into a field of the declared type.
 * One that does not fit is a fault in the record. Every format goes through here, so all agree. */
#ifndef CUT_INGEST_DECODE_CONVERT_H
#define CUT_INGEST_DECODE_CONVERT_H

#include "base/decimal.h"
#include "ingest/decode/records.h"

void cut_put_bool(cut_records *records, size_t field, bool value);
void cut_put_int(cut_records *records, size_t field, int64_t value);
void cut_put_float(cut_records *records, size_t field, double value);
void cut_put_float32(cut_records *records, size_t field, float value);
void cut_put_text(cut_records *records, size_t field, cut_bytes text);
/* The digits of a decimal, which are exact however many they are. */
void cut_put_decimal(cut_records *records, size_t field, cut_bytes digits);
/* A JSON value with no quotes or brackets, as written and not checked. */
void cut_put_json_word(cut_records *records, size_t field, cut_bytes text);
/* Text that a person may have written, so that a number has the source's decimal mark. */
void cut_put_local_text(cut_records *records, size_t field, cut_bytes text);
/* The same for a field of a CSV file, which has no type, so that a key may be a float's text. */
void cut_put_csv_text(cut_records *records, size_t field, cut_bytes text);
/* Text for an int or a float, whose decimal mark is '.' or ','. */
void cut_put_marked_number(cut_records *records, size_t field, cut_bytes text, char decimal_mark);

/* Whether it is NA, null or the like. Outside strings, those can mean nothing else. */
bool cut_spells_null(cut_bytes text);
/* Such a number, as 1.250 is, is the only kind to which `decimal=comma` gives another value. */
static inline bool cut_has_three_decimals(cut_bytes number) {
    return number.size >= 5 && number.bytes[number.size - 4] == '.';
}
/* Whether the node's null_values has it. */
bool cut_is_listed_null(const cut_records *records, cut_bytes text);

typedef enum {
    CUT_FITS_NOT,
    CUT_FITS_ANYWAY, /* It is NULL, or the field is a string. */
    CUT_FITS_TYPE,   /* It is a number, a time or a bool, as the field is. */
} cut_text_fit;
/* Whether text could be a value of the field, with either decimal mark. It puts nothing. */
cut_text_fit cut_text_fit_of(const cut_records *records, size_t field, cut_bytes text);

/* A number whose source says that it is a time: so many units since 1970. */
typedef struct {
    int64_t unit_us; /* 0 for nanoseconds. */
    bool is_local;
} cut_time_scale;
int64_t cut_unit_us(cut_time_unit unit); /* 0 for nanoseconds. */
/* False unless it is in the years 1 to 9999. */
bool cut_scale_time(int64_t value, int64_t unit, int64_t *out_us);
void cut_put_time(cut_records *records, size_t field, int64_t value, cut_time_scale scale);

/* For a time within a field's JSON text, to which it appends it as a string. */
void cut_add_time(cut_records *records, size_t field, int64_t value, cut_time_scale scale,
                  cut_buffer *json);

#endif
