/* engine/forget.h: erases entities from a store, whether or not a service is running on it. */
#ifndef CUT_ENGINE_FORGET_H
#define CUT_ENGINE_FORGET_H

#include "state/writer.h"

/* order has each key's text, and a NUL after it. */
cut_status cut_forget(const char *folder, const cut_limits *limits, cut_bytes order,
                      cut_buffer *report, cut_error *err);
/* The caller owns *out. */
cut_status cut_forget_read_order(const cut_plan *plan, cut_bytes order, cut_slice **out,
                                 cut_error *err);

#endif
