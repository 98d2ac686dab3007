/* cluster/roster.h: which worker had each shard at one moment. It comes with a view of the
 * whole group, and never changes. */
#ifndef CUT_CLUSTER_ROSTER_H
#define CUT_CLUSTER_ROSTER_H

#include "cluster/peers.h"
#include "engine/query/freshness.h"
#include "state/view.h"

#include <jansson.h>

typedef struct cut_roster {
    json_t *reports;
    cut_peers *peers;
    cut_plan *own_plan; /* If it was fetched; it then owns the peers too. */
} cut_roster;

static inline bool cut_names_worker(const char *store) {
    return strncmp(store, "http://", strlen("http://")) == 0 ||
           strncmp(store, "https://", strlen("https://")) == 0;
}

/* Borrows plan and peers, and holds the reports. */
cut_store_view *cut_roster_view(const cut_plan *plan, json_t *reports, cut_peers *peers,
                                const cut_limits *limits);
/* Asks any worker for its own. Either file may be NULL. */
cut_status cut_roster_fetch(const char *url, const char *token_file, const char *ca_file,
                            const cut_limits *limits, cut_store_view **out, cut_error *err);
/* The answer to that. */
json_t *cut_roster_json(const cut_store_view *view);
void cut_roster_free(cut_roster *roster);

/* Fails unless the shard is ready, or is catching up and a stale answer will do. */
cut_status cut_roster_owner(const cut_roster *roster, uint32_t shard, cut_freshness_need need,
                            const char **url, cut_error *err);
/* The shards, for a status. */
json_t *cut_roster_describe(const cut_roster *roster);

#endif
