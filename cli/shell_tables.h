/* cli/shell_tables.h: a store's tables and columns, by the names that a query gives them. */
#ifndef CUT_CLI_SHELL_TABLES_H
#define CUT_CLI_SHELL_TABLES_H

#include "api/session.h"
#include "cli/line_editor.h"

/* Adds the words that Tab may complete in a query. They last as long as the plan. */
void cut_shell_list_words(const cut_plan *plan, cut_word_list *words);
void cut_shell_print_tables(cutline_session *session);
cutline_status cut_shell_print_columns(const cut_plan *plan, const char *name);

#endif
