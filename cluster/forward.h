/* cluster/forward.h: a lookup in a group: each owner is asked once, for all of its keys.
 *
 * The question has how fresh the answer must be, the cut, the columns and the role, and then for
 * each shard its number, a count and the keys. It names columns and roles by text, so workers can
 * answer while their graphs differ. */
#ifndef CUT_CLUSTER_FORWARD_H
#define CUT_CLUSTER_FORWARD_H

#include "engine/eval/evaluator.h"
#include "engine/query/freshness.h"
#include "state/view.h"

typedef struct {
    cut_names keys;
    int64_t cut_us;
    const char *columns, *role; /* Either may be NULL. */
    cut_freshness_need need;
    cut_answer_outcome *outcome; /* Where to note what the owners say; or NULL. */
} cut_lookup;

/* view has a shard map. It gives each key's lines in turn to the write of `lines`. */
cut_status cut_forward_lookup(const cut_view *view, const cut_lookup *lookup,
                              const cut_row_consumer *lines, const cut_observer *observer,
                              cut_error *err);

#endif
