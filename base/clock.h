/* base/clock.h: the time, for code whose behaviour depends on it: commits, flushes, watermarks,
 * retention and the sink. Those are handed a clock, so that a test can move it. Waits for the
 * outside world, such as a broker's answer, go by the system's clock. */
#ifndef CUT_BASE_CLOCK_H
#define CUT_BASE_CLOCK_H

#include <stdint.h>

/* For any thread. It may be the first member of a larger struct. */
typedef struct cut_clock cut_clock;
struct cut_clock {
    int64_t (*now_us)(const cut_clock *clock);    /* Since 1970. It may be set back. */
    int64_t (*steady_us)(const cut_clock *clock); /* Above 0, and never goes back. For intervals. */
};

extern const cut_clock cut_system_clock;

static inline int64_t cut_clock_now(const cut_clock *clock) { return clock->now_us(clock); }
static inline int64_t cut_clock_steady(const cut_clock *clock) { return clock->steady_us(clock); }

/* The same of the system's clock. */
int64_t cut_now_us(void);
int64_t cut_steady_us(void);

#endif
