/* ingest/decode/source_fields.h: which fields a source's records have had. JSON and Avro leave a
 * field out with no error, so only this shows that a declared one is misspelled or was renamed.
 *
 * A decoder notes each field of a record, declared or not, and then ends the record. What is
 * learnt is saved with the source's streams (source_fields_text.h), so it outlasts an ingest. */
#ifndef CUT_INGEST_DECODE_SOURCE_FIELDS_H
#define CUT_INGEST_DECODE_SOURCE_FIELDS_H

#include "base/buffer.h"
#include "graph/source_spec.h"

/* So many records show that a field is always there, or never. */
enum { CUT_ENOUGH_RECORDS = 100 };

/* A bit for each declared field, in as many words as those need. */
typedef uint64_t *cut_field_set;

static inline bool cut_field_set_has(const uint64_t *set, size_t field) {
    return set[field / 64] >> (field % 64) & 1;
}
static inline void cut_field_set_add(cut_field_set set, size_t field) {
    set[field / 64] |= UINT64_C(1) << (field % 64);
}
static inline void cut_field_set_remove(cut_field_set set, size_t field) {
    set[field / 64] &= ~(UINT64_C(1) << (field % 64));
}

/* What a value is at a glance. Times start with digits, as numbers do. */
typedef enum { CUT_LOOKS_OTHER, CUT_LOOKS_DIGITS, CUT_LOOKS_TEXT, CUT_LOOKS_BOOL } cut_value_look;

/* A field that the source has, and that no column reads. */
typedef struct {
    cut_bytes name;         /* Dotted, as a path is. */
    cut_value_look look;    /* Of one of its values; of one that is not NULL, if any. */
    bool is_known;          /* A good record has had it. */
    bool is_in_all;         /* Every whole record has had it. Kept only while a field is awaited. */
    cut_field_set lacked;   /* The declared fields that a good record lacked while it had this. */
    cut_field_set replaced; /* Those that stopped coming when this appeared. */
} cut_unread_field;
typedef CUT_LIST(cut_unread_field *) cut_unread_fields;

/* A renaming seen from the other side: the first records had another name for a field, and the
 * declared one came later. Their rows hold NULL where they had a value. */
typedef struct {
    const cut_field *field; /* NULL if there is none. */
    cut_bytes earlier_name;
} cut_late_field;

typedef struct {
    const cut_field *fields;
    size_t field_count, words;
    cut_field_set of_row;   /* The fields that are read from the record itself. */
    cut_field_set required; /* Those of them that are not optional. */
    /* The records are a table's rows, and lack a field only while the table lacks the column. */
    bool has_whole_rows;
    cut_field_set has_default; /* In a schema of such a row that came with its JSON. */

    int64_t records, good_records; /* Each stops at CUT_ENOUGH_RECORDS. */
    cut_field_set seen;            /* In any record. */
    cut_field_set lacked;          /* By a good record. */
    cut_field_set arrived;         /* In a whole record: one that is sound, and read to its end. */
    bool has_whole_record;
    cut_late_field late; /* Not saved, since the batch that shows it is never stored. */
    cut_unread_fields unread;
    cut_field_set has_new_path; /* Since this was last saved. */
    bool is_inherited;          /* The node has records from a release that saved none of this. */
    bool has_three_decimals;    /* A number was read with three digits after its point. */
    bool is_unsaved;

    /* Of the record being decoded. */
    cut_field_set present;
    cut_unread_fields present_unread;
    cut_arena arena;
} cut_source_fields;

/* Borrows fields. A set has `room` bits, which is more than count. */
void cut_source_fields_init(cut_source_fields *self, const cut_field *fields, size_t count,
                            size_t room);
void cut_source_fields_free(cut_source_fields *self);
cut_field_set cut_source_fields_new_set(const cut_source_fields *self, cut_arena *arena);

/* The unread field of a name in any case, which is added if it is new. NULL if there are too many
 * to follow, as where the names are themselves data. */
cut_unread_field *cut_source_fields_named(cut_source_fields *self, cut_bytes name);
/* The same for a member of the record that prefix leads to ("" or "outer."); but NULL too if one
 * of a column's other paths reads it. */
cut_unread_field *cut_source_fields_member(cut_source_fields *self, const char *prefix,
                                           cut_bytes name);
/* A known field keeps its look, unless it has had only values that tell nothing, such as NULL. */
static inline void cut_source_fields_note_look(cut_source_fields *self, cut_unread_field *unread,
                                               cut_value_look look) {
    if (unread->is_known && unread->look != CUT_LOOKS_OTHER) return;
    self->is_unsaved |= unread->is_known && look != unread->look;
    unread->look = look;
}
/* Whether path is that field, or leads into it. */
bool cut_path_starts_at(const char *path, cut_bytes name);

/* The fields that every record of one CSV header or Avro schema has. */
typedef struct {
    cut_field_set present;
    cut_unread_fields unread;
    bool has_map;     /* Each record adds the keys that it has. */
    bool is_accepted; /* A good record had them, so they have nothing more to tell. */
} cut_record_layout;

void cut_source_fields_note_layout(cut_source_fields *self, const cut_record_layout *layout);

/* Whether a record of this layout need not be noted at all. */
static inline bool cut_source_fields_know(const cut_source_fields *self,
                                          const cut_record_layout *layout) {
    return layout->is_accepted && self->good_records == CUT_ENOUGH_RECORDS;
}

/* Ends a part that is not the row, such as a key. */
void cut_source_fields_end_part(cut_source_fields *self);
/* Ends a row that is bad already, or that was not read to its end. */
void cut_source_fields_end_partial(cut_source_fields *self);

typedef struct {
    const cut_field *field; /* NULL if nothing was renamed. */
    cut_bytes new_name;
} cut_renaming;

/* Call it for each whole record, before that is ended. It may set `late`. is_given has a flag for
 * each field. */
void cut_source_fields_note_arrivals(cut_source_fields *self, const bool *is_given);

/* Ends a row that is otherwise good. It is bad after all if this returns a renaming. is_given has
 * a flag for each field, which counts as present where that is set. */
cut_renaming cut_source_fields_end_row(cut_source_fields *self, const bool *is_given);

/* Whether enough records have been good, and each field that is not optional has been seen. Until
 * then, a record outside a slice is read to its end too. */
static inline bool cut_source_fields_are_settled(const cut_source_fields *self) {
    uint64_t unseen = 0;
    for (size_t i = 0; i < self->words; i++) unseen |= self->required[i] & ~self->seen[i];
    return unseen == 0 && self->good_records == CUT_ENOUGH_RECORDS;
}
/* A field that is not optional and that no record has had; or NULL. */
const cut_field *cut_source_fields_find_absent(const cut_source_fields *self);
/* Appends the names of the fields that the records have had. */
void cut_source_fields_list(const cut_source_fields *self, cut_buffer *out);

#endif
