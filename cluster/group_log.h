/* cluster/group_log.h: a group's log of served rows. The worker that a client asks logs what it
 * sends, under the commits that the answering stores tell it. All write in one folder. */
#ifndef CUT_CLUSTER_GROUP_LOG_H
#define CUT_CLUSTER_GROUP_LOG_H

#include "cluster/held_store.h"

/* What is taken before a lookup's view, so that the view has at least so much. */
typedef struct {
    int64_t time_us, journal;
} cut_lookup_start;

cut_lookup_start cut_lookup_start_in(const cut_held_store *held);
/* Adds a frame with the commit of the view that has answered. age_us is the answer's. */
void cut_frame_add_commit(cut_buffer *out, const cut_group *group, const cut_view *view,
                          cut_lookup_start start, int64_t age_us);
/* The result points into the frame. */
cut_answering_commit cut_wire_commit(cut_wire *frame, const cut_plan *plan);

/* Fails unless every worker that is heard logs to the folder that this one has. */
cut_status cut_check_log_is_shared(const cut_worker *worker, cut_error *err);

#endif
