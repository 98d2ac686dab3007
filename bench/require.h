#ifndef CUT_BENCH_REQUIRE_H
#define CUT_BENCH_REQUIRE_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>

static inline void require(int holds, const char *problem) {
    if (!holds) errx(1, "%s", problem);
}

static inline long number(const char *text) { return strtol(text, NULL, 10); }

static inline long draw_below(uint64_t *random, long end) {
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return (long)(*random >> 24) % end;
}

#endif
