/* engine/served/erasure.h: takes what `forget` has erased from a store out of its log of served
 * rows too. */
#ifndef CUT_ENGINE_SERVED_ERASURE_H
#define CUT_ENGINE_SERVED_ERASURE_H

#include "state/writer.h"

/* `what` has been erased from the store, and no service has a file of the log open. It does nothing
 * unless the graph has a log. */
cut_status cut_erase_from_log(const cut_plan *plan, cut_erasure *what, cut_buffer *report,
                              cut_error *err);

#endif
