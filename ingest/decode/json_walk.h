/* ingest/decode/json_walk.h: finds the values at some paths in a JSON text, through simdjson. */
#ifndef CUT_INGEST_DECODE_JSON_WALK_H
#define CUT_INGEST_DECODE_JSON_WALK_H

#include "ingest/decode/path.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    CUT_JSON_STRING,     /* Without its quotes and escapes. */
    CUT_JSON_WORD,       /* A number, true, false, null or NaN, as written and not checked. */
    CUT_JSON_NESTED,     /* An object or an array, as written. */
    CUT_JSON_OTHER_NAME, /* The name of a member that is on no path. */
} cut_json_kind;

typedef struct {
    void *context;
    /* Returning false ends the walk. */
    bool (*visit)(void *context, const cut_path *path, cut_json_kind kind, const char *text,
                  size_t size);
    bool wants_other_names;
} cut_json_visitor;

typedef struct cut_json_walker cut_json_walker;
cut_json_walker *cut_json_walker_new(void);
/* Returns NULL, or what is wrong with the text. */
const char *cut_json_walk(cut_json_walker *walker, const char *text, size_t size,
                          const cut_path *root, const cut_json_visitor *visitor);
void cut_json_walker_free(cut_json_walker *walker);

#ifdef __cplusplus
}
#endif
#endif
