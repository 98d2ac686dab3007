#include "cluster/shard_map.h"

#include "cluster/frames.h"
#include "cluster/report.h"

#include "base/json.h"
#include <stdio.h>

static void free_map(cut_remote_rows *remote) {
    cut_shard_map *map = (cut_shard_map *)remote;
    if (map->url) {
        cut_peers_free(map->peers);
        cut_plan_free((cut_plan *)map->plan);
    }
    json_decref(map->reports);
    free(map->url);
    free(map->token_file);
    free(map->ca_file);
    free(map);
}

cut_shard_map *cut_shard_map_new(const cut_plan *plan, json_t *reports, cut_peers *peers) {
    cut_shard_map *map = cut_alloc(1, sizeof *map);
    *map = (cut_shard_map){
        .remote.free = free_map, .plan = plan, .reports = json_incref(reports), .peers = peers};
    return map;
}

json_t *cut_shard_map_json(const cut_shard_map *map) {
    const cut_plan *plan = map->plan;
    return json_pack("{s:i,s:o,s:s,s:s,s:O}", "protocol", CUT_PROTOCOL, "graph",
                     cut_json_text(plan->path), "text", plan->text, "plan_digest",
                     plan->digest.text, "reports", map->reports);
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

static cut_status ask_for_shard_map(cut_peers *peers, const char *url, json_t **out,
                                    cut_error *err) {
    char *base = cut_copy_text(url);
    if (base[strlen(base) - 1] == '/') base[strlen(base) - 1] = '\0';
    cut_buffer text = {0};
    cut_status status = cut_peers_ask(
        peers,
        &(cut_question){base, CUT_SHARD_MAP_PATH, .observer = &(cut_observer){0}, .answer = &text},
        err);
    *out = json_loads(cut_buffer_text(&text), 0, NULL);
    cut_buffer_free(&text);
    free(base);
    return status;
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
    if (status == CUT_OK) {
        *out = cut_shard_map_new(plan, json_object_get(answer, "reports"), peers);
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

cut_status cut_shard_map_owner(const cut_shard_map *shard_map, uint32_t shard,
                               cut_freshness_need need, const char **url, cut_error *err) {
    const json_t *report = json_array_get(shard_map->reports, shard);
    *url = cut_report_text(report, "worker");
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

json_t *cut_shard_map_describe(const cut_shard_map *shard_map) {
    json_t *shards = json_array();
    for (size_t i = 0; i < json_array_size(shard_map->reports); i++) {
        const json_t *report = json_array_get(shard_map->reports, i);
        json_array_append_new(shards,
                              json_pack("{s:O?,s:O?,s:O?,s:o,s:o,s:o}", "state",
                                        json_object_get(report, "state"), "worker",
                                        json_object_get(report, "worker"), "plan_digest",
                                        json_object_get(report, "plan_digest"), "watermark",
                                        cut_json_time(cut_report_time(report, "watermark")), "age",
                                        cut_json_age(cut_report_age(report)), "checkpoint",
                                        cut_json_time(cut_report_time(report, "checkpoint"))));
    }
    return shards;
}
