/* ingest/decode/records.h: a batch of records as it is decoded. A decoder begins a record, puts the
 * values that it finds (convert.h), and ends it; the record is then kept, dropped or rejected. */
#ifndef CUT_INGEST_DECODE_RECORDS_H
#define CUT_INGEST_DECODE_RECORDS_H

#include "base/builder.h"
#include "base/log_place.h"
#include "base/string_pool.h"
#include "base/timestamp.h"
#include "ingest/decode/item_rows.h"
#include "ingest/decode/source_fields.h"
#include "ingest/decode/text_options.h"
#include "ingest/source_options.h"

enum { CUT_LARGEST_RECORD_BYTES = 16 << 20 };

/* A record as it arrived. */
typedef struct {
    cut_bytes value, key;
    int64_t timestamp_ms; /* Of a Kafka message. */
} cut_raw_record;

typedef struct {
    size_t stream;
    int64_t time_us;
} cut_dropped_time;

/* What is read of a record to learn what it does, in columns after the node's fields. A node with
 * no envelope has only the first. */
typedef enum {
    CUT_SLOT_DELETED,
    CUT_SLOT_OPERATION,
    CUT_SLOT_SENT_MS,
    CUT_SLOT_SENT_US,
    CUT_SLOT_SOURCE_MS,
    CUT_SLOT_LSN,
    CUT_SLOT_FLAT_SENT_MS,
    CUT_SLOT_FLAT_SOURCE_MS,
    CUT_SLOTS,
} cut_slot;

typedef struct cut_items cut_items;

typedef struct {
    const cut_node *node;
    const cut_source_options *options;
    bool quarantines;
    cut_text_options text;
    cut_zone *zone;

    /* The node's fields, then its slots. rows has a column for each, and then STREAM, POSITION and
     * CHANGE. The record being decoded is the row after its last. */
    cut_field *fields;
    size_t field_count, fields_and_slots;
    /* For each field: the caller puts a value where the decoder leaves it NULL, as from the name of
     * a file's folder, so the records need not have it. */
    bool *is_given;
    bool *is_key; /* For each field: it is part of a primary key, or of an end of an edge. */
    cut_builder rows;
    cut_string_pool string_pool; /* Of those rows' strings. */
    cut_raw_record *raw;
    cut_item_rows *items; /* Of a node with `unnest`; else NULL. */
    /* Made at the first record by items.c, which rests on the decoders that rest on this. */
    cut_items *item_decoder;
    void (*free_item_decoder)(cut_items *decoder);

    int slice_field; /* The field that decides a slice, or -1. */
    int date_field;  /* The date key, or -1. */
    /* A table's schema gives the fields, so source_fields learns nothing. */
    bool has_typed_columns;
    const char *fault;
    bool is_outside;      /* Of the slice. */
    bool is_dropped;      /* Nothing more of this record is needed. */
    bool truncates_table; /* It is dropped, and goes into truncates. */

    cut_rejects rejects;
    cut_log_places truncates;
    int64_t read_count;
    CUT_LIST(cut_dropped_time) dropped_times; /* The dates of records outside the slice. */

    cut_source_fields source_fields;
    /* Why the source cannot be read at all as it is given, whatever its on_error; or NULL. */
    const char *refusal;
} cut_records;

cut_status cut_records_init(cut_records *records, const cut_node *node,
                            const cut_source_options *options, bool quarantines, cut_error *err);
void cut_records_clear(cut_records *records);
void cut_records_free(cut_records *records);
static inline bool cut_records_unnest_field(const cut_records *records, size_t field) {
    return records->node->source.unnest && field + 1 == records->field_count;
}
/* The columns after the slots. */
typedef enum { CUT_RECORD_STREAM, CUT_RECORD_POSITION, CUT_RECORD_CHANGE } cut_record_column;
static inline cut_column *cut_records_column(const cut_records *records, cut_record_column column) {
    return &records->rows.batch.columns[records->fields_and_slots + column];
}
bool cut_records_are_full(const cut_records *records);
int cut_records_field_of(const cut_records *records, cut_column_id id); /* Or -1. */

bool cut_records_wants_key(const cut_records *records, cut_type type, cut_cell key);
void cut_records_check_slice(cut_records *records);

static inline void cut_records_set(cut_records *records, size_t field, cut_cell value) {
    cut_column *column = &records->rows.batch.columns[field];
    column->cells[records->rows.batch.rows] = value;
    column->nulls[records->rows.batch.rows] = 0;
    if ((int)field == records->slice_field || records->is_outside) cut_records_check_slice(records);
}

/* False if it is NULL. */
static inline bool cut_records_get(const cut_records *records, size_t field, cut_cell *out) {
    const cut_column *column = &records->rows.batch.columns[field];
    *out = column->cells[records->rows.batch.rows];
    return !column->nulls[records->rows.batch.rows];
}

/* Sets bits of the record's CHANGE (graph/change.h). */
void cut_records_add_change(cut_records *records, int64_t bits);
int64_t cut_records_change(cut_records *records);

/* Between these two, the record is blank and in every slice, so that a key can be decoded in it. */
typedef struct {
    cut_batch values;
    const char *fault;
    int slice_field;
    bool is_outside;
} cut_record_copy;
cut_record_copy cut_records_set_aside(cut_records *records);
void cut_records_take_back(cut_records *records, cut_record_copy copy);

/* The first fault in a record is its reason. Decoding may go on, to learn its key. */
void cut_records_fault(cut_records *records, const char *format, ...) CUT_PRINTF(2, 3);
/* Ends the record, and begins the next. raw must last until the records are cleared. */
void cut_records_end(cut_records *records, size_t stream, int64_t position, cut_raw_record raw);

/* The rows of the records that were kept: one for each, or with `unnest` for each of its items. */
cut_batch cut_records_view(const cut_records *records, cut_arena *arena);
/* These take one of those rows. A record is rejected once, however many of its rows are. */
cut_raw_record cut_records_raw(const cut_records *records, size_t row);
void cut_records_reject_row(cut_records *records, size_t row, const char *reason);

#endif
