/* ingest/decode/json_walk.h: finds the values at some paths in a JSON text, through simdjson. */
#ifndef CUT_INGEST_DECODE_JSON_WALK_H
#define CUT_INGEST_DECODE_JSON_WALK_H

#include "ingest/decode/path.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A name as it is written in the objects at one place. Records mostly have their members in one
 * order, so the walker remembers which came next, and asks for a member only when that fails. */
typedef struct cut_json_member cut_json_member;
struct cut_json_member {
    const char *name;
    size_t name_size;
    const cut_path *path; /* NULL if nothing is read from it. */
    cut_json_member *first_inside, *next;
};

typedef enum {
    CUT_JSON_STRING, /* Without its quotes and escapes. */
    CUT_JSON_WORD,   /* A number, true, false, null or NaN, as written and not checked. */
    CUT_JSON_NESTED, /* An object or an array, as written. */
    CUT_JSON_UNREAD, /* The start of the value of a member that has no path, as written. */
} cut_json_kind;

typedef struct {
    void *context;
    /* The member of that name within an object; NULL to pass over it. It must outlive the root. */
    cut_json_member *(*find)(void *context, cut_json_member *object, const char *name, size_t size);
    /* Returning false ends the walk. */
    bool (*visit)(void *context, cut_json_member *member, cut_json_kind kind, const char *text,
                  size_t size);
} cut_json_visitor;

typedef struct cut_json_walker cut_json_walker;
cut_json_walker *cut_json_walker_new(void);
/* Returns NULL, or what is wrong with the text. */
const char *cut_json_walk(cut_json_walker *walker, const char *text, size_t size,
                          cut_json_member *root, const cut_json_visitor *visitor);
/* Gives each item of an array as it is written, until visit returns false. Returns whether the text
 * is one array. */
bool cut_json_split_array(cut_json_walker *walker, const char *text, size_t size,
                          bool (*visit)(void *context, const char *item, size_t size),
                          void *context);
void cut_json_walker_free(cut_json_walker *walker);

#ifdef __cplusplus
}
#endif
#endif
