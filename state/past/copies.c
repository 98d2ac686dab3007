/* A group has several copies of a store, each with commits of its own. All read the same sources,
 * so another copy's positions say which of this one's rows it had. Its counts and times say little.
 */
#include "base/timestamp.h"
#include "state/past/parts.h"

/* Between the clocks of two workers. */
#define LARGEST_SKEW_US (60 * CUT_SECOND_US)

cut_commit_origin cut_commit_origin_of(const cut_store *store, const cut_node *node) {
    const cut_store *part = cut_store_part_with(store, node);
    return (cut_commit_origin){part->opened_us, part->shape.commit_us};
}

uint32_t cut_joined_shard(const cut_store *store) {
    return store->shard == store->copied ? 0 : store->shard->slice->partition.index;
}

/* A checkpoint has an earlier writer's commits up to the last before the next opening. */
bool cut_past_has_been_through(const cut_past *past, const cut_node *node,
                               cut_commit_origin origin) {
    const cut_past_part *part = past->nodes[node->index].part;
    if (origin.opened_us == part->today->opened_us) return true;
    for (size_t i = 1; i < part->pauses.count; i++) {
        if (part->pauses.items[i - 1].opened_us == origin.opened_us)
            return origin.commit_us <= part->pauses.items[i].last_commit_us;
    }
    return false;
}

/* The journal lacks what was dropped before a time. That does no harm if the other copy had by then
 * read all that this one had. */
static cut_past_loss loss_unless_caught_up(cut_past *past, int64_t time_us, cut_past_loss loss) {
    int64_t caught_up_us = past->commit->caught_up_us;
    if (caught_up_us < time_us + LARGEST_SKEW_US) past->doubt = loss;
    return caught_up_us < time_us ? loss : CUT_PAST_IS_WHOLE;
}

cut_past_loss cut_past_loss_in_other_copy(const cut_past_node *at, int64_t current_us) {
    cut_past *past = at->past;
    const cut_committed_node *then = &past->commit->nodes.items[at->node->index];
    int64_t start_us = at->part->journal_start_us;
    if (then->recorded > at->today->recorded) return CUT_PAST_NEVER_COMMITTED;
    if (current_us < start_us) past->doubt = CUT_PAST_OTHER_COPY;
    if (then->lineage.erasures > at->today->lineage.erasures) past->doubt = CUT_PAST_FORGOTTEN;
    if (then->lineage.retries != at->today->lineage.retries) past->doubt = CUT_PAST_RETRIED;
    if (cut_node_drops_repeats(at->node) && !at->node->holds_events)
        return loss_unless_caught_up(past, start_us, CUT_PAST_OTHER_COPY);
    if (!cut_node_is_event_parent(at->node) || past->first_retractions == 0)
        return CUT_PAST_IS_WHOLE;
    return at->last_erasure_us > start_us
               ? loss_unless_caught_up(past, at->last_erasure_us, CUT_PAST_FORGOTTEN)
               : loss_unless_caught_up(past, start_us, CUT_PAST_OTHER_COPY);
}
