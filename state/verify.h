/* state/verify.h: checks all of a store: every checksum, the order and number of its rows, and each
 * stored aggregate against the rows that it stands for. */
#ifndef CUT_STATE_VERIFY_H
#define CUT_STATE_VERIFY_H

#include "base/observer.h"
#include "state/store.h"

typedef struct {
    int64_t rows, aggregates;
} cut_verified;

/* CUT_CORRUPT names the first fault. */
cut_status cut_store_verify(const cut_store *store, const cut_observer *observer, cut_verified *out,
                            cut_error *err);

#endif
