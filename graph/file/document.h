/* graph/file/document.h: reads typed values out of a YAML document. A value of the wrong shape is a
 * fault, and then reads as absent; an absent value (NULL) reads as empty. */
#ifndef CUT_GRAPH_FILE_DOCUMENT_H
#define CUT_GRAPH_FILE_DOCUMENT_H

#include "graph/file/substitution.h"

typedef struct {
    const char *key;
    cut_word word;
    int64_t time_us;
} cut_written_time;

typedef struct {
    yaml_document_t yaml;
    cut_faults faults;
    cut_arena *arena;
    cut_plan *settings;
    size_t values_read;               /* Aliases can make this far more than the file holds. */
    CUT_LIST(cut_written_time) times; /* Those that were read, in order. */
    cut_substitution *substitution;   /* NULL if the text has its variables' values written in. */
} cut_document;

typedef const yaml_node_t *cut_yaml;

/* Returns the root. The caller deletes document->yaml. */
cut_yaml cut_document_load(cut_document *document, const char *text);

static inline int cut_yaml_line(cut_yaml value) {
    return value ? (int)value->start_mark.line + 1 : 0;
}
static inline bool cut_yaml_is_map(cut_yaml value) {
    return value && value->type == YAML_MAPPING_NODE;
}

typedef struct {
    cut_word key;
    cut_yaml value; /* NULL if it is empty or null. */
} cut_yaml_entry;
typedef CUT_LIST(cut_yaml_entry) cut_yaml_map;
typedef CUT_LIST(cut_yaml) cut_yaml_list;

/* `what` names the value in messages. keys ends with NULL; or is NULL, to allow any. */
cut_yaml_map cut_yaml_as_map(cut_document *document, cut_yaml value, const char *what,
                             const char *const *keys);
cut_yaml cut_yaml_get(const cut_yaml_map *map, const char *key);
/* The same, but it is a fault, at `line`, for the key to be absent. */
cut_yaml cut_yaml_need(cut_document *document, const cut_yaml_map *map, const char *key,
                       const char *what, int line);
/* One value counts as a list of one. */
cut_yaml_list cut_yaml_as_list(cut_document *document, cut_yaml value);
cut_word cut_yaml_as_word(cut_document *document, cut_yaml value, const char *what);
/* A fragment, in which a variable's text is quoted as SQL needs. */
cut_word cut_yaml_as_sql(cut_document *document, cut_yaml value, const char *what);
/* An address or a connection setting. It may name secrets, so its variables stay as they are. */
cut_word cut_yaml_as_address(cut_document *document, cut_yaml value, const char *what);
cut_words cut_yaml_as_words(cut_document *document, cut_yaml value, const char *what);
/* The index among choices, which end with NULL; -1 if it is absent. */
int cut_yaml_as_choice(cut_document *document, cut_yaml value, const char *what,
                       const char *const *choices);
cut_duration cut_yaml_as_duration(cut_document *document, cut_yaml value, const char *what);
/* Tags or roles, as a set of `known`, which gains those that are new. */
cut_name_set cut_yaml_as_names(cut_document *document, cut_yaml value, const char *what,
                               cut_names *known);

/* False if it is absent. With no offset, it is in the settings' cut_zone. */
bool cut_yaml_as_time(cut_document *document, cut_yaml value, const char *what, int64_t *out_us);
/* zone is a name that was checked, or NULL for UTC. */
bool cut_parse_time_in(const char *zone, const char *text, int64_t *out_us);

#endif
