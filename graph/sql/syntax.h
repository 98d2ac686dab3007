/* graph/sql/syntax.h: SQL as a small tree, in which every operator and special form is a call by
 * name. Only translate.c and statement.c know PostgreSQL's own trees. */
#ifndef CUT_GRAPH_SQL_SYNTAX_H
#define CUT_GRAPH_SQL_SYNTAX_H

#include "base/value.h"

enum { CUT_LONGEST_FRAGMENT = 64 << 10, CUT_DEEPEST_FRAGMENT = 200 };

typedef enum {
    CUT_SYNTAX_COLUMN,  /* name */
    CUT_SYNTAX_LITERAL, /* type and value; name has the digits of a float with no exponent */
    CUT_SYNTAX_NULL,
    CUT_SYNTAX_STAR,
    CUT_SYNTAX_INTERVAL, /* Two int literals: months and microseconds. */
    CUT_SYNTAX_CAST,     /* type, and one argument; to CUT_DECIMAL, also any precision and scale */
    CUT_SYNTAX_CALL,     /* name, in lower case, and arguments */
} cut_syntax_kind;

typedef struct cut_syntax cut_syntax;
struct cut_syntax {
    cut_syntax_kind kind;
    const char *name;
    cut_type type;
    cut_cell value;
    size_t count;
    const cut_syntax **arguments;
    bool distinct;
    const cut_syntax *filter; /* Or NULL. */
    /* Only in trees that the planner writes; else 0. */
    int32_t column;    /* The very column that is meant, whatever else has its name. */
    int64_t window_us; /* An aggregate's own window. */
};

typedef struct {
    const cut_syntax *value;
    const char *alias;            /* Or NULL. */
    bool descending, nulls_first; /* In `order by`. */
} cut_term;

typedef struct {
    cut_term *items;
    size_t count;
} cut_terms;

typedef struct {
    cut_terms select, group_by, order_by;
    const char *from;        /* Or NULL. */
    const cut_syntax *where; /* Or NULL. */
    int64_t limit;           /* Or -1. */
} cut_statement;

/* Reads one `select`. Text that does not start with that word or with `where` is taken to follow
 * `lead`, which is one of the two. Faults are CUT_BAD_REQUEST. All of *out lives in arena. */
cut_status cut_statement_parse(const char *text, const char *lead, cut_arena *arena,
                               cut_statement *out, cut_error *err);

/* The size of text up to and with the semicolon that ends its first statement, or 0 if none does.
 * *is_in_quotes says whether it stops inside a string or a comment. */
size_t cut_statement_size(const char *text, bool *is_in_quotes);

/* For trees that the planner writes itself. They live in arena, and borrow names. */
cut_syntax *cut_syntax_column(cut_arena *arena, const char *name);
cut_syntax *cut_syntax_literal(cut_arena *arena, cut_type type, cut_cell value);
cut_syntax *cut_syntax_text(cut_arena *arena, const char *text);
cut_syntax *cut_syntax_cast(cut_arena *arena, const cut_syntax *value, cut_type type);
/* The arguments end at the first NULL. */
cut_syntax *cut_syntax_call(cut_arena *arena, const char *name, const cut_syntax *first,
                            const cut_syntax *second, const cut_syntax *third);

#endif
