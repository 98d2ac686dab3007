/* graph/rules/functions.h: what our rules may call beside SQLite's own functions.
 *
 *     suggest(typed, choices)   the end of a message, where the choices are one to a line
 *     is_written_out(value), holds_secret(address)   as in graph/secrets.h */
#ifndef CUT_GRAPH_RULES_FUNCTIONS_H
#define CUT_GRAPH_RULES_FUNCTIONS_H

#include <sqlite3.h>

void cut_add_rule_functions(sqlite3 *connection);

#endif
