#include "engine/profile/match_rates.h"

#include "engine/profile/distribution.h"
#include "engine/profile/variants.h"

cut_status cut_count_matches(const cut_snapshot_request *request, const cut_observer *observer,
                             cut_arena *arena, cut_match_list *out, cut_error *err) {
    *out = (cut_match_list){0};
    cut_node_list edges = cut_audited_edges(cut_request_plan(request), request->audience, arena);
    if (edges.count == 0) return CUT_OK;
    int64_t *totals = CUT_ZEROED(arena, int64_t, edges.count * CUT_COUNTS_OF_EDGE);
    cut_status status =
        cut_pass_total(&(cut_pass){request, observer, {.kind = CUT_COUNT_MATCHES}}, totals, err);
    for (size_t i = 0; status == CUT_OK && i < edges.count; i++) {
        const int64_t *counts = totals + i * CUT_COUNTS_OF_EDGE;
        CUT_ARENA_PUSH(arena, *out,
                       (cut_edge_matches){edges.items[i], counts[CUT_KEYED_ROWS],
                                          counts[CUT_MATCHED_ROWS], counts[CUT_REACHED_ROWS]});
    }
    return status;
}

json_t *cut_describe_matches(const cut_edge_matches *edge) {
    const cut_node *node = edge->node;
    const char *kind = node->role == CUT_REDUCED     ? "reduction"
                       : node->role == CUT_LOOKED_UP ? "lookup"
                                                     : "expansion";
    return json_pack("{s:s,s:s,s:s,s:I,s:I,s:o}", "from", node->above->name, "to", node->name,
                     "kind", kind, "rows", (json_int_t)edge->keyed, "matched",
                     (json_int_t)edge->matched, "match_rate",
                     cut_json_share(edge->matched, edge->keyed));
}
