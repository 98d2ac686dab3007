/* ingest/decode/field_checks.h: stops a source whose declared fields are not the ones that its
 * records have, since each such column would be NULL with nothing to show for it. */
#ifndef CUT_INGEST_DECODE_FIELD_CHECKS_H
#define CUT_INGEST_DECODE_FIELD_CHECKS_H

#include "ingest/decode/records.h"

/* Takes up what earlier runs learnt. Refuses a path that was added after records were stored that
 * needed it. */
cut_status cut_records_resume(cut_records *records, const cut_streams *streams, cut_error *err);

/* Ends the noting of a row's fields, and makes the record bad if one was renamed. If it is the
 * earlier records that had the undeclared name, the source is refused. layout is the one that was
 * noted, or NULL. */
void cut_records_check_row(cut_records *records, cut_record_layout *layout);
/* The same for a table, whose schema has vouched for all fields but those of an array's items. */
void cut_records_check_table_row(cut_records *records);

/* Saves what the batch has shown in streams, and fails if its decoder refused the source. Once all
 * that there is has been read, also fails if no record had one of the declared fields. */
cut_status cut_records_end_batch(cut_records *records, cut_streams *streams, bool has_read_all,
                                 cut_error *err);

/* Adds to the error of a bad record, which an absent field may be the cause of. */
void cut_records_mention_absent_field(const cut_records *records, cut_error *err);

#endif
