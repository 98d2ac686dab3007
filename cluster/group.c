#include "cluster/group.h"

#include "engine/output/folder.h"
#include "state/slice_bytes.h"

#include <unistd.h>
#include <xxhash.h>

#define TOPIC_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
enum { LONGEST_NAME = 100 };

static cut_status parse_address(cut_group *group, cut_error *err) {
    cut_status status = cut_uri_parse(group->plan->group.uri, &group->arena, &group->uri, err);
    if (status != CUT_OK) return status;
    const char *name = group->uri.path;
    size_t size = strlen(name);
    if (strcmp(group->uri.scheme, "kafka") != 0 || size == 0 || size > LONGEST_NAME ||
        strspn(name, TOPIC_LETTERS) != size || name[0] == '.')
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "`group` must be kafka://HOST:PORT/NAME, with a name of at most %d letters, "
            "digits, dots, dashes and underscores",
            LONGEST_NAME);
    return cut_uri_allow(&group->uri, (const char *const[]){NULL}, err);
}

static cut_status find_checkpoints(cut_group *group, cut_error *err) {
    const cut_plan *plan = group->plan;
    cut_address folder;
    cut_status status =
        cut_folder_address(plan->group.checkpoints, plan->folder, &group->arena, &folder, err);
    if (status != CUT_OK) return status;
    group->checkpoints = cut_address_within(&folder, group->uri.path, &group->arena);
    return folder.kind ? cut_connector_find(&folder, &(cut_connector){0}, err) : CUT_OK;
}

static uint64_t digest_of(const cut_slice *slice) {
    if (!slice) return 0;
    cut_buffer bytes = {0};
    cut_slice_encode(slice, &bytes);
    uint64_t digest = XXH3_64bits(bytes.bytes, bytes.size) | 1;
    cut_buffer_free(&bytes);
    return digest;
}

cut_status cut_group_open(const cut_plan *plan, const cut_slice *slice, const char *store,
                          cut_group *out, cut_error *err) {
    if (cut_slice_within(NULL, slice)) slice = NULL;
    *out = (cut_group){.plan = plan,
                       .slice = slice,
                       .slice_digest = digest_of(slice),
                       .shards = plan->group.shards};
    cut_status status = parse_address(out, err);
    if (status == CUT_OK) status = find_checkpoints(out, err);
    if (status != CUT_OK) {
        cut_error_prefix(err, "%s:%d: workers", plan->path, plan->group.line);
        return status;
    }
    if (access(cut_arena_printf(&out->arena, "%s/CUTLINE", store), F_OK) == 0)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s is a single store, and a worker keeps one for each shard; name another folder",
            store);
    out->topic = cut_arena_printf(&out->arena, "%s.shards", out->uri.path);
    out->journal_topic = cut_arena_printf(&out->arena, "%s.journal", out->uri.path);
    out->heartbeat_topic = cut_arena_printf(&out->arena, "%s.workers", out->uri.path);
    out->folder = cut_arena_printf(&out->arena, "%s/%s", store, out->uri.path);
    return CUT_OK;
}

cut_connection cut_group_connection(const cut_group *group, const cut_observer *observer) {
    return (cut_connection){&group->uri, &group->plan->group.clients, group->plan->folder,
                            observer};
}

const char *cut_group_store_name(const cut_group *group, uint32_t store, cut_arena *arena) {
    return store < group->shards ? cut_arena_printf(arena, "shard-%u", store) : "copied";
}

const char *cut_group_store_folder(const cut_group *group, uint32_t store, cut_arena *arena) {
    return cut_arena_printf(arena, "%s/%s", group->folder,
                            cut_group_store_name(group, store, arena));
}

const char *cut_group_standby_folder(const cut_group *group, uint32_t shard, cut_arena *arena) {
    return cut_arena_printf(arena, "%s/standby-%u", group->folder, shard);
}

/* An event graph's shards divide primary keys, whereas its slices go by the entity. */
cut_slice *cut_group_store_slice(const cut_group *group, uint32_t store) {
    bool is_sliced = store < group->shards && !cut_plan_has_events(group->plan);
    return cut_slice_in_partition(is_sliced ? group->slice : NULL,
                                  (cut_shard){store, group->shards},
                                  group->plan->group.partitioner);
}

bool cut_group_has_copied_nodes(const cut_group *group) {
    CUT_EACH(node, group->plan->nodes) {
        if (cut_node_why_whole(*node)) return true;
    }
    return false;
}

cut_route_kind cut_group_route_options(const cut_group *group, const cut_node *node,
                                       const cut_slice *shard, cut_source_options *options) {
    cut_route_kind route = cut_source_route(group->plan, node, options->address);
    if (route != CUT_ROUTE_IN_PLACE && route != CUT_ROUTE_REPARTITIONED) return route;
    options->keep = group->slice;
    options->partitions = shard->partition;
    options->in_place = route == CUT_ROUTE_IN_PLACE ? shard : NULL;
    return route;
}

/* The hash keeps apart nodes whose names differ only in other letters, and rows of other shapes. */
const char *cut_group_repartition_topic(const cut_group *group, const cut_node *node,
                                        cut_arena *arena) {
    size_t sources = node->source.addresses.count;
    if (sources == 0 || cut_source_route(group->plan, node, sources - 1) != CUT_ROUTE_REPARTITIONED)
        return NULL;
    uint64_t hash = XXH3_64bits_withSeed(node->name, strlen(node->name), node->stored_signature);
    char *topic = cut_arena_printf(arena, "%s.%.*s.%08x", group->uri.path, LONGEST_NAME, node->name,
                                   (unsigned)hash);
    for (char *letter = topic; *(letter += strspn(letter, TOPIC_LETTERS));) *letter = '_';
    return topic;
}

cut_status cut_group_read(const cut_group *group, const char *topic, size_t memory_bytes,
                          const cut_observer *observer, cut_group_reader *out, cut_error *err) {
    *out = (cut_group_reader){.setup = {.uri = group->uri,
                                        .connection = cut_group_connection(group, observer),
                                        .options = {
                                            .memory_bytes = memory_bytes,
                                            .observer = observer,
                                        }}};
    out->setup.uri.path = topic;
    /* Repartitioned rows are read as a shard's source is. The other topics should be prompt. */
    if (topic != group->topic && topic != group->journal_topic && topic != group->heartbeat_topic)
        out->setup.options.partitions.count = group->shards;
    return cut_kafka_client_open(&out->setup, &out->client, err);
}
