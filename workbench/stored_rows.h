/* workbench/stored_rows.h: the rows that the workbench computes from. They are a store's that the
 * user has named, or a preview store's: a temporary one that holds a slice of a graph's sources.
 * A slice changes no value, so a preview shows what an export would. For any thread. */
#ifndef CUT_WORKBENCH_STORED_ROWS_H
#define CUT_WORKBENCH_STORED_ROWS_H

#include "state/view.h"
#include "workbench/job_slot.h"

typedef struct {
    atomic_size_t holders;
    cut_view *view;
    char *preview_folder; /* It is deleted with the last hold. NULL for the user's store. */
    cut_plan *own_plan;   /* Of rows that were converted from the user's store; else NULL. */
    json_t *warnings;     /* Of a preview's ingest. */
} cut_stored_rows;

typedef struct {
    const cut_plan *plan;
    const char *within; /* The folder to make the store in. */
    double percent;     /* 0 for as large a slice as stays quick. */
    const cut_service_limits *limits;
    cut_job_slot *job;
} cut_preview_request;

/* The caller holds *out, which is NULL after a failure. */
cut_status cut_stored_rows_open(const char *folder, const cut_limits *limits, cut_stored_rows **out,
                                cut_error *err);
cut_status cut_stored_rows_ingest(cut_preview_request request, cut_stored_rows **out,
                                  cut_error *err);
/* Whether a plan's rows can be made from these, as they can if it only adds filters or annotations.
 */
bool cut_stored_rows_can_convert(const cut_stored_rows *rows, const cut_plan *plan);
/* Makes them in scratch space, and reads no source. */
cut_status cut_stored_rows_convert(const cut_stored_rows *rows, cut_preview_request request,
                                   cut_stored_rows **out, cut_error *err);
void cut_stored_rows_release(cut_stored_rows *rows);

#endif
