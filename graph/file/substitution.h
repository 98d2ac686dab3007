/* graph/file/substitution.h: replaces the variables in a graph's values while it is read, and then
 * gives the graph's text with those values written in. A store or a saved plan keeps that text, so
 * it means the same in any environment. */
#ifndef CUT_GRAPH_FILE_SUBSTITUTION_H
#define CUT_GRAPH_FILE_SUBSTITUTION_H

#include "base/buffer.h"
#include "graph/file/draft.h"

#include <yaml.h>

enum { CUT_MOST_VARIABLES = 256 };

typedef enum { CUT_AS_WRITTEN, CUT_AS_TEXT, CUT_AS_SQL } cut_scalar_use;

/* Start with the first four members set. The rest lives in the arena. */
typedef struct {
    yaml_document_t *yaml;
    cut_faults *faults;
    cut_arena *arena;
    bool reads_environment; /* If not, a variable is a fault. */
    /* For each of the document's nodes that names a variable, what the text is to hold. */
    const char **kept;
    size_t kept_bytes;
    CUT_LIST(cut_bytes) checked_names; /* Those that are known not to be secrets. */
} cut_substitution;

/* The value of a scalar, in the arena; or NULL after a fault. */
const char *cut_substitute(cut_substitution *substitution, const yaml_node_t *scalar,
                           cut_scalar_use use);

/* Adds the text that the document was loaded from, with its values written in, each on the lines
 * that it had. It adds nothing if no value has changed. */
void cut_add_substituted_text(const cut_substitution *substitution, const char *text,
                              cut_buffer *out);

/* As cut_draft_read, for a graph that a user wrote. */
cut_status cut_draft_substitute(const char *text, const char *path, const char *folder,
                                bool reads_environment, cut_draft *out, cut_error *err);

#endif
