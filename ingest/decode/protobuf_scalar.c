#include "ingest/decode/protobuf_scalar.h"

#include "base/calendar.h"

#include <inttypes.h>

enum { NANOS_IN_SECOND = 1000000000 };

static cut_protobuf_scalar with_text(int kind, const char *text) {
    return (cut_protobuf_scalar){.kind = kind, .text = cut_bytes_of_text(text)};
}

static cut_protobuf_scalar whole(int64_t value) {
    return (cut_protobuf_scalar){.kind = CUT_SCALAR_INT, .integer = value};
}

/* Other readers drop the upper bits of a number that was written with a wider type. */
static cut_protobuf_scalar within(int64_t value, int64_t least, int64_t greatest) {
    return value >= least && value <= greatest
               ? whole(value)
               : with_text(CUT_SCALAR_BAD, "the number is too large for the field's 32 bits, so it "
                                           "was written with another schema than the one it names");
}

static int64_t unzigzag(uint64_t bits) { return (int64_t)(bits >> 1 ^ -(bits & 1)); }

static cut_protobuf_scalar real_of(uint64_t bits, bool is_double) {
    double real = 0;
    float short_real = 0;
    memcpy(&real, &bits, sizeof real);
    memcpy(&short_real, &(uint32_t){(uint32_t)bits}, sizeof short_real);
    return (cut_protobuf_scalar){.kind = is_double ? CUT_SCALAR_FLOAT : CUT_SCALAR_FLOAT32,
                                 .real = is_double ? real : short_real};
}

static int compare_symbols(const void *number, const void *symbol) {
    int64_t wanted = *(const int64_t *)number;
    int64_t other = ((const cut_protobuf_symbol *)symbol)->number;
    return (wanted > other) - (wanted < other);
}

const char *cut_protobuf_symbol_name(const cut_protobuf_enum *type, int64_t number) {
    if (!type || type->count == 0) return NULL;
    const cut_protobuf_symbol *found =
        bsearch(&number, type->symbols, type->count, sizeof *found, compare_symbols);
    return found ? found->name : NULL;
}

static cut_protobuf_scalar symbol_of(const cut_protobuf_enum *type, int64_t number) {
    const char *name = cut_protobuf_symbol_name(type, number);
    return (cut_protobuf_scalar){.kind = CUT_SCALAR_SYMBOL,
                                 .integer = number,
                                 .text = name ? cut_bytes_of_text(name) : (cut_bytes){0}};
}

static cut_protobuf_scalar timestamp_of(int64_t seconds, int64_t nanos) {
    int64_t time_us = 0;
    if (nanos < 0 || nanos >= NANOS_IN_SECOND || !cut_scale_time(seconds, CUT_SECOND_US, &time_us))
        return with_text(CUT_SCALAR_BAD, "the Timestamp is not a time of the years 1 to 9999");
    return (cut_protobuf_scalar){
        .kind = CUT_SCALAR_TIME, .integer = time_us + nanos / 1000, .time = {1, false}};
}

static cut_protobuf_scalar duration_of(int64_t seconds, int64_t nanos, cut_arena *arena) {
    if (nanos <= -NANOS_IN_SECOND || nanos >= NANOS_IN_SECOND || seconds == INT64_MIN ||
        (seconds < 0 && nanos > 0) || (seconds > 0 && nanos < 0))
        return with_text(CUT_SCALAR_BAD, "the Duration's nanos do not fit its seconds");
    if (nanos == 0) return whole(seconds);
    cut_protobuf_scalar digits =
        with_text(CUT_SCALAR_DIGITS, cut_arena_printf(arena, "%s%jd.%09jd", nanos < 0 ? "-" : "",
                                                      imaxabs(seconds), imaxabs(nanos)));
    while (digits.text.bytes[digits.text.size - 1] == '0') digits.text.size--;
    return digits;
}

static cut_protobuf_scalar date_of(int64_t year, int64_t month, int64_t day) {
    if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 ||
        day > cut_days_in_month((int)year, (int)month))
        return with_text(CUT_SCALAR_BAD, "the Date is not a whole date; read its year, month and "
                                         "day by paths of their own");
    return (cut_protobuf_scalar){
        .kind = CUT_SCALAR_TIME,
        .integer = cut_days_from_date((cut_date){(int)year, (int)month, (int)day}),
        .time = {CUT_DAY_US, true}};
}

/* Zero may be written with no bytes. */
static cut_protobuf_scalar decimal_of(cut_bytes unscaled, int64_t scale) {
    return (cut_protobuf_scalar){.kind = CUT_SCALAR_DECIMAL,
                                 .text = unscaled.size > 0 ? unscaled : (cut_bytes){"", 1},
                                 .integer = scale};
}

static cut_protobuf_scalar known_of(const cut_protobuf_message *type, cut_bytes bytes,
                                    cut_protobuf_input *input) {
    cut_protobuf_value parts[3] = {0};
    if (!cut_protobuf_split(type, bytes, parts, input)) return (cut_protobuf_scalar){0};
    int64_t first = (int64_t)parts[0].bits;
    int64_t second = (int64_t)parts[1].bits;
    int64_t third = (int64_t)parts[2].bits;
    switch (type->meaning) {
    case CUT_PROTOBUF_TIMESTAMP: return timestamp_of(first, second);
    case CUT_PROTOBUF_DURATION: return duration_of(first, second, input->arena);
    case CUT_PROTOBUF_DATE: return date_of(first, second, third);
    case CUT_PROTOBUF_DECIMAL: return decimal_of(parts[0].bytes, third);
    default: return cut_protobuf_scalar_of(type->fields, parts[0], input);
    }
}

static cut_protobuf_scalar json_member_of(const cut_protobuf_message *type, cut_bytes bytes,
                                          cut_protobuf_input *input) {
    enum { MEMBERS = 6 };
    cut_protobuf_place places[MEMBERS];
    int chosen[MEMBERS];
    uint8_t counts[MEMBERS];
    cut_protobuf_fields fields = {type, places, chosen, counts};
    if (!cut_protobuf_find_fields(&fields, bytes, input)) return (cut_protobuf_scalar){0};
    for (size_t i = CUT_PROTOBUF_NULL_MEMBER + 1; i < MEMBERS; i++) {
        if (counts[i] == 0) continue;
        const cut_protobuf_field *member = &type->fields[i];
        cut_protobuf_value value = cut_protobuf_value_at(&fields, i, input);
        return member->message ? (cut_protobuf_scalar){.kind = CUT_SCALAR_NESTED,
                                                       .text = value.bytes,
                                                       .message = member->message}
                               : cut_protobuf_scalar_of(member, value, input);
    }
    return (cut_protobuf_scalar){0};
}

static cut_protobuf_scalar message_of(const cut_protobuf_message *type, cut_bytes bytes,
                                      cut_protobuf_input *input) {
    switch (type->meaning) {
    case CUT_PROTOBUF_PLAIN:
    case CUT_PROTOBUF_MAP_ENTRY:
    case CUT_PROTOBUF_STRUCT:
    case CUT_PROTOBUF_LIST:
        return (cut_protobuf_scalar){.kind = CUT_SCALAR_NESTED, .text = bytes, .message = type};
    case CUT_PROTOBUF_ANY_JSON: return json_member_of(type, bytes, input);
    case CUT_PROTOBUF_UNDEFINED:
        return with_text(CUT_SCALAR_BAD,
                         cut_arena_printf(input->arena,
                                          "the schema does not define %s; register that type's "
                                          "file, and name it among the schema's references",
                                          type->name));
    default: return known_of(type, bytes, input);
    }
}

cut_protobuf_scalar cut_protobuf_scalar_of(const cut_protobuf_field *field,
                                           cut_protobuf_value value, cut_protobuf_input *input) {
    int64_t number = (int64_t)value.bits;
    switch (field->kind) {
    case CUT_PROTOBUF_BOOL:
        return (cut_protobuf_scalar){.kind = CUT_SCALAR_BOOL, .integer = number != 0};
    case CUT_PROTOBUF_INT64:
    case CUT_PROTOBUF_SFIXED64: return whole(number);
    case CUT_PROTOBUF_SINT64: return whole(unzigzag(value.bits));
    case CUT_PROTOBUF_UINT64:
    case CUT_PROTOBUF_FIXED64:
        return number >= 0 ? whole(number)
                           : with_text(CUT_SCALAR_DIGITS,
                                       cut_arena_printf(input->arena, "%" PRIu64, value.bits));
    case CUT_PROTOBUF_INT32: return within(number, INT32_MIN, INT32_MAX);
    case CUT_PROTOBUF_SINT32: return within(unzigzag(value.bits), INT32_MIN, INT32_MAX);
    case CUT_PROTOBUF_SFIXED32: return whole((int32_t)(uint32_t)value.bits);
    case CUT_PROTOBUF_UINT32:
    case CUT_PROTOBUF_FIXED32: return within(number, 0, UINT32_MAX);
    case CUT_PROTOBUF_DOUBLE:
    case CUT_PROTOBUF_FLOAT: return real_of(value.bits, field->kind == CUT_PROTOBUF_DOUBLE);
    case CUT_PROTOBUF_STRING:
        return (cut_protobuf_scalar){.kind = CUT_SCALAR_TEXT, .text = value.bytes};
    case CUT_PROTOBUF_BYTES:
        return (cut_protobuf_scalar){.kind = CUT_SCALAR_BYTES, .text = value.bytes};
    case CUT_PROTOBUF_ENUM: return symbol_of(field->symbols, number);
    default: return message_of(field->message, value.bytes, input);
    }
}

cut_bytes cut_protobuf_key_text(const cut_protobuf_field *key, cut_protobuf_value value,
                                char room[static CUT_NUMBER_TEXT_BYTES],
                                cut_protobuf_input *input) {
    cut_protobuf_scalar scalar = cut_protobuf_scalar_of(key, value, input);
    if (scalar.kind == CUT_SCALAR_BAD) cut_protobuf_fail(input, scalar.text.bytes);
    if (scalar.kind == CUT_SCALAR_BOOL) return cut_bytes_of_text(scalar.integer ? "true" : "false");
    return scalar.kind == CUT_SCALAR_INT ? (cut_bytes){room, cut_int_format(scalar.integer, room)}
                                         : scalar.text;
}
