#include "ingest/kafka/message.h"

#include "graph/change.h"
#include "ingest/decode/avro_format.h"
#include "ingest/decode/json_format.h"
#include "ingest/decode/protobuf_format.h"
#include "ingest/decode/wire_formats.h"
#include "ingest/kafka/change_key.h"
#include "ingest/kafka/registry.h"

typedef enum { KEY_UNSTATED, KEY_TEXT, KEY_INT, KEY_JSON, KEY_FRAMED } key_encoding;

static const char value_advice[] = "; for plain JSON, add &format=json to the source";
/* A small number from Java's LongSerializer starts with zeros, and so looks framed. */
static const char key_advice[] =
    "; for a key that has no schema, add &key_format= with text, json or int to the source";

/* The last delete that was read from a partition. */
typedef struct {
    int64_t next_offset;
    cut_buffer key;
} partition_delete;

struct cut_message_decoder {
    const char *topic;
    cut_records *records;
    cut_decoder decoder;
    cut_registry *registry;
    const cut_wire_format *format; /* Of values. */
    cut_wire_reader *reader;       /* Of every value; NULL if each names its schema. */
    cut_schema_id last_id;
    cut_wire_reader *last_reader; /* For that; or NULL. */
    key_encoding key_format;
    bool reads_place, reads_headers, checks_key;
    cut_message_facts facts;
    CUT_LIST(partition_delete) deletes; /* By stream. */
};

/* Leaves *out as it is if the option is not given. A key may also be plain text or a number. */
static cut_status choose_format(const cut_uri *uri, const char *option, bool is_key,
                                const cut_wire_format **out, cut_error *err) {
    CUT_LIST(const char *) names = {0};
    while (cut_wire_formats[names.count]) CUT_PUSH(names, cut_wire_formats[names.count]->name);
    int formats = (int)names.count;
    if (is_key) CUT_PUSH(names, "text");
    if (is_key) CUT_PUSH(names, "int");
    CUT_PUSH(names, NULL);
    int chosen = formats;
    cut_status status = cut_uri_choose(uri, option, names.items, &chosen, err);
    if (status == CUT_OK && chosen < formats) *out = cut_wire_formats[chosen];
    free((void *)names.items);
    return status;
}

static cut_status choose_key_encoding(const cut_uri *uri, key_encoding *out, cut_error *err) {
    const char *given = cut_settings_find(&uri->options, "key_format");
    const cut_wire_format *format = NULL;
    cut_status status = choose_format(uri, "key_format", true, &format, err);
    *out = KEY_UNSTATED;
    if (given) *out = strcmp(given, "int") == 0 ? KEY_INT : KEY_TEXT;
    if (format) *out = format->add_schema ? KEY_FRAMED : KEY_JSON;
    return status;
}

static cut_status choose_matching(const cut_uri *uri, cut_field_matching *out, cut_error *err) {
    int chosen = -1;
    cut_status status =
        cut_uri_choose(uri, "match", (const char *const[]){"name", "number", NULL}, &chosen, err);
    if (chosen >= 0) *out = chosen == 0 ? CUT_MATCH_NAME : CUT_MATCH_NUMBER;
    return status;
}

static cut_status open_formats(cut_message_decoder *self, const cut_feed_setup *setup,
                               cut_error *err) {
    const char *schema = cut_settings_find(&setup->uri.options, "schema");
    cut_status status = cut_registry_open(&setup->connection, &self->registry, err);
    self->format = schema || self->registry ? &cut_avro_wire_format : &cut_json_wire_format;
    if (status == CUT_OK) status = choose_format(&setup->uri, "format", false, &self->format, err);
    if (status == CUT_OK) status = choose_key_encoding(&setup->uri, &self->key_format, err);
    if (status == CUT_OK) status = choose_matching(&setup->uri, &self->decoder.matching, err);
    if (status != CUT_OK) return status;
    bool needs_schema = self->format->add_schema != NULL;
    if (self->format == &cut_protobuf_wire_format && (schema || !self->registry))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "Protobuf takes its schemas from a registry, and not from a file; add "
                        "&registry=URL to the source");
    if (!self->registry && ((needs_schema && !schema) || self->key_format == KEY_FRAMED))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the format needs a schema; add &registry=URL or, for values in Avro, "
                        "&schema=FILE to the source");
    if (!needs_schema) self->reader = self->format->new_reader(NULL);
    if (!needs_schema || !schema) return CUT_OK;
    const char *path = cut_path_within(setup->plan->folder, schema, &self->decoder.arena);
    return cut_wire_reader_of_file(self->format, path, &self->reader, err);
}

/* A topic's schema tells its fields even before it has a message. */
static cut_status survey_schema(cut_message_decoder *self, cut_survey *survey, cut_error *err) {
    const cut_wire_reader *reader = self->reader;
    cut_status status = reader ? CUT_OK : cut_registry_newest(self->registry, &reader, err);
    if (reader && reader->format->add_schema)
        reader->format->survey(&self->decoder, reader, CUT_PART_ROW, (cut_bytes){0}, survey);
    return status;
}

cut_status cut_message_decoder_open(const cut_feed_setup *setup, cut_message_decoder **out,
                                    cut_error *err) {
    cut_message_decoder *self = *out = cut_alloc(1, sizeof *self);
    self->topic = setup->uri.path;
    self->records = setup->records;
    cut_decoder_init(&self->decoder, setup->records);
    self->decoder.message = &self->facts;
    CUT_EACH(field, setup->node->source.fields)
        self->reads_place |=
            field->origin >= CUT_FROM_TIMESTAMP && field->origin <= CUT_FROM_OFFSET;
    int check = 0;
    cut_status status = cut_uri_choose(&setup->uri, "key_check",
                                       (const char *const[]){"on", "off", NULL}, &check, err);
    self->checks_key = check == 0 && setup->node->source.debezium && !setup->options.survey;
    if (status == CUT_OK) status = open_formats(self, setup, err);
    self->reads_headers = self->registry || cut_node_may_have_placeholders(setup->node);
    return status == CUT_OK && setup->options.survey && self->format->add_schema
               ? survey_schema(self, setup->options.survey, err)
               : status;
}

void cut_message_decoder_free(cut_message_decoder *decoder) {
    if (!decoder) return;
    cut_registry_free(decoder->registry);
    cut_wire_reader_free(decoder->reader);
    cut_decoder_free(&decoder->decoder);
    CUT_EACH(last, decoder->deletes) cut_buffer_free(&last->key);
    free(decoder->deletes.items);
    free(decoder);
}

static bool is_framed(cut_bytes bytes) { return cut_frame_size(bytes) > 0; }
static cut_bytes unframed(cut_bytes bytes) {
    size_t size = cut_frame_size(bytes);
    return (cut_bytes){bytes.bytes + size, bytes.size - size};
}

/* Most values name the schema that the one before did. *out is NULL after a fault. */
static cut_status find_reader(cut_message_decoder *self, bool is_value, cut_bytes framed,
                              cut_wire_reader **out, cut_error *err) {
    *out = self->last_reader;
    if (*out && memcmp(framed.bytes, self->last_id.frame, CUT_NUMBER_FRAME_BYTES) == 0 &&
        !cut_schema_id_is_guid(&self->last_id))
        return CUT_OK;
    self->last_id = cut_schema_id_of(framed);
    const char *fault = NULL;
    cut_status status = cut_registry_find(self->registry, &self->last_id, out, &fault, err);
    self->last_reader = fault || status != CUT_OK ? NULL : *out;
    if (fault)
        cut_records_fault(self->records, "schema id %s: %s%s",
                          cut_schema_id_text_of(&self->last_id).text, fault,
                          is_value ? "" : key_advice);
    return status;
}

static cut_status decode_framed(cut_message_decoder *self, cut_record_part part, cut_bytes bytes,
                                cut_error *err) {
    bool is_value = part == CUT_PART_ROW;
    if (!is_framed(bytes)) {
        cut_records_fault(self->records,
                          "the %s does not start with the magic byte 0 and a schema id, as a "
                          "registry's serializer writes them, and no header has its id%s",
                          is_value ? "value" : "key", is_value ? value_advice : key_advice);
        return CUT_OK;
    }
    cut_wire_reader *reader = NULL;
    cut_status status = find_reader(self, is_value, bytes, &reader, err);
    if (!reader) return status;

    is_value ? cut_decode_value(&self->decoder, reader, unframed(bytes))
             : cut_decode_part(&self->decoder, part, reader, unframed(bytes));
    return CUT_OK;
}

static void put_scalar_key(cut_message_decoder *self, const cut_path *root, key_encoding format,
                           cut_bytes key) {
    bool is_sound =
        format == KEY_INT ? key.size == 4 || key.size == 8 : !memchr(key.bytes, 0, key.size);
    if (!is_sound || root->field_count == 0) {
        cut_records_fault(self->records,
                          "the key %s cannot be read; add &key_format= with text, json, avro, "
                          "protobuf or int to the source",
                          cut_quote(key).text);
        return;
    }
    uint64_t whole = format == KEY_INT && (int8_t)key.bytes[0] < 0 ? UINT64_MAX : 0;
    for (size_t i = 0; format == KEY_INT && i < key.size; i++)
        whole = whole << 8 | (uint8_t)key.bytes[i];
    for (size_t i = 0; i < root->field_count; i++) {
        format == KEY_INT ? cut_put_int(self->records, root->fields[i], (int64_t)whole)
                          : cut_put_text(self->records, root->fields[i], key);
    }
}

static cut_status decode_key(cut_message_decoder *self, cut_record_part part, cut_bytes key,
                             cut_error *err) {
    if (!key.bytes || !cut_decoder_reads(&self->decoder, part)) return CUT_OK;
    const cut_path *root = cut_decoder_root(&self->decoder, part);
    key_encoding format = self->key_format;
    if (format == KEY_UNSTATED) {
        format = self->registry && is_framed(key)                           ? KEY_FRAMED
                 : root->first_child && key.size > 0 && key.bytes[0] == '{' ? KEY_JSON
                                                                            : KEY_TEXT;
    }
    if (format == KEY_FRAMED) return decode_framed(self, part, key, err);
    format == KEY_JSON ? cut_decode_part(&self->decoder, part, &cut_json_reader,
                                         is_framed(key) ? unframed(key) : key)
                       : put_scalar_key(self, root, format, key);
    return CUT_OK;
}

static cut_status decode_value(cut_message_decoder *self, cut_bytes value, cut_error *err) {
    if (!self->reader) return decode_framed(self, CUT_PART_ROW, value, err);
    /* A format that needs no schema may still name one, as JSON Schema's serializer does. */
    bool has_frame = !self->format->add_schema && is_framed(value);
    cut_decode_value(&self->decoder, self->reader, has_frame ? unframed(value) : value);
    return CUT_OK;
}

static bool is_tombstone(cut_message_decoder *self, cut_bytes value) {
    return !value.bytes || (self->format->is_null && self->format->is_null(&self->decoder, value));
}

static bool has_fields(const cut_message_decoder *self, cut_bytes key) {
    return key.bytes && key.size > 0 && (key.bytes[0] == '{' || (self->registry && is_framed(key)));
}

/* Notes the fields of a key that has some. One that cannot be read tells nothing, and is no fault.
 */
static cut_status survey_key(cut_message_decoder *self, cut_bytes key, cut_survey *out,
                             cut_error *err) {
    cut_wire_reader *reader = is_framed(key) ? NULL : &cut_json_reader;
    const char *fault = NULL;
    cut_status status = CUT_OK;
    if (!reader) {
        cut_schema_id id = cut_schema_id_of(key);
        status = cut_registry_find(self->registry, &id, &reader, &fault, err);
        key = unframed(key);
    }
    if (reader) reader->format->survey(&self->decoder, reader, CUT_PART_KEY, key, out);
    return status;
}

static cut_status survey_message(cut_message_decoder *self, cut_raw_record raw, cut_error *err) {
    cut_survey *survey = self->records->options->survey;
    survey->has_tombstones |= is_tombstone(self, raw.value);
    if (!has_fields(self, raw.key)) return CUT_OK;
    if (!survey->keys) survey->keys = CUT_ZEROED(survey->arena, cut_survey, 1);
    survey->keys->arena = survey->arena;
    return survey_key(self, raw.key, survey->keys, err);
}

/* All of a topic's keys have the same fields, so the first one will do. */
static cut_status check_key(cut_message_decoder *self, cut_bytes key, cut_error *err) {
    cut_survey fields = {.arena = &self->records->rows.strings};
    cut_status status = survey_key(self, key, &fields, err);
    self->checks_key = false;
    if (status == CUT_OK) cut_check_change_key(self->records, &fields);
    return status;
}

static void put_timestamp(cut_records *records, size_t field, const cut_message *message) {
    int64_t time_ms = message->raw.timestamp_ms;
    if (time_ms != -1) cut_put_time(records, field, time_ms, (cut_time_scale){1000, false});
}

static void put_place(cut_records *records, const cut_message *message) {
    for (size_t i = 0; i < records->field_count; i++) {
        cut_field_origin origin = records->fields[i].origin;
        if (origin == CUT_FROM_TIMESTAMP) put_timestamp(records, i, message);
        if (origin == CUT_FROM_PARTITION) cut_put_int(records, i, message->partition);
        if (origin == CUT_FROM_OFFSET) cut_put_int(records, i, message->offset);
    }
}

/* Puts the frame of a header before the data, where it otherwise is. A message that is quarantined
 * then keeps it, and can be retried. */
static void take_frame(cut_records *records, const rd_kafka_headers_t *headers, const char *name,
                       cut_bytes *data) {
    const void *bytes = NULL;
    size_t size = 0;
    if (!data->bytes || rd_kafka_header_get_last(headers, name, &bytes, &size) || !bytes) return;
    if (!is_framed((cut_bytes){bytes, size})) {
        cut_records_fault(records, "the header %s holds no schema id", name);
        return;
    }
    char *whole = cut_arena_alloc(&records->rows.strings, size + data->size);
    memcpy(mempcpy(whole, bytes, size), data->bytes, data->size);
    *data = (cut_bytes){whole, size + data->size};
}

static void read_headers(cut_message_decoder *self, const rd_kafka_message_t *message,
                         cut_raw_record *raw) {
    rd_kafka_headers_t *headers = NULL;
    if (rd_kafka_message_headers(message, &headers)) return;
    if (!self->reader) take_frame(self->records, headers, "__value_schema_id", &raw->value);
    if (self->registry && (self->key_format == KEY_UNSTATED || self->key_format == KEY_FRAMED))
        take_frame(self->records, headers, "__key_schema_id", &raw->key);
    if (!cut_node_may_have_placeholders(self->records->node)) return;
    cut_message_facts *facts = &self->facts;
    const void *value = NULL;
    size_t size = 0;
    facts->has_new_key = !rd_kafka_header_get_last(headers, "__debezium.newkey", &value, &size);
    if (!rd_kafka_header_get_last(headers, "__debezium.oldkey", &value, &size))
        facts->old_key = (cut_bytes){value, size};
}

static void remember_delete(cut_message_decoder *self, const cut_message *message) {
    while (self->deletes.count <= message->stream)
        CUT_PUSH(self->deletes, (partition_delete){.next_offset = -1});
    partition_delete *last = &self->deletes.items[message->stream];
    last->next_offset = message->offset + 1;
    last->key.size = 0;
    if (message->raw.key.bytes)
        cut_buffer_add(&last->key, message->raw.key.bytes, message->raw.key.size);
}

/* Readers would pass over such a tombstone, so it need not be stored, nor its key be understood. */
static bool follows_own_delete(const cut_message_decoder *self, const cut_message *message) {
    if (message->stream >= self->deletes.count || !message->raw.key.bytes) return false;
    const partition_delete *last = &self->deletes.items[message->stream];
    return last->next_offset == message->offset &&
           cut_bytes_equal(cut_bytes_of(&last->key), message->raw.key);
}

/* A message with no value deletes the row that its key names, as of its own timestamp. */
static cut_status decode_tombstone(cut_message_decoder *self, const cut_message *message,
                                   cut_bytes key, cut_error *err) {
    cut_records *records = self->records;
    if (records->node->source.debezium) {
        records->is_dropped = follows_own_delete(self, message);
        if (records->is_dropped) return CUT_OK;
        cut_decode_tombstone(&self->decoder);
        return decode_key(self, CUT_PART_TOMBSTONE_KEY, key, err);
    }
    if (!cut_node_replaces(records->node)) {
        cut_records_fault(records, "the message has no value; for such tombstones to delete rows, "
                                   "give the node a primary_key and a version_key");
        return CUT_OK;
    }
    cut_records_add_change(records, CUT_CHANGE_DELETES);
    int clock = cut_records_field_of(records, cut_node_clock(records->node));
    if (clock >= 0) put_timestamp(records, (size_t)clock, message);
    return decode_key(self, CUT_PART_TOMBSTONE_KEY, key, err);
}

cut_status cut_message_decode(cut_message_decoder *decoder, const cut_message *message,
                              cut_error *err) {
    cut_records *records = decoder->records;
    cut_raw_record raw = message->raw;
    decoder->facts =
        (cut_message_facts){.timestamp_ms = raw.timestamp_ms, .has_key = raw.key.bytes != NULL};
    if (decoder->reads_headers && message->whole) read_headers(decoder, message->whole, &raw);
    if (decoder->reads_place) put_place(records, message);
    cut_status status = records->options->survey ? survey_message(decoder, raw, err)
                                                 : decode_key(decoder, CUT_PART_KEY, raw.key, err);
    if (status == CUT_OK && decoder->checks_key && has_fields(decoder, raw.key))
        status = check_key(decoder, raw.key, err);
    if (raw.value.size > CUT_LARGEST_RECORD_BYTES) {
        cut_records_fault(records, "the message is over %d MiB, the limit",
                          CUT_LARGEST_RECORD_BYTES >> 20);
    } else if (status == CUT_OK && !records->is_dropped) {
        status = is_tombstone(decoder, raw.value) ? decode_tombstone(decoder, message, raw.key, err)
                                                  : decode_value(decoder, raw.value, err);
    }
    if (records->node->source.debezium && cut_records_change(records) & CUT_CHANGE_DELETES)
        remember_delete(decoder, message);
    cut_records_end(records, message->stream, message->offset, raw);
    if (status != CUT_OK)
        cut_error_prefix(err, "%s[%ld]@%ld", decoder->topic, (long)message->partition,
                         (long)message->offset);
    return status;
}
