/* base/observer.h: how long work talks to whoever started it. Calls come from any thread, but one
 * at a time. Either function may be NULL. */
#ifndef CUT_BASE_OBSERVER_H
#define CUT_BASE_OBSERVER_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    void *context;
    void (*warn)(void *context, const char *message);
    /* fraction is from 0 to 1, or negative when unknown. Returning false cancels the work. */
    bool (*progress)(void *context, const char *activity, int64_t rows, double fraction);
} cut_observer;

void cut_warn(const cut_observer *observer, const char *format, ...) CUT_PRINTF(2, 3);
/* CUT_CANCELLED when the observer asks to stop. */
cut_status cut_progress(const cut_observer *observer, const char *activity, int64_t rows,
                        double fraction, cut_error *err);

#endif
