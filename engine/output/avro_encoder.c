#include "engine/output/avro_encoder.h"

#include "base/list.h"
#include "base/map.h"

#include <avro.h>
#include <endian.h>
#include <errno.h>

struct cut_avro_slot {
    cut_type type;
    avro_value_t value; /* A union of null and that type. */
};

/* These two are from Avro's specification. */
#define MARKER_FIELD                                                                               \
    "{\"name\":\"sync\",\"type\":{\"type\":\"fixed\",\"name\":\"Sync\",\"size\":16}}"
static const char header_schema[] =
    "{\"type\":\"record\",\"name\":\"Header\",\"fields\":["
    "{\"name\":\"magic\",\"type\":{\"type\":\"fixed\",\"name\":\"Magic\",\"size\":4}},"
    "{\"name\":\"meta\",\"type\":{\"type\":\"map\",\"values\":\"bytes\"}}," MARKER_FIELD "]}";
static const char block_schema[] = "{\"type\":\"record\",\"name\":\"Block\",\"fields\":["
                                   "{\"name\":\"count\",\"type\":\"long\"},"
                                   "{\"name\":\"data\",\"type\":\"bytes\"}," MARKER_FIELD "]}";
static const char marker[16] = "\x9c\x41\xe7\x05\x6b\xd2\x38\xfa\x17\x8e\xc3\x5d\xb0\x29\x74\xaf";

/* Each schema and value here is sound, so only memory can be lacking. */
static void must(int code) {
    if (code != 0) cut_out_of_memory();
}

static avro_value_t new_value(const char *schema_text) {
    avro_schema_t schema = NULL;
    must(avro_schema_from_json_length(schema_text, strlen(schema_text), &schema));
    avro_value_iface_t *class = avro_generic_class_from_schema(schema);
    avro_value_t value = {0};
    must(class ? avro_generic_value_new(class, &value) : ENOMEM);
    avro_value_iface_decref(class);
    avro_schema_decref(schema);
    return value;
}

/* avro-c's strings and its maps' keys end at a NUL, which ours may hold. So it is given bytes, and
 * an array of entries, which are written just as strings and maps are. */
static void describe(cut_type type, cut_buffer *out) {
    if (cut_type_is_map(type)) {
        cut_buffer_add_text(out, "{\"type\":\"array\",\"items\":{\"type\":\"record\",\"name\":"
                                 "\"Entry\",\"fields\":[{\"name\":\"key\",\"type\":\"bytes\"},"
                                 "{\"name\":\"value\",\"type\":[\"null\",");
        describe(cut_type_item_of(type), out);
        cut_buffer_add_text(out, "]}]}}");
    } else if (cut_type_is_list(type)) {
        cut_buffer_add_text(out, "{\"type\":\"array\",\"items\":");
        describe(cut_type_item_of(type), out);
        cut_buffer_add_byte(out, '}');
    } else {
        bool is_bytes = type == CUT_STRING || cut_type_is_decimal(type);
        cut_buffer_add_text(out, is_bytes            ? "\"bytes\""
                                 : type == CUT_BOOL  ? "\"boolean\""
                                 : type == CUT_FLOAT ? "\"double\""
                                                     : "\"long\"");
    }
}

static avro_value_t *value_for(cut_avro_encoder *encoder, cut_type type) {
    CUT_EACH(slot, encoder->slots) {
        if (slot->type == type) return &slot->value;
    }
    cut_buffer schema = {0};
    cut_buffer_add_text(&schema, "[\"null\",");
    describe(type, &schema);
    cut_buffer_add_byte(&schema, ']');
    CUT_PUSH(encoder->slots, (cut_avro_slot){type, new_value(cut_buffer_text(&schema))});
    cut_buffer_free(&schema);
    return &encoder->slots.items[encoder->slots.count - 1].value;
}

static avro_value_t field_of(avro_value_t *record, size_t index) {
    avro_value_t field = {0};
    must(avro_value_get_by_index(record, index, &field, NULL));
    return field;
}

static void set_bytes(avro_value_t into, cut_bytes bytes) {
    must(avro_value_set_bytes(&into, (void *)bytes.bytes, bytes.size));
}

static void set_fixed(avro_value_t into, const char *bytes, size_t size) {
    must(avro_value_set_fixed(&into, (void *)bytes, size));
}

static void set_value(avro_value_t into, cut_type type, cut_cell value);

static void set_nullable(avro_value_t into, cut_type type, bool is_null, cut_cell value) {
    avro_value_t branch = {0};
    must(avro_value_set_branch(&into, !is_null, &branch));
    if (!is_null) set_value(branch, type, value);
}

static avro_value_t append_to(avro_value_t *array) {
    avro_value_t item = {0};
    must(avro_value_append(array, &item, NULL));
    return item;
}

/* Avro's keys are always strings. */
static void set_map(avro_value_t into, cut_type type, const cut_string *map) {
    must(avro_value_reset(&into));
    cut_map_entry entry;
    for (size_t offset = 0; cut_map_next(map, type, &offset, &entry);) {
        char room[CUT_VALUE_TEXT_BYTES];
        avro_value_t item = append_to(&into);
        set_bytes(field_of(&item, 0), cut_value_text(cut_type_key_of(type), entry.key, room));
        set_nullable(field_of(&item, 1), cut_type_item_of(type), entry.is_null, entry.value);
    }
}

static void set_list(avro_value_t into, cut_type item_type, const cut_string *list) {
    must(avro_value_reset(&into));
    cut_cell item;
    for (size_t offset = 0; cut_list_next(list, item_type, &offset, &item);)
        set_value(append_to(&into), item_type, item);
}

static void set_value(avro_value_t into, cut_type type, cut_cell value) {
    if (cut_type_is_map(type)) {
        set_map(into, type, value.string);
    } else if (cut_type_is_list(type)) {
        set_list(into, cut_type_item_of(type), value.string);
    } else if (cut_type_is_decimal(type)) {
        uint64_t big_endian = htobe64((uint64_t)value.integer);
        set_bytes(into, (cut_bytes){(const char *)&big_endian, sizeof big_endian});
    } else if (type == CUT_STRING) {
        set_bytes(into, cut_bytes_of_string(value.string));
    } else {
        must(type == CUT_FLOAT  ? avro_value_set_double(&into, value.real)
             : type == CUT_BOOL ? avro_value_set_boolean(&into, value.integer != 0)
                                : avro_value_set_long(&into, value.integer));
    }
}

static void write_value(cut_avro_encoder *encoder, avro_value_t *value, cut_buffer *out) {
    if (!encoder->writer) encoder->writer = avro_writer_memory(NULL, 0);
    size_t size = 0;
    must(encoder->writer ? avro_value_sizeof(value, &size) : ENOMEM);
    avro_writer_memory_set_dest(encoder->writer, cut_buffer_room(out, size), (int64_t)size);
    CUT_ASSERT(avro_value_write(encoder->writer, value) == 0);
    out->size += (size_t)avro_writer_tell(encoder->writer);
}

/* A record is written as its fields are, one after another. */
void cut_avro_encode_record(cut_avro_encoder *encoder, const cut_headings *headings,
                            const cut_batch *rows, size_t row, cut_buffer *out) {
    for (const cut_column *column = rows->columns; column < rows->columns + headings->count;
         column++) {
        avro_value_t *value = value_for(encoder, column->type);
        bool is_null = cut_is_null(column, row);
        set_nullable(*value, column->type, is_null, is_null ? (cut_cell){0} : column->cells[row]);
        write_value(encoder, value, out);
    }
}

static void add_metadata(avro_value_t map, const char *key, const char *text) {
    avro_value_t item = {0};
    must(avro_value_add(&map, key, &item, NULL, NULL));
    set_bytes(item, cut_bytes_of_text(text));
}

void cut_avro_encode_header(cut_avro_encoder *encoder, const char *schema, const char *codec,
                            cut_buffer *out) {
    avro_value_t header = new_value(header_schema);
    set_fixed(field_of(&header, 0), "Obj\1", 4);
    add_metadata(field_of(&header, 1), "avro.schema", schema);
    add_metadata(field_of(&header, 1), "avro.codec", codec);
    set_fixed(field_of(&header, 2), marker, sizeof marker);
    write_value(encoder, &header, out);
    avro_value_decref(&header);
}

void cut_avro_encode_block(cut_avro_encoder *encoder, size_t records, cut_bytes packed,
                           cut_buffer *out) {
    avro_value_t block = new_value(block_schema);
    set_value(field_of(&block, 0), CUT_INT, (cut_cell){.integer = (int64_t)records});
    set_bytes(field_of(&block, 1), packed);
    set_fixed(field_of(&block, 2), marker, sizeof marker);
    write_value(encoder, &block, out);
    avro_value_decref(&block);
}

void cut_avro_encoder_free(cut_avro_encoder *encoder) {
    CUT_EACH(slot, encoder->slots) avro_value_decref(&slot->value);
    free(encoder->slots.items);
    if (encoder->writer) avro_writer_free(encoder->writer);
    *encoder = (cut_avro_encoder){0};
}
