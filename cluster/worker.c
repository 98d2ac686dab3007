#include "cluster/worker.h"

size_t cut_worker_count_stores(const cut_worker *worker) {
    size_t count =
        worker->owned_count + worker->standby_count + cut_group_has_copied_nodes(&worker->group);
    /* An event graph's shards store no rows. */
    return cut_plan_has_events(worker->group.plan) ? 1 : CUT_MAX(count, 1);
}

json_t *cut_worker_manifest(const cut_worker *worker, uint32_t store) {
    return store < worker->group.shards
               ? cut_shard_registry_get(worker->registry, store, CUT_CHECKPOINT)
               : cut_shard_registry_get(worker->registry, 0, CUT_COPIED_CHECKPOINT);
}

cut_checkpoint_places cut_worker_checkpoint_places(const cut_worker *worker, uint32_t store,
                                                   const cut_observer *observer, cut_arena *arena) {
    const cut_group *group = &worker->group;
    return (cut_checkpoint_places){
        .store = cut_group_store_folder(group, store, arena),
        .archive = {cut_address_within(&group->checkpoints,
                                       cut_group_store_name(group, store, arena), arena),
                    observer},
        .published = cut_worker_manifest(worker, store)};
}

bool cut_worker_checkpoints_copied(const cut_worker *worker) {
    json_t *manifest = cut_worker_manifest(worker, worker->group.shards);
    bool has_one = manifest != NULL;
    json_decref(manifest);
    return has_one || cut_group_has_copied_nodes(&worker->group);
}

int64_t cut_worker_checkpointed_offset(const cut_worker *worker, uint32_t store) {
    json_t *manifest = cut_worker_manifest(worker, store);
    int64_t offset = json_integer_value(json_object_get(manifest, "journal"));
    json_decref(manifest);
    return offset;
}

int64_t cut_worker_first_needed_offset(const cut_worker *worker) {
    uint32_t stores = worker->group.shards + cut_worker_checkpoints_copied(worker);
    int64_t least = INT64_MAX;
    for (uint32_t store = 0; store < stores; store++)
        least = CUT_MIN(least, cut_worker_checkpointed_offset(worker, store));
    return least;
}
