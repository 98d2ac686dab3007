/* engine/serve/sink/sink.h: keeps a topic up to date with each entity's row. It works in rounds,
 * each on one view and at one cut, and moves its mark only once the brokers have all of a round's
 * messages. So after a crash it sends again whatever the topic might lack, or have wrong. */
#ifndef CUT_ENGINE_SERVE_SINK_SINK_H
#define CUT_ENGINE_SERVE_SINK_SINK_H

#include "engine/serve/worker.h"

/* worker is zeroed. Stop it through its thread. */
cut_status cut_sink_start(cut_service_worker *worker, cut_desk *desk, cut_error *err);

#endif
