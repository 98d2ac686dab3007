#include "cluster/host.h"

cut_status cut_host_enter(cut_host *host, uint32_t store, cut_held_store **out, cut_error *err) {
    const cut_group *group = &host->worker->group;
    *out = NULL;
    if (!host->is_set_up) return CUT_FAIL(err, CUT_IO, CUT_NOT_OPEN_YET);
    if (store != group->shards || !cut_plan_has_events(group->plan))
        return cut_shard_table_enter(host->shard_table, store, out, err);
    cut_status status = cut_held_store_enter(&host->copied, err);
    *out = status == CUT_OK ? &host->copied : NULL;
    return status;
}

static bool has_caught_up(cut_held_store *held) {
    return cut_service_status_age(held->service_status) != CUT_NOT_CAUGHT_UP;
}

cut_status cut_host_enter_any(cut_host *host, uint32_t store, cut_held_store **out,
                              cut_error *err) {
    cut_status status = cut_host_enter(host, store, out, err);
    if (status == CUT_OK && has_caught_up(*out)) return CUT_OK;
    cut_held_store *standby = cut_standbys_enter(host->standbys, store);
    if (!standby) return status;
    if (!has_caught_up(standby)) {
        cut_held_store_leave(standby);
        return status;
    }
    if (status == CUT_OK) cut_held_store_leave(*out);
    *out = standby;
    return CUT_OK;
}
