/* engine/serve/orders.h: does what another process asks of a running store, through its socket. The
 * orders are to erase some entities, or the quarantined records. */
#ifndef CUT_ENGINE_SERVE_ORDERS_H
#define CUT_ENGINE_SERVE_ORDERS_H

#include "engine/serve/desk.h"

typedef cut_status (*cut_forgetter)(void *context, const cut_erasure *what, cut_buffer *report,
                                    cut_error *err);

/* Carries out and answers one order, if one is waiting. Call it a few times a second. */
void cut_take_order(cut_desk *desk, cut_forgetter forget, void *context);

#endif
