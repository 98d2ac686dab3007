/* graph/facts/database.h: the in-memory SQLite database of one planning. Each phase's tables are
 * in the .sql file of its name, and docs/planning.md describes them to those who write rules. */
#ifndef CUT_GRAPH_FACTS_DATABASE_H
#define CUT_GRAPH_FACTS_DATABASE_H

#include "base/timestamp.h"
#include "graph/plan.h"

#include <sqlite3.h>

enum { CUT_PLAN_FORMAT = 1 };

typedef struct cut_facts cut_facts;

cut_facts *cut_facts_new(void);
/* A copy of a sealed one. Damage shows only as its queries fail. */
cut_facts *cut_facts_open(cut_bytes sealed);
/* Puts another beside one that was opened, as the schema `fresh`. */
void cut_facts_load_fresh(cut_facts *facts, cut_bytes sealed);
/* Adds every value of a query's rows to out, with "" for NULL. Returns NULL, or why it failed. */
const char *cut_facts_select(cut_facts *facts, const char *sql, cut_arena *arena, cut_names *out);
void cut_facts_free(cut_facts *facts);
sqlite3 *cut_facts_connection(const cut_facts *facts);
void cut_facts_begin_phase(cut_facts *facts, const char *phase);

/* Text, a number or NULL. */
typedef struct {
    const char *text;
    int64_t number;
    bool is_number;
} cut_fact;

static inline cut_fact cut_text(const char *text) { return (cut_fact){.text = text}; }
static inline cut_fact cut_number(int64_t number) {
    return (cut_fact){.number = number, .is_number = true};
}
/* NULL for a duration that was not given. */
static inline cut_fact cut_seconds(int64_t us) {
    return (cut_fact){.number = us / CUT_SECOND_US, .is_number = us != 0};
}

/* Adds a row to a table, which is a string literal. A fact goes into the digest; a note does not.
 */
void cut_facts_insert(cut_facts *facts, const char *table, bool is_fact, const cut_fact *values,
                      size_t count);
#define CUT_INSERT(facts, table, is_fact, ...)                                                     \
    cut_facts_insert(facts, table, is_fact, (const cut_fact[]){__VA_ARGS__},                       \
                     CUT_COUNT_OF(((const cut_fact[]){__VA_ARGS__})))
#define CUT_ADD_FACT(facts, table, ...) CUT_INSERT(facts, table, true, __VA_ARGS__)
#define CUT_ADD_NOTE(facts, table, ...) CUT_INSERT(facts, table, false, __VA_ARGS__)

/* Gives the plan its digest, and the database as bytes. */
void cut_facts_seal(cut_facts *facts, cut_plan *plan);
cut_bytes cut_facts_serialize(cut_facts *facts, cut_arena *arena);

#endif
