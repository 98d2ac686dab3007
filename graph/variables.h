/* graph/variables.h: how a graph names an environment variable: ${NAME} or ${NAME:-default}. */
#ifndef CUT_GRAPH_VARIABLES_H
#define CUT_GRAPH_VARIABLES_H

#include "base/buffer.h"

typedef struct {
    const char *start, *end; /* Its "$", and just past its "}". */
    cut_bytes name;
    cut_bytes fallback; /* The default. Its bytes are NULL if there is none. */
} cut_variable;

/* Finds the first in the text. False if there is none, or if it has no "}". */
bool cut_find_variable(const char *text, cut_variable *out);
/* NULL if it is not set. As in a shell, one that has a default is not set if it is empty. */
const char *cut_variable_value(const cut_variable *variable);

/* Adds the text with each ${NAME:-default} made into its default where `takes_default` says so,
 * and elsewhere into ${NAME}. The marks of an address can then be told from a default's. */
void cut_add_without_defaults(cut_buffer *out, const char *text,
                              bool (*takes_default)(const cut_variable *variable));

/* Outside addresses, only a "${" before a letter or a "_" starts a variable, and "$${" there stands
 * for "${" itself. This finds the first such "${", escaped or not; or gives NULL. */
const char *cut_find_variable_start(const char *text);
void cut_add_with_variables_escaped(cut_buffer *out, const char *text);
void cut_unescape_variables(char *text);

#endif
