/* ingest/decode/source_fields_text.h: keeps what is known of a source's fields in one of its
 * streams, so that it is committed with the records that showed it. The text is JSON:
 *
 *   {"records": 100, "good_records": 100, "inherited": false, "seen": SET, "lacked": SET,
 *    "path_counts": [1, 2, ...], "three_decimals": false, "arrived": SET, "whole_record": true,
 *    "unread": [[NAME, IS_KNOWN, LACKED_SET, REPLACED_SET, IS_IN_ALL, LOOK], ...]}
 *
 * A set is a list of 64-bit words, with a bit for each field in the order of `columns`. */
#ifndef CUT_INGEST_DECODE_SOURCE_FIELDS_TEXT_H
#define CUT_INGEST_DECODE_SOURCE_FIELDS_TEXT_H

#include "base/stream.h"
#include "ingest/decode/source_fields.h"

/* streams are the node's, and source says which of its sources this is. */
void cut_source_fields_load(cut_source_fields *self, const cut_streams *streams, size_t source);
/* Whether a stored number of that source may have been written as 1.250 is. */
bool cut_source_may_have_three_decimals(const cut_streams *streams, size_t source);
/* Does nothing if nothing has changed, or while the source has no stream. */
void cut_source_fields_save(cut_source_fields *self, cut_streams *streams, size_t source);

/* For a node whose fields have changed: field i was at earlier_places[i], or is new if that is -1.
 */
void cut_source_fields_move(cut_streams *streams, const int *earlier_places, size_t count);

#endif
