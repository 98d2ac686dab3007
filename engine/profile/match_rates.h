/* engine/profile/match_rates.h: how many of the rows above each edge find a row below it. */
#ifndef CUT_ENGINE_PROFILE_MATCH_RATES_H
#define CUT_ENGINE_PROFILE_MATCH_RATES_H

#include "engine/profile/pass.h"

#include <jansson.h>

/* Summed over the cuts. engine/profile/variants.h says what each counts. */
typedef struct {
    const cut_node *node; /* The lower one. */
    int64_t keyed, matched, reached;
} cut_edge_matches;
typedef CUT_LIST(cut_edge_matches) cut_match_list;

/* For the edges that the audience's features rest on. *out lives in arena. */
cut_status cut_count_matches(const cut_snapshot_request *request, const cut_observer *observer,
                             cut_arena *arena, cut_match_list *out, cut_error *err);
json_t *cut_describe_matches(const cut_edge_matches *edge); /* The caller owns it. */

#endif
