/* ingest/uri.h: a source as written in a graph: [scheme://host/]path[?name=value&...]. */
#ifndef CUT_INGEST_URI_H
#define CUT_INGEST_URI_H

#include "base/file.h"
#include "graph/plan.h"

typedef struct {
    const char *scheme; /* "" for a path. */
    const char *host;
    const char *path;
    cut_settings options;
} cut_uri;

/* Replaces each ${NAME} by that variable, which must be set or have a default. *out is in arena. */
cut_status cut_expand_variables(const char *text, cut_arena *arena, const char **out,
                                cut_error *err);
/* Expands variables too. A "?" starts options only when a "=" follows, since globs use it. */
cut_status cut_uri_parse(const char *text, cut_arena *arena, cut_uri *out, cut_error *err);
/* Refuses an option that is not among names, which end with NULL. */
cut_status cut_uri_allow(const cut_uri *uri, const char *const *names, cut_error *err);
const char *cut_settings_find(const cut_settings *settings, const char *name); /* Or NULL. */
/* An option of a source as written, even if another part of it has a variable that is not set.
 * "" if it has no such option. */
const char *cut_source_option(const cut_source_address *address, const char *name,
                              cut_arena *arena);
/* Sets *out to an option's index among choices, which end with NULL, if the option is given. */
cut_status cut_uri_choose(const cut_uri *uri, const char *name, const char *const *choices,
                          int *out, cut_error *err);

#endif
