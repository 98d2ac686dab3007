#ifndef CUT_BENCH_REQUIRE_H
#define CUT_BENCH_REQUIRE_H

#include <err.h>

static inline void require(int holds, const char *problem) {
    if (!holds) errx(1, "%s", problem);
}

#endif
