/* ingest/decode/changes.c: decodes one of Debezium's change events, in its envelope or flattened.
 */
#include "base/key_text.h"
#include "graph/change.h"
#include "graph/placeholder.h"
#include "ingest/decode/decoder.h"
#include "ingest/decode/json_format.h"

#define FLATTENING "the transform that flattens Debezium's events"

static bool get_slot(const cut_records *records, cut_slot slot, cut_cell *out) {
    return cut_records_get(records, records->field_count + slot, out);
}

static bool has_slot(const cut_records *records, cut_slot slot) {
    return get_slot(records, slot, &(cut_cell){0});
}

static bool has_deleted_mark(const cut_records *records) {
    cut_cell mark;
    return get_slot(records, CUT_SLOT_DELETED, &mark) &&
           cut_bytes_equal(cut_bytes_of_string(mark.string), cut_bytes_of_text("true"));
}

static bool put_time(cut_records *records, int64_t time_ms, int64_t extra_us) {
    int64_t time_us = 0;
    if (cut_scale_time(time_ms, 1000, &time_us)) {
        cut_records_add_change(records, cut_change_at(time_us + extra_us));
    } else {
        cut_records_fault(records, "the event's ts_ms, %ld, is not a time of the years 1 to 9999",
                          (long)time_ms);
    }
    return true;
}

static bool put_time_in(cut_records *records, cut_slot slot) {
    cut_cell time_ms;
    cut_cell time_us;
    if (!get_slot(records, slot, &time_ms)) return false;
    bool is_finer = slot == CUT_SLOT_SENT_MS && get_slot(records, CUT_SLOT_SENT_US, &time_us) &&
                    time_us.integer >= 0 && time_us.integer / 1000 == time_ms.integer;
    return put_time(records, time_ms.integer, is_finer ? time_us.integer % 1000 : 0);
}

static bool put_message_time(const cut_decoder *decoder) {
    const cut_message_facts *message = decoder->message;
    return message && message->timestamp_ms != -1 &&
           put_time(decoder->records, message->timestamp_ms, 0);
}

/* The text of the record's primary key as it stands; NULL if it lacks a part, or one is computed.
 */
static const cut_string *key_text(cut_records *records) {
    const cut_column_ids *ids = &records->node->primary_key.parts;
    cut_arena *arena = &records->rows.strings;
    cut_batch parts = {1, ids->count, CUT_ARRAY(arena, cut_column, ids->count)};
    cut_cell value = {0};
    for (size_t i = 0; i < ids->count; i++) {
        int field = cut_records_field_of(records, ids->items[i]);
        if (field < 0 || !cut_records_get(records, (size_t)field, &value)) return NULL;
        parts.columns[i] =
            cut_column_repeat(arena, ids->items[i], records->fields[field].type, value, 1);
    }
    bool is_text = ids->count == 1 && parts.columns->type == CUT_STRING;
    return is_text ? value.string : cut_key_text_join(&parts, CUT_NO_COLUMN, arena).cells->string;
}

static const cut_string *read_old_key_header(cut_decoder *decoder) {
    cut_records *records = decoder->records;
    cut_record_copy saved = cut_records_set_aside(records);
    cut_decode_part(decoder, CUT_PART_TOMBSTONE_KEY, &cut_json_reader, decoder->message->old_key);
    const cut_string *key = records->fault ? NULL : key_text(records);
    cut_records_take_back(records, saved);
    return key;
}

/* A change of key is a delete and then a create, with one place in the database's log. Where they
 * do not tell that place, only a file shows that they are neighbours. */
static bool follows_own_delete(const cut_decoder *decoder) {
    const cut_last_delete *last = &decoder->last_delete;
    cut_cell lsn;
    bool has_lsn = get_slot(decoder->records, CUT_SLOT_LSN, &lsn);
    return last->is_last_change && has_lsn == last->has_lsn &&
           (has_lsn ? lsn.integer == last->lsn : !decoder->message);
}

static bool find_old_key(cut_decoder *decoder, bool creates, cut_bytes *out) {
    const cut_string *named =
        decoder->message && decoder->message->old_key.bytes ? read_old_key_header(decoder) : NULL;
    *out = named ? cut_bytes_of_string(named) : cut_bytes_of(&decoder->last_delete.key);
    return named || (creates && follows_own_delete(decoder));
}

static bool holds_placeholder(const cut_records *records, size_t field) {
    cut_cell value;
    return records->fields[field].type == CUT_STRING && cut_records_get(records, field, &value) &&
           cut_is_placeholder(value);
}

static void point_to_old_key(cut_records *records, size_t field, cut_bytes old_key) {
    /* Rows are found by their edge's key, which is listed when they are stored. */
    if (cut_ids_hold(&records->node->key_inputs, records->fields[field].id))
        cut_records_fault(records,
                          "column %s: Debezium left it out of a change of primary key, and the "
                          "edge's key is computed from it; give the table REPLICA IDENTITY FULL",
                          records->fields[field].name);
    cut_records_set(records, field, cut_placeholder_with_old_key(old_key, &records->rows.strings));
}

static void note_placeholders(cut_decoder *decoder, bool creates) {
    cut_records *records = decoder->records;
    size_t field = 0;
    while (field < records->field_count && !holds_placeholder(records, field)) field++;
    if (field == records->field_count || records->is_dropped) return;
    cut_records_add_change(records, CUT_CHANGE_HAS_PLACEHOLDER);
    cut_bytes old_key;
    if (!find_old_key(decoder, creates, &old_key)) return;
    cut_records_add_change(records, CUT_CHANGE_MOVES);
    for (; field < records->field_count; field++) {
        if (holds_placeholder(records, field)) point_to_old_key(records, field, old_key);
    }
}

static void mark_delete(const cut_decoder *decoder) {
    bool moves = decoder->message && decoder->message->has_new_key;
    cut_records_add_change(decoder->records, CUT_CHANGE_DELETES | (moves ? CUT_CHANGE_MOVES : 0));
}

static void decode_delete(cut_decoder *decoder, cut_record_part part, cut_wire_reader *reader,
                          cut_bytes bytes) {
    cut_records *records = decoder->records;
    cut_decode_part(decoder, part, reader, bytes);
    mark_delete(decoder);
    const cut_string *key =
        cut_node_may_have_placeholders(records->node) ? key_text(records) : NULL;
    cut_last_delete *last = &decoder->last_delete;
    cut_cell lsn;
    last->is_last_change = key != NULL;
    last->has_lsn = get_slot(records, CUT_SLOT_LSN, &lsn);
    last->lsn = lsn.integer;
    last->key.size = 0;
    if (key) cut_buffer_add(&last->key, key->bytes, key->size);
}

static void decode_row(cut_decoder *decoder, cut_record_part part, bool creates,
                       cut_wire_reader *reader, cut_bytes bytes) {
    cut_decode_part(decoder, part, reader, bytes);
    note_placeholders(decoder, creates);
    decoder->last_delete.is_last_change = false;
}

static void decode_envelope(cut_decoder *decoder, cut_bytes operation, cut_wire_reader *reader,
                            cut_bytes bytes) {
    cut_records *records = decoder->records;
    bool has_time =
        put_time_in(records, CUT_SLOT_SENT_MS) || put_time_in(records, CUT_SLOT_SOURCE_MS);
    switch (operation.size == 1 ? operation.bytes[0] : '?') {
    case 'c': decode_row(decoder, CUT_PART_ROW, true, reader, bytes); break;
    case 'r':
    case 'u': decode_row(decoder, CUT_PART_ROW, false, reader, bytes); break;
    case 'd': decode_delete(decoder, CUT_PART_DELETED_ROW, reader, bytes); break;
    case 'm': records->is_dropped = true; break; /* A message, which changes no row. */
    case 't':
        if (!has_time) cut_records_fault(records, "the truncate event has no ts_ms");
        records->is_dropped = records->truncates_table = !records->fault;
        break;
    default:
        cut_records_fault(records,
                          "the Debezium operation %s is not known, so the rows that it changed are "
                          "as before",
                          cut_quote(operation).text);
    }
}

static void decode_flattened(cut_decoder *decoder, cut_wire_reader *reader, cut_bytes bytes) {
    cut_records *records = decoder->records;
    bool deletes = has_deleted_mark(records);
    bool has_time = put_time_in(records, CUT_SLOT_FLAT_SENT_MS) || put_message_time(decoder) ||
                    put_time_in(records, CUT_SLOT_FLAT_SOURCE_MS);
    if (!has_time && (deletes || records->node->has_default_version))
        cut_records_fault(records,
                          "the record has no \"op\" and \"ts_ms\", so it is not a Debezium "
                          "envelope, and no \"__ts_ms\" to date it; if it comes from " FLATTENING
                          ", give that add.fields=ts_ms");
    /* Any JSON could pass for a flattened row, but Debezium's have a key or its own fields. */
    if (decoder->message && !decoder->message->has_key && !has_slot(records, CUT_SLOT_DELETED) &&
        !has_slot(records, CUT_SLOT_FLAT_SENT_MS) && !has_slot(records, CUT_SLOT_FLAT_SOURCE_MS))
        cut_records_fault(
            records, "the message has no key, no \"op\" and no \"__ts_ms\", so it is not one of "
                     "Debezium's; if it comes from " FLATTENING ", give that add.fields=ts_ms");
    deletes ? decode_delete(decoder, CUT_PART_FLAT_DELETED_ROW, reader, bytes)
            : decode_row(decoder, CUT_PART_FLAT_ROW, true, reader, bytes);
}

/* A flattened row may have a column called op, but hardly an envelope's times beside it. */
static bool is_envelope(const cut_decoder *decoder) {
    const cut_records *records = decoder->records;
    const cut_path *row = cut_decoder_root(decoder, CUT_PART_FLAT_ROW);
    return has_slot(records, CUT_SLOT_OPERATION) &&
           (has_slot(records, CUT_SLOT_SOURCE_MS) || !cut_path_child(row, "op", strlen("op")));
}

void cut_decode_change(cut_decoder *decoder, cut_wire_reader *reader, cut_bytes bytes) {
    cut_records *records = decoder->records;
    const char *fault = records->fault;
    cut_decode_part(decoder, CUT_PART_ENVELOPE, reader, bytes);
    cut_cell operation;
    if (is_envelope(decoder) && get_slot(records, CUT_SLOT_OPERATION, &operation)) {
        decode_envelope(decoder, cut_bytes_of_string(operation.string), reader, bytes);
    } else {
        records->fault = fault; /* What was read as the envelope's were the row's own columns. */
        decode_flattened(decoder, reader, bytes);
    }
}

void cut_decode_tombstone(cut_decoder *decoder) {
    cut_records *records = decoder->records;
    mark_delete(decoder);
    cut_records_add_change(records, CUT_CHANGE_IS_TOMBSTONE);
    put_message_time(decoder);
}

void cut_heed_deleted_mark(cut_decoder *decoder) {
    cut_records *records = decoder->records;
    const cut_node *node = records->node;
    if (!has_deleted_mark(records)) return;
    int clock = cut_records_field_of(records, cut_node_clock(node));
    bool has_time = clock >= 0 && decoder->message && decoder->message->timestamp_ms != -1;
    if (!cut_node_replaces(node) || (cut_node_clock(node) != CUT_NO_COLUMN && !has_time)) {
        cut_records_fault(records, "the record has \"__deleted\", as from " FLATTENING
                                   "; give the node `envelope: debezium` and a primary_key");
        return;
    }
    cut_records_add_change(records, CUT_CHANGE_DELETES);
    if (has_time)
        cut_put_time(records, (size_t)clock, decoder->message->timestamp_ms,
                     (cut_time_scale){1000, false});
}
