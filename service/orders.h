/* service/orders.h: does what another process asks of a running store, through its socket. The
 * orders are to erase some entities, or the quarantined records. */
#ifndef CUT_SERVICE_ORDERS_H
#define CUT_SERVICE_ORDERS_H

#include "service/committer.h"

typedef cut_status (*cut_forgetter)(void *context, const cut_erasure *what, cut_buffer *report,
                                    cut_error *err);

/* Carries out and answers one order, if one is waiting. Call it a few times a second. */
void cut_take_order(cut_committer *committer, cut_forgetter forget, void *context);

#endif
