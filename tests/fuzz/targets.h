/* tests/fuzz/targets.h: each target reads any bytes without harm, or else the process aborts. */
#ifndef CUT_TESTS_FUZZ_TARGETS_H
#define CUT_TESTS_FUZZ_TARGETS_H

#include "base/buffer.h"
#include "graph/plan.h"

/* Each returns whether the input was accepted. */
bool fuzz_avro(cut_bytes input);
bool fuzz_container(cut_bytes input);
bool fuzz_protobuf(cut_bytes input);
bool fuzz_pages(cut_bytes input);
bool fuzz_times(cut_bytes input);
bool fuzz_graph(cut_bytes input);
bool fuzz_fragments(cut_bytes input);

/* Takes the bytes up to the next NUL, or all that are left, as a copy in arena with a NUL after. */
static inline cut_bytes take_part(cut_bytes *input, cut_arena *arena) {
    size_t size = strnlen(input->bytes, input->size);
    cut_bytes part = {cut_arena_copy(arena, input->bytes, size), size};
    size += size < input->size;
    *input = (cut_bytes){input->bytes + size, input->size - size};
    return part;
}

/* For a target's own graph, which is sound. */
static inline cut_plan *plan_of(const char *graph) {
    cut_plan *plan = NULL;
    cut_error err;
    if (cut_plan_parse(graph, "graph.yaml", ".", &plan, &err) != CUT_OK)
        cut_assert_failed(err.message, __FILE__, __LINE__);
    return plan;
}

/* Reads every byte of a column's strings, for the sanitizer to check. */
static inline void touch_strings(const cut_column *column, size_t rows) {
    volatile char last = 0;
    for (size_t row = 0; column->type == CUT_STRING && row < rows; row++) {
        const cut_string *string = cut_is_null(column, row) ? NULL : column->cells[row].string;
        for (size_t i = 0; string && i < string->size; i++) last = string->bytes[i];
    }
    (void)last;
}

#endif
