#include "base/clock.h"

#include <time.h>

static int64_t read_clock_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

int64_t cut_now_us(void) { return read_clock_us(CLOCK_REALTIME); }

int64_t cut_steady_us(void) { return read_clock_us(CLOCK_MONOTONIC); }

static int64_t system_now_us(const cut_clock *clock) {
    (void)clock;
    return cut_now_us();
}

static int64_t system_steady_us(const cut_clock *clock) {
    (void)clock;
    return cut_steady_us();
}

const cut_clock cut_system_clock = {system_now_us, system_steady_us};
