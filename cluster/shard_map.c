#include "cluster/shard_map.h"

#include "cluster/frames.h"
#include "cluster/report.h"

#include "base/json.h"
#include "state/slice_bytes.h"
#include <stdio.h>

static void free_map(cut_remote_rows *remote) {
    cut_shard_map *map = (cut_shard_map *)remote;
    if (map->url) {
        cut_peers_free(map->peers);
        cut_plan_free((cut_plan *)map->plan);
        cut_slice_free((cut_slice *)map->slice);
    }
    free(map->worker);
    json_decref(map->reports);
    free(map->url);
    free(map->token_file);
    free(map->ca_file);
    free(map);
}

cut_shard_map *cut_shard_map_new(const cut_group *group, const char *worker, json_t *reports,
                                 cut_peers *peers) {
    cut_shard_map *map = cut_alloc(1, sizeof *map);
    *map = (cut_shard_map){.remote.free = free_map,
                           .plan = group->plan,
                           .reports = json_incref(reports),
                           .slice = group->slice,
                           .slice_digest = group->slice_digest,
                           .worker = cut_copy_text(worker),
                           .peers = peers};
    return map;
}

json_t *cut_shard_map_json(const cut_shard_map *map) {
    const cut_plan *plan = map->plan;
    return json_pack("{s:i,s:o,s:s,s:s,s:O,s:s,s:I}", "protocol", CUT_PROTOCOL, "graph",
                     cut_json_text(plan->path), "text", plan->text, "plan_digest",
                     plan->digest.text, "reports", map->reports, "worker", map->worker, "slice",
                     (json_int_t)map->slice_digest);
}

static cut_status recall_plan(const char *url, const json_t *answer, cut_plan **out,
                              cut_error *err) {
    if (json_integer_value(json_object_get(answer, "protocol")) != CUT_PROTOCOL)
        return CUT_FAIL(err, CUT_IO,
                        "%s is not a worker that cutline " CUTLINE_VERSION
                        " can talk to; use one release throughout",
                        url);
    cut_kept_plan kept = {(char *)cut_report_text(answer, "graph"), ".",
                          (char *)cut_report_text(answer, "text"), .facts.bytes = ""};
    (void)snprintf(kept.digest.text, sizeof kept.digest.text, "%s",
                   cut_report_text(answer, "plan_digest"));
    cut_status status = cut_plan_recall(&kept, out, err);
    size_t shards = json_array_size(json_object_get(answer, "reports"));
    return status == CUT_OK && (shards == 0 || shards != (*out)->group.shards)
               ? cut_frames_are_cut_short(url, err)
               : status;
}

static cut_status get(cut_peers *peers, const char *url, const char *path, cut_buffer *out,
                      cut_error *err) {
    char *base = cut_copy_text(url);
    if (base[strlen(base) - 1] == '/') base[strlen(base) - 1] = '\0';
    cut_status status = cut_peers_ask(
        peers, &(cut_question){base, path, .observer = &(cut_observer){0}, .answer = out}, err);
    free(base);
    return status;
}

static cut_status ask_for_shard_map(cut_peers *peers, const char *url, json_t **out,
                                    cut_error *err) {
    cut_buffer text = {0};
    cut_status status = get(peers, url, CUT_SHARD_MAP_PATH, &text, err);
    *out = json_loads(cut_buffer_text(&text), 0, NULL);
    cut_buffer_free(&text);
    return status;
}

static cut_status ask_for_slice(cut_peers *peers, const char *url, const cut_slice **out,
                                cut_error *err) {
    cut_buffer bytes = {0};
    cut_status status = get(peers, url, CUT_SLICE_PATH, &bytes, err);
    if (status == CUT_OK) *out = cut_slice_decode((cut_bytes){cut_buffer_text(&bytes), bytes.size});
    cut_buffer_free(&bytes);
    return status == CUT_OK && !*out ? cut_frames_are_cut_short(url, err) : status;
}

cut_status cut_shard_map_fetch(const char *url, const char *token_file, const char *ca_file,
                               cut_shard_map **out, cut_error *err) {
    if (!token_file)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a worker answers only to its token; add --token-file FILE or, where "
                        "that is not taken, give a shard's folder");
    cut_peers *peers = NULL;
    cut_plan *plan = NULL;
    json_t *answer = NULL;
    cut_status status = cut_peers_open(token_file, ca_file,
                                       strncmp(url, "https", strlen("https")) == 0, &peers, err);
    if (status == CUT_OK) status = ask_for_shard_map(peers, url, &answer, err);
    if (status == CUT_OK) status = recall_plan(url, answer, &plan, err);
    cut_group group = {.plan = plan,
                       .slice_digest =
                           (uint64_t)json_integer_value(json_object_get(answer, "slice"))};
    if (status == CUT_OK && group.slice_digest)
        status = ask_for_slice(peers, url, &group.slice, err);
    if (status == CUT_OK) {
        *out = cut_shard_map_new(&group, cut_report_text(answer, "worker"),
                                 json_object_get(answer, "reports"), peers);
        (*out)->url = cut_copy_text(url);
        (*out)->token_file = cut_copy_text(token_file);
        (*out)->ca_file = ca_file ? cut_copy_text(ca_file) : NULL;
    } else {
        cut_plan_free(plan);
        cut_peers_free(peers);
    }
    json_decref(answer);
    return status;
}

uint32_t cut_shard_map_store_of_key(const cut_shard_map *map, cut_type type, cut_cell key) {
    const cut_group_spec *group = &map->plan->group;
    return cut_plan_has_events(map->plan)
               ? group->shards
               : cut_key_partition(group->partitioner, group->shards, type, key);
}

cut_status cut_shard_map_owner(const cut_shard_map *shard_map, uint32_t shard,
                               cut_freshness_need need, const char **url, cut_error *err) {
    const json_t *report = json_array_get(shard_map->reports, shard);
    *url = report ? cut_report_text(report, "worker") : shard_map->worker;
    if (!report) return CUT_OK;
    if (**url && !cut_report_has_slice(report, shard_map->slice_digest))
        return CUT_FAIL(err, CUT_IO,
                        "shard %u holds another slice, at %s; give every worker the same slice, "
                        "and the group a new name",
                        shard, *url);
    bool is_catching_up = strcmp(cut_report_text(report, "state"), CUT_CATCHING_UP) == 0;
    if (cut_report_is_ready(report) || (is_catching_up && need.takes_stale)) return CUT_OK;
    if (is_catching_up)
        return CUT_FAIL(err, CUT_IO,
                        "shard %u of %zu is missing: it is catching up, at %s; wait for that, or "
                        "read what is there with --stale",
                        shard, json_array_size(shard_map->reports), *url);
    return CUT_FAIL(
        err, CUT_IO,
        "shard %u of %zu is missing: it is %s%s%s; try again once `cutline status` shows it ready",
        shard, json_array_size(shard_map->reports), cut_report_text(report, "state"),
        **url ? ", at " : "", *url);
}

cut_status cut_shard_map_answerers(const cut_shard_map *shard_map, uint32_t shard,
                                   cut_freshness_need need, cut_names *urls, cut_arena *arena,
                                   cut_error *err) {
    const json_t *report = json_array_get(shard_map->reports, shard);
    const json_t *standbys = json_object_get(report, "standbys");
    const char *owner = NULL;
    cut_status status = cut_shard_map_owner(shard_map, shard, need, &owner, err);
    bool is_first = status == CUT_OK && (!report || cut_report_is_ready(report));
    if (is_first) CUT_ARENA_PUSH(arena, *urls, owner);
    for (size_t i = 0; i < json_array_size(standbys); i++) {
        const char *url = cut_report_text(json_array_get(standbys, i), "worker");
        if (cut_report_is_ready(json_array_get(standbys, i)) &&
            !(is_first && strcmp(url, owner) == 0))
            CUT_ARENA_PUSH(arena, *urls, url);
    }
    if (status == CUT_OK && !is_first) CUT_ARENA_PUSH(arena, *urls, owner);
    return urls->count > 0 ? CUT_OK : status;
}

static json_t *describe_standbys(const json_t *report) {
    const json_t *standbys = json_object_get(report, "standbys");
    json_t *described = json_array();
    for (size_t i = 0; i < json_array_size(standbys); i++) {
        const json_t *standby = json_array_get(standbys, i);
        json_array_append_new(described,
                              json_pack("{s:s,s:s,s:o}", "state", cut_report_text(standby, "state"),
                                        "worker", cut_report_text(standby, "worker"), "age",
                                        cut_json_age(cut_report_age(standby))));
    }
    return described;
}

json_t *cut_shard_map_describe(const cut_shard_map *shard_map) {
    json_t *shards = json_array();
    for (size_t i = 0; i < json_array_size(shard_map->reports); i++) {
        const json_t *report = json_array_get(shard_map->reports, i);
        json_array_append_new(shards,
                              json_pack("{s:O?,s:O?,s:O?,s:o,s:o,s:o,s:o}", "state",
                                        json_object_get(report, "state"), "worker",
                                        json_object_get(report, "worker"), "plan_digest",
                                        json_object_get(report, "plan_digest"), "watermark",
                                        cut_json_time(cut_report_time(report, "watermark")), "age",
                                        cut_json_age(cut_report_age(report)), "checkpoint",
                                        cut_json_time(cut_report_time(report, "checkpoint")),
                                        "standbys", describe_standbys(report)));
    }
    return shards;
}
