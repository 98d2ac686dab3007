/* service/sink/sink.h: keeps a topic up to date with each entity's row. It works in rounds,
 * each on one view and at one cut, and moves its mark only once the brokers have all of a round's
 * messages. So after a crash it sends again whatever the topic might lack, or have wrong. */
#ifndef CUT_SERVICE_SINK_SINK_H
#define CUT_SERVICE_SINK_SINK_H

#include "service/duty.h"
#include "service/fence.h"

typedef struct {
    cut_duty duty;
    const cut_fence *fence;
} cut_sink_duty;

/* fence is NULL but in a group. Stop it through its duty's thread. */
cut_status cut_sink_start(cut_sink_duty *out, cut_desk *desk, const cut_fence *fence,
                          cut_error *err);

#endif
