/* service/sink/sink.h: keeps a topic up to date with each entity's row. It works in rounds,
 * each on one view and at one cut, and moves its saved progress only once the brokers have all of a
 * round's messages. So after a crash it sends again whatever the topic might lack, or have wrong.
 */
#ifndef CUT_SERVICE_SINK_SINK_H
#define CUT_SERVICE_SINK_SINK_H

#include "service/fence.h"
#include "service/retrying_task.h"

typedef struct {
    cut_retrying_task task;
    const cut_fence *fence;
} cut_sink_task;

/* fence is NULL but in a group. Stop it through its task's thread. */
cut_status cut_sink_start(cut_sink_task *out, cut_committer *committer, const cut_fence *fence,
                          cut_error *err);

#endif
