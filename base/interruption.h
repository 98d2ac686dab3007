/* base/interruption.h: stops an expression in the middle of a batch, where there is no observer at
 * hand: one that is slow and no longer wanted, or one that makes more text than the memory holds.
 */
#ifndef CUT_BASE_INTERRUPTION_H
#define CUT_BASE_INTERRUPTION_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

typedef cut_status cut_interruption_check(void *context, cut_error *err);

typedef struct {
    cut_interruption_check *check;
    void *context;
    size_t most_text_bytes;
    size_t steps; /* Since the last check. */
    cut_status status;
    cut_error err;
} cut_interruption;

/* For this thread's work, up to cut_interruption_end. check may be NULL. */
void cut_interruption_begin(cut_interruption *self, size_t budget_bytes,
                            cut_interruption_check *check, void *context);
/* Returns status if the work was not interrupted. If it was, that failure takes the place of any
 * other, and what was computed must be thrown away. */
cut_status cut_interruption_end(const cut_interruption *self, cut_status status, cut_error *err);

/* Counts steps of a few nanoseconds each, and returns whether this thread's work is to stop. */
bool cut_is_interrupted(size_t steps);
/* The same, once a batch's expressions have made this much text. */
bool cut_is_interrupted_by_text(size_t bytes);

#endif
