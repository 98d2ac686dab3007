/* discover/drawn_values.c: what is kept of the few rows whose text a profile has. */
#include "base/number_text.h"
#include "discover/profile.h"

enum { MOST_COMMON_VALUES = 3, FEWEST_ROWS = 2, ONE_IN = 10 };

static bool is_null(const cut_found_table *table, const cut_found_column *column,
                    const cut_example *value) {
    for (size_t word = 0; value->hash && word < CUT_NULL_WORDS; word++) {
        if (strcmp(value->text, cut_null_words[word]) == 0)
            return cut_reads_as_null(table, column, word);
    }
    return !value->hash;
}

/* As a graph would write it; NULL if it may have been cut short. */
static const char *spell(const cut_found_column *column, const cut_example *value,
                         cut_arena *arena) {
    size_t size = strlen(value->text);
    cut_bytes trimmed = cut_bytes_trim((cut_bytes){value->text, size});
    int64_t whole = 0;
    if (column->type == CUT_INT && cut_int_parse(trimmed.bytes, trimmed.size, &whole))
        return cut_arena_printf(arena, "%ld", (long)whole);
    return size + 1 < sizeof value->text ? cut_arena_copy(arena, value->text, size) : NULL;
}

cut_texts cut_commonest_values(const cut_found_table *table, const cut_found_column *column,
                               const cut_example *drawn, size_t rows, cut_arena *arena) {
    CUT_ASSERT(rows <= CUT_DRAWN_ROWS);
    cut_texts commonest = {0};
    size_t counts[CUT_DRAWN_ROWS] = {0}; /* Of each value, at its first row. */
    for (size_t row = 0; row < rows; row++) {
        size_t first = 0;
        while (drawn[first].hash != drawn[row].hash) first++;
        counts[first] += !is_null(table, column, &drawn[row]);
    }
    for (size_t tried = 0; tried < MOST_COMMON_VALUES; tried++) {
        size_t best = 0;
        for (size_t row = 0; row < rows; row++) best = counts[row] > counts[best] ? row : best;
        if (counts[best] < FEWEST_ROWS || counts[best] * ONE_IN < rows) break;
        const char *text = spell(column, &drawn[best], arena);
        if (text) CUT_ARENA_PUSH(arena, commonest, text);
        counts[best] = 0;
    }
    return commonest;
}

void cut_keep_drawn_values(const cut_found_table *table, cut_found_column *column,
                           const cut_profile *profile, cut_arena *arena) {
    size_t rows = CUT_MIN(profile->rows, CUT_DRAWN_ROWS);
    if (column->type == CUT_STRING || column->type == CUT_INT)
        column->commonest = cut_commonest_values(table, column, profile->drawn, rows, arena);
    for (size_t row = 0; column->type == CUT_TIMESTAMP && row < rows; row++) {
        const cut_example *value = &profile->drawn[row];
        CUT_ARENA_PUSH(arena, column->sampled_times,
                       value->hash ? spell(column, value, arena) : NULL);
    }
}
