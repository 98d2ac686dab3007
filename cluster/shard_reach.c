#include "cluster/shard_reach.h"

#include "cluster/erasure_entry.h"
#include "cluster/fan_out.h"
#include "state/erasure_reach.h"

typedef struct {
    const cut_shard_map *map;
    cut_bytes order;
    const cut_observer *observer;
    cut_slice **found;
} asking;

static cut_status take_reach(void *context, cut_bytes piece, cut_error *err) {
    const asking *at = context;
    cut_wire wire = {.rest = piece};
    cut_status status = cut_wire_reach(&wire, at->map->plan, at->found, err);
    return status == CUT_OK && wire.damaged ? cut_refuse_damaged_answer(err) : status;
}

/* Given a reach, it finds those of its keys that are shared. */
static cut_status ask(asking at, cut_slice *const *reach, cut_error *err) {
    const cut_plan *plan = at.map->plan;
    bool has_events = cut_plan_has_events(plan);
    cut_buffer body = {0};
    cut_wire_add(&body, reach != NULL);
    cut_wire_add_bytes(&body, at.order.bytes, at.order.size);
    if (reach) cut_wire_add_reach(&body, plan, reach);
    cut_part_head head = {.kind = CUT_PART_REACH, .store = has_events ? plan->group.shards : 0};
    cut_status status = cut_ask_stores(at.map,
                                       &(cut_common_question){head,
                                                              has_events ? 1 : plan->group.shards,
                                                              cut_bytes_of(&body),
                                                              {&at, take_reach},
                                                              at.observer,
                                                              NULL},
                                       err);
    cut_buffer_free(&body);
    return status;
}

static cut_status leave_out(cut_slice **list, const cut_slice *shared, cut_error *err) {
    cut_slice *all = *list;
    CUT_LIST(cut_cell) keys = {0};
    for (size_t i = 0; i < all->key_count; i++) {
        if (!cut_slice_holds(shared, all->key_type, all->keys[i])) CUT_PUSH(keys, all->keys[i]);
    }
    *list = NULL;
    cut_status status = cut_slice_of_keys(all->key_type, keys.items, keys.count, list, err);
    free(keys.items);
    cut_slice_free(all);
    return status;
}

cut_status cut_ask_for_reach(const cut_shard_map *map, cut_bytes order, cut_slice **reach,
                             const cut_observer *observer, cut_error *err) {
    size_t count = map->plan->nodes.count;
    cut_status status = ask((asking){map, order, observer, reach}, NULL, err);
    bool may_be_shared = false;
    for (size_t i = 1; i < count; i++) may_be_shared |= reach[i] != NULL;
    if (status != CUT_OK || !may_be_shared) return status;
    cut_slice **shared = cut_reach_new(map->plan);
    status = ask((asking){map, order, observer, shared}, reach, err);
    for (size_t i = 1; status == CUT_OK && i < count; i++) {
        if (reach[i] && shared[i]) status = leave_out(&reach[i], shared[i], err);
    }
    cut_reach_free(map->plan, shared);
    return status;
}

cut_status cut_answer_with_reach(cut_part *part, cut_error *err) {
    const cut_store *store = part->view->store;
    const cut_plan *plan = cut_store_plan(store);
    bool seeks_shared = cut_wire_number(&part->question);
    cut_slice **given = cut_reach_new(plan);
    cut_slice **found = cut_reach_new(plan);
    cut_buffer piece = {0};
    cut_erasure what;
    cut_status status = cut_wire_erasure(&part->question, plan, given, &what, err);
    if (status == CUT_OK && part->question.damaged) status = cut_refuse_damaged_question(err);
    if (status == CUT_OK && what.kind == CUT_ERASE_ENTITIES)
        status = (seeks_shared ? cut_erasure_find_shared : cut_erasure_find_reach)(store, &what,
                                                                                   found, err);
    cut_wire_add_reach(&piece, plan, found);
    if (status == CUT_OK && piece.size > 0)
        status = part->answer.take(part->answer.context, cut_bytes_of(&piece), err);
    cut_buffer_free(&piece);
    cut_erasure_free(&what);
    cut_reach_free(plan, given);
    cut_reach_free(plan, found);
    return status;
}
