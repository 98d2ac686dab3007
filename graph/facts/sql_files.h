/* graph/facts/sql_files.h: every .sql file under graph/, which the build puts in the program. */
#ifndef CUT_GRAPH_FACTS_SQL_FILES_H
#define CUT_GRAPH_FACTS_SQL_FILES_H

typedef struct {
    const char *folder, *name; /* The innermost folder, and the name without ".sql". */
    const char *sql;
} cut_sql_file;

/* In the order of their paths. The last has no name. */
extern const cut_sql_file cut_sql_files[];

#endif
