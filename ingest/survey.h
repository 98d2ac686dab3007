/* ingest/survey.h: the fields that a source has, learnt before any graph names them. A source that
 * is opened with a survey notes each record's fields there, and gives no rows. */
#ifndef CUT_INGEST_SURVEY_H
#define CUT_INGEST_SURVEY_H

#include "base/arrow.h"
#include "ingest/decode/avro_schema.h"
#include "ingest/decode/json_walk.h"
#include "ingest/decode/protobuf_schema.h"

enum { CUT_MOST_SURVEYED_FIELDS = 1000 };

typedef struct {
    cut_path step; /* First, so that a step leads back to its field. */
    cut_json_member member;
    const char *path; /* As a column's `path` would name it. */
    int depth;
    bool is_record;     /* Its members are fields of their own. */
    bool is_unreadable; /* An array, a map, raw bytes, or a record that nests too deep. */
    bool has_type;      /* From a schema. */
    cut_type type;
} cut_surveyed_field;

/* Start with only `arena` set, which the fields then live in. */
struct cut_survey {
    cut_arena *arena;
    CUT_LIST(cut_surveyed_field *) fields; /* It stops at one more than the most. */
    bool is_csv;
    bool has_no_header;  /* Its headings are made up. */
    bool has_semicolons; /* They part a CSV file's fields, so its decimal mark may be either. */
    bool has_short_rows; /* Some row of a CSV file has fewer fields than its header. */
    cut_survey *keys;    /* Of a topic's keys that have fields; or NULL. */
    bool has_tombstones;
    bool is_flattened; /* Its schema has the name that Debezium gives to a table's row. */
    cut_surveyed_field root;
    const void *last_type; /* The Avro or Protobuf type that was last added. */
};

void cut_survey_add_heading(cut_survey *survey, cut_bytes name);
/* A field that does not come from the records, such as one in the name of a folder. */
void cut_survey_add_name(cut_survey *survey, const char *name);
void cut_survey_add_avro(cut_survey *survey, const cut_avro_type *type);
void cut_survey_add_protobuf(cut_survey *survey, const cut_protobuf_message *type);
/* False, and it notes nothing, unless Kafka Connect's schema is that of a struct. */
bool cut_survey_add_connect(cut_survey *survey, const json_t *schema);
void cut_survey_add_arrow(cut_survey *survey, const cut_arrow_schema *schema);
/* Returns NULL, or what is wrong with the text. */
const char *cut_survey_add_json(cut_survey *survey, cut_json_walker *walker, cut_bytes text);

#endif
