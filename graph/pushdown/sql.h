/* graph/pushdown/sql.h: writes a plan as one SQL query that gives the evaluator's values. */
#ifndef CUT_GRAPH_PUSHDOWN_SQL_H
#define CUT_GRAPH_PUSHDOWN_SQL_H

#include "graph/audience.h"

typedef enum { CUT_DUCKDB, CUT_POSTGRES, CUT_REDSHIFT, CUT_SNOWFLAKE, CUT_DATABRICKS } cut_dialect;
extern const char *const cut_dialect_names[]; /* They end with NULL. */

/* A query that meets a bad record fails, and the database's error has the reason between these. */
#define CUT_SQL_BAD_RECORD "a bad record in "
#define CUT_SQL_BAD_END ". Fix that, or ingest into a store"

/* Cuts, keys and a spine's rows are written into the query. */
enum { CUT_MOST_SQL_ROWS = 10000 };

typedef enum {
    CUT_SQL_STAND_IN, /* The dialect cannot read it: a table with the node's name stands for it. */
    CUT_SQL_TABLE,
    CUT_SQL_CSV,
    CUT_SQL_PARQUET,
} cut_sql_source_kind;

typedef struct {
    cut_sql_source_kind kind;
    const char *schema, *table;
    const char *cursor;   /* The column that puts a table's rows in source order; or NULL. */
    const char *files;    /* A glob. */
    const char *root;     /* What all their names start with. */
    const char *hidden;   /* A regular expression for the rest of a name to leave out; or NULL. */
    const char *obstacle; /* What about it no SQL can read, to be refused; or NULL. */
} cut_sql_source;

typedef struct {
    const cut_plan *plan;
    cut_dialect dialect;
    const cut_sql_source *sources; /* By node. */

    cut_audience audience;
    cut_column_ids outputs;
    const bool *wanted_columns, *wanted_nodes; /* What the outputs rest on. */

    /* If it is given, this time takes the place of every node's watermark for labels. */
    bool has_complete_until;
    int64_t complete_until_us;

    cut_batch cuts;         /* One column. */
    const cut_batch *keys;  /* The parts of the keys of a slice; or NULL. */
    const cut_batch *spine; /* Instead of those: the key's parts, the cut and `passed`; or NULL. */
    cut_headings passed;
} cut_sql_request;

/* Its columns are the outputs and then those passed. What the dialect cannot express exactly is
 * CUT_BAD_REQUEST, with a line of the message for each, which starts with file:line. */
cut_status cut_plan_write_sql(const cut_sql_request *request, cut_buffer *out, cut_error *err);

#endif
