/* graph/sql/translate.h: turns PostgreSQL's tree of an expression into ours. */
#ifndef CUT_GRAPH_SQL_TRANSLATE_H
#define CUT_GRAPH_SQL_TRANSLATE_H

#include "base/memory.h"
#include "graph/sql/syntax.h"

#include <pg_query/pg_query.pb-c.h>

/* PostgreSQL folds names to lower case and cuts them at 63 bytes. So it is given, for each name
 * that it would change, this byte and then the name's index in `names`. */
#define CUT_STAND_IN "\x01"

typedef struct {
    cut_arena *arena;
    CUT_LIST(const char *) names;
    int depth;
    bool failed; /* Only the first fault is reported; what is made after it is not used. */
    cut_error *err;
} cut_translator;

const cut_syntax *cut_translate(cut_translator *translator, const PgQuery__Node *given);
const char *cut_translate_name(cut_translator *translator, const char *name);
/* Says that `what` is not supported, and returns a placeholder. */
const cut_syntax *cut_translate_refuse(cut_translator *translator, const char *what);

#endif
