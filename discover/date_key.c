/* discover/date_key.c: which of a table's times says when a row came to be. */
#include "discover/steps.h"
#include "discover/words.h"

static const char starts[] =
    "creat* placed signup signed regist* joined opened start* occur* event "
    "timestamp ts inserted added purchas* first debut hire*";
static const char sequels[] =
    "updat* modif* chang* last latest next end* until to expir* due deadline clos* cancel* churn* "
    "ship* deliver* return* refund* resolv* complet* finish* paid approv* delet* terminat* "
    "estimated death final";

typedef enum { NEVER, LATE, PLAIN, START, OWN } date_rank;

bool cut_is_birth_date(const cut_found_column *column) {
    return cut_name_has(column->name, "birth* dob born");
}

bool cut_name_is_sequel(const char *name) { return cut_name_has(name, sequels); }

/* returned_at follows an order, but is the very event in a table of returns. */
static bool echoes_table(const cut_found_column *column, const cut_found_table *table) {
    enum { SHARED_BYTES = 4 };
    const char *subject = cut_last_word(table->name);
    const char *gap = strchr(column->name, '_');
    return strlen(subject) >= SHARED_BYTES && strncmp(column->name, subject, SHARED_BYTES) == 0 &&
           !(gap && cut_name_has(gap + 1, sequels));
}

static date_rank rank_of(const cut_found_column *column, const cut_found_table *table) {
    if (column->type != CUT_TIMESTAMP || cut_is_birth_date(column) ||
        column->nulls * 10 > table->rows)
        return NEVER;
    if (cut_is_message_time(column)) return LATE;
    if (echoes_table(column, table)) return OWN;
    if (cut_name_has(column->name, sequels)) return LATE;
    return cut_name_has(column->name, starts) ? START : PLAIN;
}

static bool is_better(const cut_found_column *column, const cut_found_column *other,
                      const cut_found_table *table) {
    if (rank_of(column, table) != rank_of(other, table))
        return rank_of(column, table) > rank_of(other, table);
    return column->nulls != other->nulls ? column->nulls < other->nulls
                                         : column->range.middle < other->range.middle;
}

static void doubt_choice(cut_found_table *table, cut_arena *arena) {
    const char *others = "";
    CUT_EACH(column, table->columns) {
        if (column->type == CUT_TIMESTAMP && column != table->date && column != table->version &&
            !cut_is_birth_date(column))
            others = cut_arena_printf(arena, "%s, %s", others, column->name);
    }
    if (*others)
        CUT_DOUBT(arena, table->remarks,
                  "rows are dated by %s, and not by %s; exclude any column that is filled in or "
                  "changed after that date, since it would leak the future",
                  table->date->name, others + strlen(", "));
}

void cut_choose_date_key(cut_found_table *table, cut_arena *arena) {
    CUT_EACH(column, table->columns) {
        if (rank_of(column, table) != NEVER &&
            (!table->date || is_better(column, table->date, table)))
            table->date = column;
    }
    if (!table->date) return;
    if (table->date->example) table->span = table->date->range;
    table->is_dated_late = rank_of(table->date, table) == LATE;
    if (!table->is_dated_late) doubt_choice(table, arena);
    table->quarantines |= table->date->nulls > 0;
    if (table->date->nulls > 0)
        CUT_DOUBT(
            arena, table->remarks,
            "%s is missing in %zu of its rows, which are quarantined where that is the date key",
            table->date->name, table->date->nulls);
}
