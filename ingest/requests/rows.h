/* ingest/requests/rows.h: rows of a node that a caller gives by column name: requests to score, or
 * events to record. Their values are read as the node's source would have them read. */
#ifndef CUT_INGEST_REQUESTS_ROWS_H
#define CUT_INGEST_REQUESTS_ROWS_H

#include "ingest/decode/convert.h"
#include "ingest/spine.h"

/* It must not move once it is open. */
typedef struct {
    const cut_plan *plan;
    const cut_node *node;
    cut_source_options options;
    cut_records records; /* The caller puts each row's values here. */
    int64_t now_us;
} cut_request_rows;

/* Close it whether this fails or not. */
cut_status cut_request_rows_open(cut_request_rows *rows, const cut_plan *plan, const cut_node *node,
                                 size_t most_rows, cut_error *err);
void cut_request_rows_close(cut_request_rows *rows);

bool cut_request_rows_may_lack_dates(const cut_request_rows *rows);

/* How well a name fits a field, by its own name, its name in the output, or a path: 0 for not at
 * all, and more for a closer fit. */
int cut_request_name_fit(const cut_request_rows *rows, size_t field, const char *name);
/* A name that no field has is no fault, since records have more fields than a graph declares. But
 * one that is much like a field which is missing would leave that NULL by mistake. */
cut_status cut_request_check_spelling(const cut_request_rows *rows, const bool *is_given,
                                      const char *name, cut_error *err);
/* Ends the row at hand, unless one of its values does not fit. */
cut_status cut_request_rows_end(cut_request_rows *rows, int64_t number, cut_error *err);

/* For a spine. fields gets, for each of its columns, the parent's field that it gives; or -1. */
cut_status cut_request_match_spine(const cut_request_rows *rows, const cut_names *columns,
                                   int *fields, cut_spine_reader *reader, cut_error *err);
/* Makes the rows so far, and their passed columns, a spine's batch. On a failure, *number is that
 * of the row at fault. */
cut_status cut_request_rows_as_spine(const cut_request_rows *rows, const cut_batch *passed,
                                     cut_arena *arena, cut_batch *out, int64_t *number,
                                     cut_error *err);

#endif
