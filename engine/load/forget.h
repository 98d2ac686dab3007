/* engine/load/forget.h: erases entities or quarantined records from a store, whether or not a
 * service is running on it. What to erase travels to a service as an order. */
#ifndef CUT_ENGINE_LOAD_FORGET_H
#define CUT_ENGINE_LOAD_FORGET_H

#include "state/writer.h"

/* Any other order is a list of keys, each as its text with a NUL after it. */
#define CUT_CLEAR_REJECTS_ORDER cut_bytes_of_text("clear rejects")
/* After the keys, this and NODE.COLUMN say that they are values of that column. */
#define CUT_BY_COLUMN_ORDER "by "

cut_status cut_forget(const char *folder, const cut_limits *limits, cut_bytes order,
                      cut_buffer *report, cut_error *err);
/* The caller frees *out whether this fails or not. */
cut_status cut_forget_read_order(const cut_plan *plan, cut_bytes order, cut_erasure *out,
                                 cut_error *err);

/* Fails if an erasure of entities found nothing, since a mistyped key must not pass for erased. */
cut_status cut_forget_check_outcome(const cut_erasure *done, cut_error *err);

#endif
