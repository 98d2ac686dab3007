#include "graph/facts/compare.h"

enum { MOST_ROWS = 10 };

typedef struct {
    cut_facts *facts;
    const char *table, *columns, *spelling;
    cut_arena *arena;
    cut_names *out;
} comparison;

static bool list_rows(const comparison *at, const char *in, const char *not_in,
                      const char *remark) {
    const char *sql = cut_arena_printf(
        at->arena,
        "select '%s, %s: ' || substr(%s, 1, 300) from (select %s from %s.%s except select %s from "
        "%s.%s) limit %d",
        at->table, remark, at->spelling, at->columns, in, at->table, at->columns, not_in, at->table,
        MOST_ROWS);
    const char *failure = cut_facts_select(at->facts, sql, at->arena, at->out);
    if (failure)
        CUT_ARENA_PUSH(at->arena, *at->out,
                       cut_arena_printf(at->arena,
                                        "%s was not saved in the form that this release has",
                                        at->table));
    return !failure;
}

static void compare_table(comparison at) {
    sqlite3_stmt *statement = NULL;
    const char *sql = cut_arena_printf(at.arena, "select * from fresh.%s", at.table);
    CUT_ASSERT(sqlite3_prepare_v2(cut_facts_connection(at.facts), sql, -1, &statement, NULL) ==
               SQLITE_OK);
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        at.columns = cut_arena_printf(at.arena, "%s%s%s", at.columns, i ? ", " : "", name);
        at.spelling =
            cut_arena_printf(at.arena, "%s%squote(%s)", at.spelling, i ? " || ', ' || " : "", name);
    }
    sqlite3_finalize(statement);
    if (list_rows(&at, "main", "fresh", "only as saved"))
        list_rows(&at, "fresh", "main", "only now");
}

void cut_facts_compare(cut_facts *saved, cut_bytes fresh, cut_arena *arena, cut_names *out) {
    cut_facts_load_fresh(saved, fresh);
    cut_names tables = {0};
    CUT_ASSERT(!cut_facts_select(saved,
                                 "select name from fresh.sqlite_schema where type = 'table' and "
                                 "name not in ('plan', 'rule_log', 'slice', 'slice_keys')",
                                 arena, &tables));
    CUT_EACH(table, tables) compare_table((comparison){saved, *table, "", "", arena, out});
}
