/* service/reloads.h: the requests that a service read its files again, and how the last one went.
 * The main thread carries them out. Any thread may call any of these. */
#ifndef CUT_SERVICE_RELOADS_H
#define CUT_SERVICE_RELOADS_H

#include "base/arena.h"
#include "base/vocabulary.h"
#include "graph/name_set.h"

#include <jansson.h>

/* Each is taken on or refused by itself, so that a bad graph cannot keep a revoked token in use. */
typedef enum {
    CUT_RELOAD_GRAPH,
    CUT_RELOAD_TOKENS,
    CUT_RELOAD_CERTIFICATE,
    CUT_RELOAD_PARTS
} cut_reload_part;
extern const char *const cut_reload_part_names[CUT_RELOAD_PARTS];

/* Zeroed, it is empty. */
typedef struct {
    uint64_t number; /* It stands for this request and all earlier ones. They count from 1. */
    cut_names rebuilds, keeps_both;
    cut_arena arena;
} cut_reload_order;

typedef struct cut_reloads cut_reloads;

cut_reloads *cut_reloads_new(void);
void cut_reloads_free(cut_reloads *reloads);

/* Each of the two is NULL, a node's name, or an array of those. Returns the request's number. */
uint64_t cut_reloads_ask(cut_reloads *reloads, const json_t *rebuilds, const json_t *keeps_both);
/* Takes all that are waiting as one, if there are any. The caller then frees its arena. */
bool cut_reloads_take(cut_reloads *reloads, cut_reload_order *out);
/* Logs and shows why a part was refused or, with NULL, that it was not. */
void cut_reloads_set_refusal(cut_reloads *reloads, cut_reload_part part, const char *reason);
void cut_reloads_set_activity(cut_reloads *reloads, const char *activity, int64_t rows);
/* The requests up to this one are over. */
void cut_reloads_finish(cut_reloads *reloads, uint64_t number);
bool cut_reloads_has_finished(cut_reloads *reloads, uint64_t number);
/* As /v1/status has it. The caller owns it. */
json_t *cut_reloads_report(cut_reloads *reloads);

/* What the reason for a refusal calls the options that a reload has. */
cut_vocabulary cut_name_in_reload;

#endif
