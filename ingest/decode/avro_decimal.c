#include "ingest/decode/avro_decimal.h"

/* These bytes hold any 150 digits. BigQuery's widest number has 77, and MySQL's 65. */
enum { MOST_BYTES = 64, MOST_DIGITS = 150 };
enum { TEXT_BYTES = 3 * MOST_BYTES + CUT_LARGEST_DECIMAL_SCALE };

typedef struct {
    cut_bytes unscaled; /* Big-endian, in two's complement. */
    int64_t scale;
} decimal;

static decimal read_parts(const cut_avro_type *type, cut_avro_input *input) {
    if (type->kind == CUT_AVRO_RECORD) {
        int64_t scale = cut_avro_long(input);
        return (decimal){cut_avro_bytes(input), scale};
    }
    cut_bytes bytes = type->kind == CUT_AVRO_FIXED ? cut_avro_take(input, type->fixed_bytes)
                                                   : cut_avro_bytes(input);
    if (!type->has_scale_inside) return (decimal){bytes, type->decimal_scale};
    cut_avro_input inside = cut_avro_input_of(bytes);
    decimal value = {.unscaled = cut_avro_bytes(&inside)};
    value.scale = cut_avro_long(&inside);
    input->is_broken |= inside.is_broken || inside.at != inside.end;
    return value;
}

/* A whole number, big-endian. The bytes before first are zero. */
typedef struct {
    uint8_t bytes[MOST_BYTES];
    size_t first, size;
} magnitude;

static void negate(magnitude *number) {
    unsigned carry = 1;
    for (size_t i = number->size; i-- > 0; carry >>= 8) {
        carry += (uint8_t)~number->bytes[i];
        number->bytes[i] = (uint8_t)carry;
    }
}

static bool is_zero(magnitude *number) {
    while (number->first < number->size && number->bytes[number->first] == 0) number->first++;
    return number->first == number->size;
}

static char take_last_digit(magnitude *number) {
    unsigned rest = 0;
    for (size_t i = number->first; i < number->size; i++) {
        rest = rest << 8 | number->bytes[i];
        number->bytes[i] = (uint8_t)(rest / 10);
        rest %= 10;
    }
    return (char)('0' + rest);
}

/* Writes backwards from end. */
static cut_bytes format(decimal value, char *end) {
    magnitude number = {.size = value.unscaled.size};
    memcpy(number.bytes, value.unscaled.bytes, number.size);
    bool is_negative = number.bytes[0] >= 0x80;
    if (is_negative) negate(&number);
    char *at = end;
    for (int64_t zeros = -value.scale; zeros > 0 && !is_zero(&number); zeros--) *--at = '0';
    for (int64_t digits = 0; !is_zero(&number) || digits <= CUT_MAX(value.scale, 0); digits++) {
        if (digits == value.scale && digits > 0) *--at = '.';
        *--at = take_last_digit(&number);
    }
    if (is_negative) *--at = '-';
    return (cut_bytes){at, (size_t)(end - at)};
}

void cut_avro_read_decimal(const cut_avro_type *type, cut_avro_input *input, cut_records *records,
                           size_t field) {
    decimal value = read_parts(type, input);
    if (!input->is_broken) cut_put_unscaled_decimal(records, field, value.unscaled, value.scale);
}

static bool fits(cut_records *records, size_t field, decimal value) {
    if (value.unscaled.size <= MOST_BYTES && value.scale <= CUT_LARGEST_DECIMAL_SCALE &&
        value.scale >= -CUT_LARGEST_DECIMAL_SCALE)
        return true;
    cut_records_fault(records, "column %s: the decimal has over %d digits, the limit",
                      records->fields[field].name, MOST_DIGITS);
    return false;
}

void cut_put_unscaled_decimal(cut_records *records, size_t field, cut_bytes unscaled,
                              int64_t scale) {
    decimal value = {unscaled, scale};
    char room[TEXT_BYTES];
    if (fits(records, field, value))
        cut_put_decimal(records, field, format(value, room + sizeof room));
}

void cut_add_unscaled_decimal(cut_records *records, size_t field, cut_bytes unscaled, int64_t scale,
                              cut_buffer *json) {
    decimal value = {unscaled, scale};
    char room[TEXT_BYTES];
    if (!fits(records, field, value)) return;
    cut_bytes digits = format(value, room + sizeof room);
    cut_buffer_add(json, digits.bytes, digits.size);
}

void cut_avro_add_decimal(const cut_avro_type *type, cut_avro_input *input, cut_records *records,
                          size_t field, cut_buffer *json) {
    decimal value = read_parts(type, input);
    if (!input->is_broken)
        cut_add_unscaled_decimal(records, field, value.unscaled, value.scale, json);
}
