/* engine/inspect/inspection.h: the commands that look into values. Each takes a cut_inspection and
 * gives a report in JSON, which it can also write as text. The command line, the C library and HTTP
 * fill the same struct. A command reads one view, on the caller's thread, and changes no store. */
#ifndef CUT_ENGINE_INSPECT_INSPECTION_H
#define CUT_ENGINE_INSPECT_INSPECTION_H

#include "base/observer.h"
#include "engine/query/request.h"

#include <jansson.h>

enum { CUT_MOST_OPERANDS = 2, CUT_USUAL_LISTED = 100, CUT_MOST_LISTED = 10000 };

/* It borrows all that it points to. */
typedef struct cut_inspection {
    /* The view, the audience, the slice, the cuts and the columns, as for an export. */
    const cut_snapshot_request *request;
    const char *operands[CUT_MOST_OPERANDS];
    const cut_plan *graph; /* Another graph than the store's; or NULL. */
    const char *role;      /* By name, for that graph; or NULL. */
    size_t limit;          /* How many rows or examples to list. */
    /* The caller is a service's client, for whom no file, source or variable may be read. */
    bool is_over_http;
    const cut_observer *observer;
} cut_inspection;

/* What a command takes beside its operands, a role and a format. */
enum {
    CUT_TAKES_CUT = 1,    /* One, which is now unless it is given. */
    CUT_TAKES_CUTS = 2,   /* Those of an export, or its choice of events. */
    CUT_TAKES_DATES = 4,  /* From and to, in the request's `events`. */
    CUT_TAKES_LABELS = 8, /* --no-labels and --complete-until */
    CUT_TAKES_SLICE = 16, /* A percent or keys. */
    CUT_TAKES_COLUMNS = 32,
    CUT_TAKES_LIMIT = 64,
    CUT_TAKES_GRAPH = 128,
};

typedef struct {
    const char *name;
    const char *operands[CUT_MOST_OPERANDS]; /* As HTTP names them. Each is required. */
    unsigned takes;
    bool is_of_one_entity; /* It costs about a lookup, so a service runs many at once. */
    /* The caller owns *report, an object, which may be set even when this fails. */
    cut_status (*run)(const cut_inspection *inspection, json_t **report, cut_error *err);
    void (*write_text)(const json_t *report, cut_buffer *out);
    /* Or NULL. Whether the report shows a fault, which it then puts in err. The program exits 1. */
    bool (*finds_fault)(const json_t *report, cut_error *err);
    /* Or NULL. For one that each of a group's shards runs on its own entities: adds a shard's
     * report to that of the shards before it. */
    void (*merge)(const cut_inspection *inspection, json_t *whole, const json_t *part);
} cut_inspector;

const cut_inspector *cut_inspector_find(const char *name); /* Or NULL. */

/* Call this and not its `run`. In a group, one that reads stored rows runs where those are. */
cut_status cut_inspect(const cut_inspector *inspector, const cut_inspection *inspection,
                       json_t **report, cut_error *err);

static inline const cut_plan *cut_inspection_plan(const cut_inspection *inspection) {
    return cut_store_plan(inspection->request->view->store);
}
/* A copy of its request, which the caller may change, and then frees or gives to cut_snapshot_open.
 */
cut_snapshot_request *cut_inspection_request(const cut_inspection *inspection);
/* Refuses a group of workers, for a command that reads a store's own rows. */
cut_status cut_inspection_check_is_local(const cut_inspection *inspection, const char *command,
                                         cut_error *err);
/* Reads --limit. text is NULL if it is not given. */
cut_status cut_limit_parse(const char *text, size_t *out, cut_error *err);

#endif
