/* tests/unit/unit.h: cmocka, with the headers that it needs first, and seeded random numbers. */
#ifndef CUT_TESTS_UNIT_H
#define CUT_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* SplitMix64: every run draws the same numbers. */
static inline uint64_t draw(void) {
    static uint64_t seed = 0;
    uint64_t bits = seed += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static inline size_t draw_below(size_t bound) { return draw() % bound; }
/* Small and large magnitudes alike, of either sign. */
static inline int64_t draw_int(void) { return (int64_t)draw() >> draw_below(64); }

#endif
