/* ingest/decode/json.h: decodes one JSON text into the current record. */
#ifndef CUT_INGEST_DECODE_JSON_H
#define CUT_INGEST_DECODE_JSON_H

#include "ingest/decode/json_walk.h"
#include "ingest/decode/records.h"

/* is_row says that root leads to the node's own fields, whose absence is worth a warning. */
void cut_json_decode(cut_json_walker *walker, cut_bytes text, const cut_path *root, bool is_row,
                     cut_records *records);

#endif
