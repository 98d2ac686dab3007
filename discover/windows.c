/* discover/windows.c: windows that suit a node's rhythm. The shortest holds a couple of an
 * entity's dates, and the longest a few label periods. */
#include "base/timestamp.h"
#include "discover/features.h"

#define MINUTE_US (60 * CUT_SECOND_US)
enum { DAY = 24 * 60 }; /* In minutes. */
enum { USUAL_WINDOWS = 3, MOST_WINDOWS = 4, FINEST_PART_OF_PERIOD = 16 };
enum { MANY_DATES = 10, LONG_IN_WINDOWS = 8 };

static const char *spell(int64_t duration_us, cut_arena *arena) {
    return cut_arena_printf(arena, "%s", cut_duration_of(duration_us).spelling);
}

/* The time that the table spans, or all time if the sample may be a small part of it. */
static int64_t measure_span(const cut_found_table *table) {
    return cut_table_may_have_more(table) || !cut_table_has_span(table)
               ? INT64_MAX
               : table->span.greatest - table->span.least;
}

/* Returns the longest. */
static int64_t choose_windows(const cut_tree *tree, const cut_tree_node *node, cut_texts *windows,
                              cut_arena *arena) {
    static const int64_t minutes[] = {1,       10,       60,       360,       DAY,
                                      7 * DAY, 30 * DAY, 90 * DAY, 365 * DAY, 1095 * DAY};
    int64_t period_us = tree->label_period.us;
    int64_t gap_us = node->link->rhythm.gap_us;
    /* With no entity that has two dates, only the label period can tell. */
    if (gap_us == 0) gap_us = period_us > 0 ? period_us / 2 : CUT_DAY_US;
    int64_t longest_us = measure_span(node->table) / 2;
    int64_t shortest_us = CUT_MAX(2 * gap_us, period_us / FINEST_PART_OF_PERIOD);
    size_t end = CUT_COUNT_OF(minutes);
    while (end > 1 && minutes[end - 1] * MINUTE_US > longest_us) end--;
    size_t next = 0;
    while (next + 2 < end && minutes[next] * MINUTE_US < shortest_us) next++;
    for (bool is_enough = false; next < end && !is_enough; next++) {
        CUT_ARENA_PUSH(arena, *windows, spell(minutes[next] * MINUTE_US, arena));
        is_enough = windows->count == MOST_WINDOWS ||
                    (windows->count == USUAL_WINDOWS && minutes[next] * MINUTE_US >= 3 * period_us);
    }
    return minutes[next - 1] * MINUTE_US;
}

/* The last 3 and the last 10 dates, where many rows may share one, as a basket's items do. */
static cut_texts choose_last(const cut_rhythm *rhythm, bool may_have_more, cut_arena *arena) {
    static const size_t dates[] = {3, 10};
    static const size_t round_numbers[] = {1, 2, 3, 5, 10, 20, 50, 100};
    size_t step = 0;
    while (step + 1 < CUT_COUNT_OF(round_numbers) &&
           (double)(round_numbers[step] + round_numbers[step + 1]) / 2 < rhythm->rows_per_date)
        step++;
    cut_texts last = {0};
    for (size_t i = 0; i < CUT_COUNT_OF(dates); i++) {
        if (dates[i] < rhythm->many_dates || may_have_more)
            CUT_ARENA_PUSH(arena, last,
                           cut_arena_printf(arena, "%zu", dates[i] * round_numbers[step]));
    }
    return last;
}

/* A year of 364 days keeps the days of the week. */
static void choose_season(int64_t period_us, const cut_found_table *table, cut_scopes *scopes,
                          cut_arena *arena) {
    static const struct {
        const char *name;
        int64_t us;
    } seasons[] = {{"day", CUT_DAY_US}, {"week", 7 * CUT_DAY_US}, {"year", 364 * CUT_DAY_US}};
    for (size_t i = 0; period_us > 0 && i < CUT_COUNT_OF(seasons); i++) {
        if (seasons[i].us < 4 * period_us) continue;
        if (table->span.greatest - table->span.least < 2 * seasons[i].us) return;
        scopes->season = seasons[i].name;
        scopes->season_offset = spell(seasons[i].us - period_us, arena);
        return;
    }
}

cut_scopes cut_choose_scopes(const cut_tree *tree, const cut_tree_node *node, cut_arena *arena) {
    cut_scopes scopes = {
        .last = choose_last(&node->link->rhythm, cut_table_may_have_more(node->table), arena)};
    int64_t longest_us = choose_windows(tree, node, &scopes.windows, arena);
    scopes.is_long =
        node->link->rhythm.many_dates > MANY_DATES &&
        node->table->span.greatest - node->table->span.least > LONG_IN_WINDOWS * longest_us;
    choose_season(tree->label_period.us, node->table, &scopes, arena);
    return scopes;
}
