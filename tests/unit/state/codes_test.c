#include "unit.h"

#include "state/tables/codes.h"

#include "base/memory.h"

/* Each buffer has just its size, so that a sanitizer sees a vector that goes past it. */
static void check_stretches(unsigned bits, size_t count) {
    uint64_t base = draw();
    cut_cell *values = cut_alloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i].integer = (int64_t)(base + (draw() & cut_code_mask(bits)));
    char *codes = cut_resize(NULL, cut_code_bytes(count, bits), 1);
    cut_codes_write((cut_coding){bits, base, 1}, values, count, codes);
    for (size_t first = 0; first < count; first += 1 + draw() % 9) {
        uint64_t step = first % 2 ? 1000000 : 1;
        cut_cell *read = cut_alloc(count - first, sizeof *read);
        cut_codes_read((cut_coding){bits, base, step}, codes, first, count - first, read);
        for (size_t i = first; i < count; i++)
            assert_int_equal(read[i - first].integer,
                             base + step * ((uint64_t)values[i].integer - base));
        free(read);
    }
    free(codes);
    free(values);
}

TEST(every_width_reads_back_from_any_row) {
    for (unsigned bits = 0; bits <= CUT_WIDEST_UNALIGNED_BITS + 1; bits++) {
        for (size_t count = 1; count < 300; count += 1 + count / 8)
            check_stretches(bits > CUT_WIDEST_UNALIGNED_BITS ? 64 : bits, count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_width_reads_back_from_any_row)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
