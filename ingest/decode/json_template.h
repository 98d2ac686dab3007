/* ingest/decode/json_template.h: the text that JSON records have between their values. One program
 * mostly writes all of a source's records, with the same names in the same order, so a record that
 * fits the template of an earlier one is read without being parsed. */
#ifndef CUT_INGEST_DECODE_JSON_TEMPLATE_H
#define CUT_INGEST_DECODE_JSON_TEMPLATE_H

#include "ingest/decode/json.h"
#include "ingest/decode/plain_value.h"

#define CUT_JSON_NO_FIELD SIZE_MAX

/* A string, a number or another word. */
typedef struct {
    cut_bytes before;
    size_t field;                   /* Or CUT_JSON_NO_FIELD. */
    const cut_unread_field *unread; /* Or NULL. */
} cut_json_hole;

/* Zeroed, it fits no record. */
typedef struct {
    CUT_LIST(cut_json_hole) holes;
    cut_bytes ending;
    size_t fewest_bytes;
    cut_record_layout layout; /* It is accepted once the record that it came from is. */
    cut_arena arena;
} cut_json_template;

/* Makes the template of a record that has just been decoded, and is sound. False, with none, if its
 * values need more than to be put in one field each. */
bool cut_json_template_learn(cut_json_template *self, cut_json_decoder *decoder,
                             cut_json_member *root, const cut_records *records, cut_bytes text);
/* A cut_line_format's decode, whose context is a template. It reads nothing past the text. */
bool cut_json_template_read(const void *context, cut_bytes text, const cut_plain_row *row);
/* Leaves it fitting no record. */
void cut_json_template_clear(cut_json_template *self);

#endif
