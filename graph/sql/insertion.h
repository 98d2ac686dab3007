/* graph/sql/insertion.h: adds a variable's text to a fragment so that it stays one value. */
#ifndef CUT_GRAPH_SQL_INSERTION_H
#define CUT_GRAPH_SQL_INSERTION_H

#include "base/buffer.h"

/* How far the fragment has been scanned. Start with it zeroed. */
typedef struct {
    size_t scanned;
    char quote;      /* The one that is open there; or 0. */
    bool is_unclear; /* It has a comment, or a string whose rules are not the plain ones. */
} cut_sql_place;

/* Within quotes the text may be any. Elsewhere it must be one number or word, or this adds nothing
 * and gives false. */
bool cut_sql_insert(cut_buffer *sql, cut_sql_place *place, const char *text);

#endif
