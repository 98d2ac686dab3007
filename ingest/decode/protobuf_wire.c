#include "ingest/decode/protobuf_wire.h"

#include <endian.h>

typedef enum { VARINT, EIGHT_BYTES, WITH_LENGTH, GROUP_START, GROUP_END, FOUR_BYTES } wire_type;

/* Each level of a message may be merged anew, so this bounds what all of them take. */
enum { MOST_MERGED_BYTES = 64 << 20 };

static const char cut_off[] = "it is cut off, or a length or a tag is out of range";

static const wire_type wire_types[] = {
    [CUT_PROTOBUF_DOUBLE] = EIGHT_BYTES,   [CUT_PROTOBUF_FIXED64] = EIGHT_BYTES,
    [CUT_PROTOBUF_SFIXED64] = EIGHT_BYTES, [CUT_PROTOBUF_FLOAT] = FOUR_BYTES,
    [CUT_PROTOBUF_FIXED32] = FOUR_BYTES,   [CUT_PROTOBUF_SFIXED32] = FOUR_BYTES,
    [CUT_PROTOBUF_STRING] = WITH_LENGTH,   [CUT_PROTOBUF_BYTES] = WITH_LENGTH,
    [CUT_PROTOBUF_MESSAGE] = WITH_LENGTH,  [CUT_PROTOBUF_GROUP] = GROUP_START,
    [CUT_PROTOBUF_SINT64] = VARINT, /* So are all that are not listed. */
};

void cut_protobuf_fail(cut_protobuf_input *input, const char *problem) {
    if (!input->problem) input->problem = problem;
}

/* Each of these takes something from the start of *rest, or returns false. */

static inline bool take_varint(cut_bytes *rest, uint64_t *out) {
    uint64_t bits = 0;
    for (size_t i = 0; i < rest->size && i < 10; i++) {
        uint8_t byte = (uint8_t)rest->bytes[i];
        bits |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte >= 0x80) continue;
        *rest = (cut_bytes){rest->bytes + i + 1, rest->size - i - 1};
        *out = bits;
        return i < 9 || byte <= 1;
    }
    return false;
}

static inline bool take_bytes(cut_bytes *rest, uint64_t size, cut_bytes *out) {
    if (size > rest->size) return false;
    *out = (cut_bytes){rest->bytes, size};
    *rest = (cut_bytes){rest->bytes + size, rest->size - size};
    return true;
}

static inline bool take_fixed(cut_bytes *rest, size_t size, uint64_t *out) {
    cut_bytes bytes;
    uint64_t bits = 0;
    if (!take_bytes(rest, size, &bytes)) return false;
    memcpy(&bits, bytes.bytes, size);
    *out = le64toh(bits);
    return true;
}

static inline bool take_tag(cut_bytes *rest, uint32_t *number, wire_type *wire) {
    uint64_t tag = 0;
    if (!take_varint(rest, &tag) || tag > UINT32_MAX) return false;
    *number = (uint32_t)tag >> 3;
    *wire = (wire_type)(tag & 7);
    return *number > 0;
}

static bool take_group(cut_bytes *rest, uint32_t number, int depth, cut_bytes *out);

static inline bool take_value(cut_bytes *rest, uint32_t number, wire_type wire, int depth,
                              cut_protobuf_value *out) {
    switch (wire) {
    case VARINT: return take_varint(rest, &out->bits);
    case EIGHT_BYTES: return take_fixed(rest, 8, &out->bits);
    case FOUR_BYTES: return take_fixed(rest, 4, &out->bits);
    case WITH_LENGTH:
        return take_varint(rest, &out->bits) && take_bytes(rest, out->bits, &out->bytes);
    case GROUP_START: return take_group(rest, number, depth + 1, &out->bytes);
    default: return false;
    }
}

static bool take_group(cut_bytes *rest, uint32_t number, int depth, cut_bytes *out) {
    for (out->bytes = rest->bytes; depth <= CUT_PROTOBUF_DEPTH;) {
        out->size = (size_t)(rest->bytes - out->bytes);
        uint32_t inner = 0;
        wire_type wire = VARINT;
        if (!take_tag(rest, &inner, &wire)) return false;
        if (wire == GROUP_END) return inner == number;
        if (!take_value(rest, inner, wire, depth, &(cut_protobuf_value){0})) return false;
    }
    return false;
}

size_t cut_protobuf_fields_bytes(const cut_protobuf_message *type) {
    return type->field_count * (sizeof(cut_protobuf_place) + 1) + type->oneof_count * sizeof(int) +
           1;
}

cut_protobuf_fields cut_protobuf_fields_in(const cut_protobuf_message *type, void *room) {
    cut_protobuf_fields fields = {.type = type, .places = room};
    fields.chosen = (int *)(fields.places + type->field_count);
    fields.counts = (uint8_t *)(fields.chosen + type->oneof_count);
    return fields;
}

/* Most types number their fields from 1 with no gaps. */
static inline const cut_protobuf_field *field_of(const cut_protobuf_message *type,
                                                 uint32_t number) {
    size_t end = number < type->field_count ? number : type->field_count;
    if (end > 0 && type->fields[end - 1].number == number) return &type->fields[end - 1];
    for (size_t start = 0; start < end;) {
        size_t middle = (start + end) / 2;
        if (type->fields[middle].number == number) return &type->fields[middle];
        type->fields[middle].number < number ? (start = middle + 1) : (end = middle);
    }
    return NULL;
}

static bool is_packed(const cut_protobuf_field *field, wire_type wire) {
    return wire == WITH_LENGTH && field->is_repeated && !field->message &&
           wire_types[field->kind] != WITH_LENGTH;
}

/* Other readers pass over such a field, and give its default in the place of its value. A type
 * that the schema lacks may be an enum as well as a message. */
static bool excuse_wire_type(const cut_protobuf_field *field, wire_type wire,
                             cut_protobuf_input *input) {
    if (is_packed(field, wire) ||
        (field->message && field->message->meaning == CUT_PROTOBUF_UNDEFINED))
        return true;
    cut_protobuf_fail(
        input,
        cut_arena_printf(input->arena, "the field %s was written as another type", field->name));
    return false;
}

static inline void choose_member(cut_protobuf_fields *fields, int oneof, size_t index) {
    int earlier = fields->chosen[oneof];
    if (earlier >= 0 && (size_t)earlier != index) fields->counts[earlier] = 0;
    fields->chosen[oneof] = (int)index;
}

bool cut_protobuf_find_fields(cut_protobuf_fields *fields, cut_bytes bytes,
                              cut_protobuf_input *input) {
    const cut_protobuf_message *type = fields->type;
    memset(fields->counts, 0, type->field_count);
    for (size_t i = 0; i < type->oneof_count; i++) fields->chosen[i] = -1;
    while (bytes.size > 0) {
        const char *start = bytes.bytes;
        uint32_t number = 0;
        wire_type wire = VARINT;
        cut_protobuf_value value = {0, {start, 0}};
        if (!take_tag(&bytes, &number, &wire) || !take_value(&bytes, number, wire, 0, &value)) {
            cut_protobuf_fail(input, cut_off);
            return false;
        }
        const cut_protobuf_field *field = field_of(type, number);
        if (!field) continue;
        if (wire != wire_types[field->kind] && !excuse_wire_type(field, wire, input)) return false;
        size_t index = (size_t)(field - type->fields);
        if (field->oneof >= 0) choose_member(fields, field->oneof, index);
        cut_protobuf_place *place = &fields->places[index];
        if (fields->counts[index] == 0) place->start = start;
        fields->counts[index] = fields->counts[index] == 0 ? 1 : 2;
        place->last = value;
        place->end = bytes.bytes;
    }
    return true;
}

cut_protobuf_items cut_protobuf_items_at(const cut_protobuf_fields *fields, size_t index) {
    const cut_protobuf_place *place = &fields->places[index];
    cut_protobuf_items items = {.field = &fields->type->fields[index]};
    if (fields->counts[index] > 0)
        items.rest = (cut_bytes){place->start, (size_t)(place->end - place->start)};
    return items;
}

bool cut_protobuf_next_item(cut_protobuf_items *items, cut_protobuf_value *out,
                            cut_protobuf_input *input) {
    const cut_protobuf_field *field = items->field;
    *out = (cut_protobuf_value){0, {"", 0}};
    while (items->packed.size == 0) {
        uint32_t number = 0;
        wire_type wire = VARINT;
        /* These bytes were checked when the fields were found, so this fails only at their end. */
        if (!take_tag(&items->rest, &number, &wire) ||
            !take_value(&items->rest, number, wire, 0, out))
            return false;
        if (number != field->number) continue;
        if (!is_packed(field, wire)) return true;
        items->packed = out->bytes;
    }
    if (take_value(&items->packed, field->number, wire_types[field->kind], 0, out)) return true;
    cut_protobuf_fail(input, cut_off);
    return false;
}

/* The pieces of a message, one after another, read as their merger. */
static cut_protobuf_value merge_pieces(cut_protobuf_items pieces, cut_protobuf_input *input) {
    input->merged_bytes += pieces.rest.size;
    if (input->merged_bytes > MOST_MERGED_BYTES) {
        cut_protobuf_fail(input, "over 64 MiB of its messages come in pieces, the limit");
        return (cut_protobuf_value){0, {"", 0}};
    }
    char *start = cut_arena_alloc(input->arena, pieces.rest.size);
    char *end = start;
    for (cut_protobuf_value piece; cut_protobuf_next_item(&pieces, &piece, input);)
        end = mempcpy(end, piece.bytes.bytes, piece.bytes.size);
    return (cut_protobuf_value){0, {start, (size_t)(end - start)}};
}

cut_protobuf_value cut_protobuf_value_at(const cut_protobuf_fields *fields, size_t index,
                                         cut_protobuf_input *input) {
    const cut_protobuf_field *field = &fields->type->fields[index];
    if (fields->counts[index] == 0) return field->default_value;
    if (fields->counts[index] == 1 || !field->message) return fields->places[index].last;
    return merge_pieces(cut_protobuf_items_at(fields, index), input);
}

bool cut_protobuf_split(const cut_protobuf_message *type, cut_bytes bytes,
                        cut_protobuf_value values[static 3], cut_protobuf_input *input) {
    cut_protobuf_place places[3];
    int chosen[3];
    uint8_t counts[3];
    CUT_ASSERT(type->field_count <= 3 && type->oneof_count <= 3);
    cut_protobuf_fields fields = {type, places, chosen, counts};
    if (!cut_protobuf_find_fields(&fields, bytes, input)) return false;
    for (size_t i = 0; i < type->field_count; i++)
        values[i] = cut_protobuf_value_at(&fields, i, input);
    return true;
}
