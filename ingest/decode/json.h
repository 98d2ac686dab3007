/* ingest/decode/json.h: decodes one JSON text into the current record, and notes its fields. A name
 * in another case than a path's is read where the record does not have the exact one. */
#ifndef CUT_INGEST_DECODE_JSON_H
#define CUT_INGEST_DECODE_JSON_H

#include "ingest/decode/connect_json.h"
#include "ingest/decode/json_walk.h"
#include "ingest/decode/records.h"

typedef struct cut_json_decoder cut_json_decoder;

/* Borrows records. */
cut_json_decoder *cut_json_decoder_new(cut_records *records);
void cut_json_decoder_free(cut_json_decoder *decoder);
cut_json_walker *cut_json_decoder_walker(const cut_json_decoder *decoder);

/* What a tree of paths is walked by. It lives as long as the decoder, and borrows root. */
cut_json_member *cut_json_decoder_root(cut_json_decoder *decoder, const cut_path *root);
/* False if the text is not JSON, which is a fault in the record. types is NULL, or has one for
 * each field. */
bool cut_json_decode(cut_json_decoder *decoder, cut_bytes text, cut_json_member *root,
                     const cut_connect_type *types);

/* The member of that name in an object that has a path; NULL if it is neither read nor noted. */
cut_json_member *cut_json_decoder_member(cut_json_decoder *decoder, cut_json_member *object,
                                         cut_bytes name);
const cut_unread_field *cut_json_member_unread(const cut_json_member *of); /* Or NULL. */
bool cut_json_member_is_in_other_case(const cut_json_member *of);

#endif
