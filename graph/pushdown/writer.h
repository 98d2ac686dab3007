/* graph/pushdown/writer.h: one query as it is being written. All text lives in its arena.
 *
 * The text of a value starts with a bracket only if that encloses all of it, and has one unless it
 * could stand beside any operator. What is refused is noted and written as "null", so that one run
 * names every refusal. */
#ifndef CUT_GRAPH_PUSHDOWN_WRITER_H
#define CUT_GRAPH_PUSHDOWN_WRITER_H

#include "graph/pushdown/dialect.h"
#include "graph/pushdown/sql.h"
#include "graph/rules/violations.h"

#include <jansson.h>

typedef CUT_LIST(const char *) cut_texts;

/* A node's records, once they are read, annotated and filtered. */
typedef struct {
    const char *step;      /* NULL until it is written. */
    const char *annotated; /* The step with every good record, before any is left out. */
    cut_texts position;    /* The columns that give source order. */
    const char *replaced;  /* The column with the clock of its key's next record; or NULL. */
} cut_sql_records;

typedef struct {
    const cut_sql_request *request;
    const cut_plan *plan;
    const cut_dialect_rules *rules;
    cut_arena *arena;
    cut_buffer *out;
    size_t step_count;

    json_t *taken_names;
    const char **names;       /* By column; NULL until it is first used. */
    const char **stand_ins;   /* By column: what to write in the place of its name; or NULL. */
    cut_sql_records *records; /* By node. */
    const char **watermarks;  /* By node: the value that its labels go by. */
    const char *cuts;         /* The step that lists them. */

    /* What is being written, to name in a refusal. */
    const cut_node *node;
    int line;
    const char *construct;
    cut_violations refusals;
} cut_sql_writer;

#define CUT_SQL_TEXT(at, ...) cut_arena_printf((at)->arena, __VA_ARGS__)
#define CUT_SQL_ADD(at, list, ...) CUT_ARENA_PUSH((at)->arena, list, CUT_SQL_TEXT(at, __VA_ARGS__))

static inline bool cut_sql_is_selective(const cut_sql_writer *at) {
    return at->request->keys || at->request->spine;
}

/* A name is always the one pointer. */
static inline void cut_sql_add_once(cut_sql_writer *at, cut_texts *names, const char *name) {
    CUT_EACH(held, *names) {
        if (*held == name) return;
    }
    CUT_ARENA_PUSH(at->arena, *names, name);
}

/* phrase.c */

/* The arguments end with NULL. `type` chooses among a phrase's forms. */
const char *cut_sql_phrase(cut_sql_writer *at, const char *name, cut_type type,
                           const char *const *arguments);
#define CUT_SQL_SAY(at, name, type, ...)                                                           \
    cut_sql_phrase(at, name, type, (const char *const[]){__VA_ARGS__, NULL})
bool cut_sql_has_phrase(const cut_sql_writer *at, const char *name, cut_type type);
const char *cut_sql_bare(cut_sql_writer *at, const char *value); /* Without its brackets. */
const char *cut_sql_join(cut_sql_writer *at, const cut_texts *texts, const char *between);
/* Refuses at->construct. advice may be NULL. */
const char *cut_sql_refuse(cut_sql_writer *at, const char *advice);

/* spelling.c */

const char *cut_sql_source_name(cut_sql_writer *at, const char *name); /* One in the source. */
/* A quoted name like this one that nothing else in the query has. */
const char *cut_sql_new_name(cut_sql_writer *at, const char *name);
const char *cut_sql_name(cut_sql_writer *at, cut_column_id id);
const char *cut_sql_string(cut_sql_writer *at, cut_bytes text);
static inline const char *cut_sql_text(cut_sql_writer *at, const char *text) {
    return cut_sql_string(at, cut_bytes_of_text(text));
}
const char *cut_sql_literal(cut_sql_writer *at, cut_type type, const cut_cell *value_or_null);
const char *cut_sql_cast(cut_sql_writer *at, const char *value, cut_type type);

/* expression.c and pattern.c */

/* An expression in its very type, as a column must be. */
const char *cut_sql_column_value(cut_sql_writer *at, const cut_expression *expression);
const char *cut_sql_condition(cut_sql_writer *at, const cut_expression *filter);
const char *cut_sql_shift(cut_sql_writer *at, const char *time, int64_t by_us);
/* A PCRE pattern in terms that every dialect reads alike; or NULL. */
const char *cut_sql_pattern(cut_sql_writer *at, cut_bytes pattern);

/* step.c */

typedef struct {
    cut_texts columns; /* With none, all. */
    const char *from;  /* With its joins. */
    cut_texts conditions, groups, order;
    bool is_distinct;
    bool is_computed_once; /* And not merged into the steps that read it. */
} cut_sql_select;

const char *cut_sql_select_text(cut_sql_writer *at, const cut_sql_select *select);
void cut_sql_add_column(cut_sql_writer *at, cut_sql_select *select, const char *value,
                        const char *name);
/* What follows "order by". NULL is the greatest. */
const char *cut_sql_order(cut_sql_writer *at, const cut_texts *columns, bool is_descending);
/* Each of these writes named steps, and returns the last. node may be NULL. */
const char *cut_sql_step_of_text(cut_sql_writer *at, const cut_node *node, const char *stage,
                                 const char *as, const char *text);
const char *cut_sql_step(cut_sql_writer *at, const cut_node *node, const char *stage,
                         const cut_sql_select *select);
const char *cut_sql_listed_rows(cut_sql_writer *at, const char *stage, const cut_batch *rows,
                                const cut_texts *names);
/* wanted may be NULL, for all. */
const char *cut_sql_annotate(cut_sql_writer *at, const cut_node *node, const char *stage,
                             const char *from, const cut_computed_list *annotations,
                             const bool *wanted);
void cut_sql_blame(cut_sql_writer *at, cut_column_id id);

/* checks.c */

/* A node's `deleted` and filters, as they are written. */
typedef struct {
    const char *is_not_deleted; /* Or NULL. */
    cut_texts filters;
} cut_sql_tests;

/* A condition on the node's values as its source has them; or NULL. */
const char *cut_sql_check_values(cut_sql_writer *at, const cut_node *node);
/* The step that follows the annotations. */
const char *cut_sql_check_records(cut_sql_writer *at, const cut_node *node, const char *from,
                                  const cut_sql_tests *tests);

/* files.c */

typedef struct {
    const char *step;       /* With the node's values as its files have them. */
    const char *file, *row; /* Its columns that say where each record is. */
    const char *is_read;    /* The condition that a file's name is not a hidden one. */
} cut_sql_file_rows;

/* A condition that holds, or else fails the query. */
const char *cut_sql_check_files(cut_sql_writer *at, const cut_node *node,
                                const cut_sql_file_rows *rows);

/* source.c and records.c */

bool cut_sql_is_key(const cut_node *node, cut_column_id id);
const char *cut_sql_read(cut_sql_writer *at, const cut_node *node, cut_texts *position);
const cut_sql_records *cut_sql_records_of(cut_sql_writer *at, const cut_node *node);
/* Conditions that a time is before, or after, the cut moved by so much, as `closed` has it. */
const char *cut_sql_before(cut_sql_writer *at, const char *time, const char *cut, int64_t by_us);
const char *cut_sql_after(cut_sql_writer *at, const char *time, const char *cut, int64_t by_us);
const char *cut_sql_strictly_after(cut_sql_writer *at, const char *time, const char *cut,
                                   int64_t by_us);
/* Adds the conditions for a record to be a row at the cut moved by so much, whatever its age. */
void cut_sql_add_standing(cut_sql_writer *at, const cut_node *node, const char *cut, int64_t by_us,
                          cut_texts *conditions);
/* Adds the columns that put a node's rows in order: by date, and then as in the source. */
void cut_sql_add_order(cut_sql_writer *at, const cut_node *node, cut_texts *columns);

/* rows.c */

const char *cut_sql_cut_of(cut_sql_writer *at, const char *step);
void cut_sql_add_key(cut_sql_writer *at, const cut_key *key, cut_texts *columns);
/* That a node's rows in `step` belong to those of `above`. The parent's belong to their own key. */
void cut_sql_add_match(cut_sql_writer *at, const cut_node *node, const char *step,
                       const char *above, cut_texts *conditions);
void cut_sql_add_join(cut_sql_writer *at, cut_sql_select *select, const char *how, const char *step,
                      const cut_texts *conditions);
/* The conditions for a record to be a row at the asked cuts, whatever its age. */
cut_texts cut_sql_standing(cut_sql_writer *at, const cut_node *node, const char *asked);
/* The step with the rows that features read, each with its cut. */
const char *cut_sql_rows_at_cuts(cut_sql_writer *at, const cut_node *node, const char *above_rows);
/* The same of any age, and whatever their known_key. */
const char *cut_sql_earlier_rows(cut_sql_writer *at, const cut_node *node, const char *above_rows);
/* The rows of `node`, which lies on the way to `labelled`, each with those above it. */
const char *cut_sql_label_rows(cut_sql_writer *at, const cut_node *node, const cut_node *labelled,
                               const char *entities);

/* watermark.c */

/* A step with one row: the node's watermark, or NULL, in a column whose name goes to *name. */
const char *cut_sql_watermark(cut_sql_writer *at, const cut_node *node, const char **name);

/* finality.c */

/* Adds to the parent's rows what the next function reads, and returns their step. */
const char *cut_sql_join_watermarks(cut_sql_writer *at, const char *rows);
/* The condition that every label behind a column or a filter is final; NULL if it has none. */
const char *cut_sql_column_is_final(cut_sql_writer *at, cut_column_id id);
const char *cut_sql_filter_is_final(cut_sql_writer *at, const cut_expression *filter);

/* reduction.c */

typedef struct {
    const cut_node *node;
    bool is_labels;
    const char *rows;   /* The step. */
    const cut_key *key; /* With the cut, it makes a group. */
    cut_texts order;
} cut_sql_reduction;

const char *cut_sql_reduce(cut_sql_writer *at, const cut_sql_reduction *reduction);
/* Adds the reductions' columns to a select that has a left join to their step. */
void cut_sql_add_reductions(cut_sql_writer *at, const cut_reductions *reductions, const char *step,
                            cut_sql_select *select);

#endif
