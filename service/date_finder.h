/* service/date_finder.h: a thread that keeps up the dates of the nodes that are dated by a lookup,
 * for their watermarks to follow. It reads a node again after any change, but rests for nine tenths
 * of the time. */
#ifndef CUT_SERVICE_DATE_FINDER_H
#define CUT_SERVICE_DATE_FINDER_H

#include "service/retrying_task.h"

typedef struct {
    cut_retrying_task task;
    cut_health health;
} cut_date_finder;

/* It starts no thread if the graph has no such node. */
cut_status cut_date_finder_start(cut_date_finder *finder, cut_committer *committer, cut_error *err);

#endif
