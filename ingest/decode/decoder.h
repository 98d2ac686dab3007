/* ingest/decode/decoder.h: decodes a value or a key, in any wire format, into the current record.
 * It looks inside a Debezium envelope where the node has one. */
#ifndef CUT_INGEST_DECODE_DECODER_H
#define CUT_INGEST_DECODE_DECODER_H

#include "ingest/decode/json_template.h"
#include "ingest/decode/path.h"
#include "ingest/decode/protobuf_evolution.h"

typedef enum {
    CUT_PART_ROW,         /* The value; in an envelope, the row after the change. */
    CUT_PART_DELETED_ROW, /* The row before it. */
    CUT_PART_FLAT_ROW,    /* These two are for a change event that was flattened. */
    CUT_PART_FLAT_DELETED_ROW,
    CUT_PART_ENVELOPE,
    CUT_PART_KEY,
    CUT_PART_TOMBSTONE_KEY, /* A key, read as the primary key. */
    CUT_PARTS,
} cut_record_part;

/* What one pass over each part of a record reads. */
typedef struct {
    size_t field; /* The only one that it reads, unless it is the first pass. */
    cut_path parts[CUT_PARTS];
    cut_json_member *json_roots[CUT_PARTS];
} cut_decoder_pass;

/* What a Kafka message tells of a change, beside its key and its value. */
typedef struct {
    int64_t timestamp_ms; /* Or -1. */
    cut_bytes old_key;    /* Debezium's headers for a change of primary key. */
    bool has_key, has_new_key;
} cut_message_facts;

typedef struct {
    bool is_last_change, has_lsn;
    int64_t lsn;
    cut_buffer key;
} cut_last_delete;

/* The first pass reads every field at its first path. There is one more for each other path, which
 * is made only for a record whose field is still NULL. */
typedef struct {
    cut_records *records;
    cut_decoder_pass *passes;
    size_t pass_count;
    cut_json_decoder *json;
    cut_json_template json_template;
    size_t template_misses;
    cut_column *plain_columns; /* One row, for a record that fits it. */
    cut_connect_schemas connect_schemas;
    const cut_message_facts *message; /* Of the record at hand; NULL in a file. */
    cut_last_delete last_delete;
    cut_field_matching matching;
    cut_arena arena;
} cut_decoder;

typedef struct cut_wire_format cut_wire_format;

/* Decodes the records of one schema. It is the first member of its format's own struct. */
typedef struct {
    const cut_wire_format *format;
} cut_wire_reader;

/* A way to encode one record. Each is a file of this folder, and a row in wire_formats.c. */
struct cut_wire_format {
    const char *name;          /* As in ?format= on a topic. */
    const char *registry_type; /* As a schema registry calls it. */
    /* newest is NULL, or the reader of the subject's latest schema, which may be of any format. */
    cut_wire_reader *(*new_reader)(const cut_wire_reader *newest);
    /* Adds each schema that the reader's refers to, with its name, and then that one, with NULL.
     * The function is NULL if records need no schema. */
    cut_status (*add_schema)(cut_wire_reader *reader, const char *name, cut_bytes text,
                             cut_error *err);
    /* Runs the decoder's passes. False, with a fault in the record, if the bytes are not sound. It
     * sets *layout if the schema says which fields the record has, and else notes them itself. */
    bool (*decode)(cut_decoder *decoder, cut_wire_reader *reader, cut_record_part part,
                   cut_bytes bytes, cut_record_layout **layout);
    /* Notes a record's fields, or with no bytes its schema's. Returns NULL, or what is wrong. */
    const char *(*survey)(cut_decoder *decoder, const cut_wire_reader *reader, cut_record_part part,
                          cut_bytes bytes, cut_survey *survey);
    /* Whether a value that is there stands for none. NULL if none does. */
    bool (*is_null)(cut_decoder *decoder, cut_bytes bytes);
    void (*free_reader)(cut_wire_reader *reader);
};

void cut_decoder_init(cut_decoder *decoder, cut_records *records);
void cut_decoder_free(cut_decoder *decoder);
static inline const cut_path *cut_decoder_root(const cut_decoder *decoder, cut_record_part part) {
    return &decoder->passes[0].parts[part];
}
static inline bool cut_decoder_reads(const cut_decoder *decoder, cut_record_part part) {
    const cut_path *root = cut_decoder_root(decoder, part);
    return root->first_child || root->field_count > 0;
}

/* Whether a later pass has anything to add to the record. */
bool cut_decoder_needs_pass(const cut_decoder *decoder, const cut_decoder_pass *pass,
                            cut_record_part part);

void cut_decode_part(cut_decoder *decoder, cut_record_part part, cut_wire_reader *reader,
                     cut_bytes bytes);
void cut_decode_value(cut_decoder *decoder, cut_wire_reader *reader, cut_bytes bytes);

/* From changes.c. The first is cut_decode_value for a node with an envelope, and the second marks
 * such a node's record as a message with no value, whose key is yet to be decoded. */
void cut_decode_change(cut_decoder *decoder, cut_wire_reader *reader, cut_bytes bytes);
void cut_decode_tombstone(cut_decoder *decoder);
/* For a node with no envelope, after a row that has "__deleted". */
void cut_heed_deleted_mark(cut_decoder *decoder);

#endif
