#include "engine/load/source_checks.h"

#include "graph/conditions.h"
#include "ingest/source_change.h"
#include "ingest/trial.h"

#include <jansson.h>

/* A warehouse charges for each question, and a table can be opened only once. */
static bool is_cheap_to_open(const char *uri) {
    return !strstr(uri, "://") || strstr(uri, "s3://") == uri || strstr(uri, "kafka://") == uri;
}

/* A fault of another kind is met again, and told of, when the source is read. */
static cut_status try_to_open(const cut_plan *plan, const cut_node *node, const cut_streams *stored,
                              const cut_source_options *options, cut_error *err) {
    cut_streams streams = {0};
    cut_streams_update(&streams, stored);
    cut_source *source = NULL;
    cut_status status = cut_source_open(plan, node, &streams, options, &source, err);
    cut_source_free(source);
    cut_streams_free(&streams);
    return status == CUT_BAD_DATA || status == CUT_CANCELLED ? status : CUT_OK;
}

cut_status cut_check_sources(cut_writer *writer, const cut_node *node,
                             const cut_source_options *options, cut_error *err) {
    cut_streams *streams = &cut_writer_node_state(writer, node)->streams;
    if (streams->count == 0 || options->keeps_both) return CUT_OK;
    if (options->table)
        return cut_check_source_kind(
            &(cut_feed_setup){.node = node, .streams = streams, .options = *options},
            CUT_SOURCE_TABLE, err);
    cut_observer quiet = *options->observer;
    quiet.warn = NULL;
    cut_source_options each = *options;
    each.observer = &quiet;
    each.history = NULL;
    cut_status status = CUT_OK;
    for (; status == CUT_OK && each.address < node->source.addresses.count; each.address++) {
        if (is_cheap_to_open(node->source.addresses.items[each.address].uri))
            status = try_to_open(cut_writer_plan(writer), node, streams, &each, err);
    }
    return status;
}

static bool is_read_alike(const cut_node *node, const cut_node *earlier) {
    size_t count = node->source.addresses.count;
    bool is_alike = cut_bytes_equal(node->definition, earlier->definition) &&
                    count == earlier->source.addresses.count;
    for (size_t i = 0; is_alike && i < count; i++)
        is_alike = strcmp(node->source.addresses.items[i].uri,
                          earlier->source.addresses.items[i].uri) == 0;
    return is_alike;
}

cut_status cut_try_changed_sources(cut_writer *writer, const cut_node *node,
                                   const cut_node *earlier, cut_source_options options,
                                   cut_error *err) {
    if (cut_node_is_pushed(node) || is_read_alike(node, earlier)) return CUT_OK;
    /* The others may be gone by now, and a handover's own checks need all of their records. */
    options.address = node->source.addresses.count - 1;
    if (cut_names_table(node->source.addresses.items[options.address].uri)) return CUT_OK;
    cut_streams streams = {0};
    cut_streams_update(&streams, &cut_writer_node_state(writer, node)->streams);
    cut_source *source = NULL;
    cut_status status =
        cut_source_open(cut_writer_plan(writer), node, &streams, &options, &source, err);
    cut_source_batch batch = {0};
    while (status == CUT_OK && batch.records == 0 && !batch.at_end &&
           !cut_batch_is_caught_up(&batch)) {
        status = cut_source_read(source, &batch, err);
        if (status == CUT_OK && batch.stall) status = CUT_FAIL(err, CUT_IO, "%s", batch.stall);
        if (status == CUT_OK)
            status = cut_progress(options.observer, "trying a source", 0, -1, err);
    }
    cut_source_free(source);
    cut_streams_free(&streams);
    return status;
}

static bool has_kind(const cut_streams *streams, cut_source_kind kind) {
    CUT_EACH(stream, *streams) {
        if (stream->resume && cut_stream_kind(stream) == kind) return true;
    }
    return false;
}

static int64_t positions_in_files(const cut_streams *streams) {
    int64_t positions = 0;
    CUT_EACH(stream, *streams)
        positions += cut_stream_kind(stream) == CUT_SOURCE_FILES ? stream->next : 0;
    return positions;
}

/* Files are checked one by one as they are opened, and tables by their batch names. A source
 * of another kind is meant to take the place of what was read. */
static bool only_count_can_tell(const cut_streams *before, const cut_streams *after) {
    if (positions_in_files(after) < positions_in_files(before)) return false;
    CUT_EACH(stream, *before) {
        cut_source_kind kind = cut_stream_kind(stream);
        if (kind == CUT_SOURCE_FILES || stream->is_retired) continue;
        if (after->count == 0) return true;
        if (kind == CUT_SOURCE_TABLE) continue;
        return has_kind(after, kind);
    }
    return false;
}

/* A connector does not count the records that a condition leaves out. */
static bool is_asked_for_other_rows(const cut_writer *writer, const cut_node *node,
                                    const cut_streams *streams) {
    const cut_plan *stored = cut_writer_stored_plan(writer);
    return has_kind(streams, CUT_SOURCE_CONNECTOR) &&
           !cut_conditions_agree(cut_writer_plan(writer), node, stored,
                                 cut_plan_find(stored, node->name));
}

/* A connector's file that is gone leaves a stream that the rebuild did not make again. */
static bool lacks_connector_stream(const cut_streams *before, const cut_streams *after) {
    json_t *names = json_object();
    CUT_EACH(stream, *after) json_object_set_new_nocheck(names, stream->name, json_true());
    bool lacks = false;
    CUT_EACH(stream, *before)
        lacks |= cut_is_connector_stream(stream) && !json_object_get(names, stream->name);
    json_decref(names);
    return lacks && has_kind(after, CUT_SOURCE_CONNECTOR);
}

cut_status cut_check_rebuilt_count(cut_writer *writer, const cut_node *node,
                                   const cut_source_options *options, cut_error *err) {
    const cut_node_state *before = cut_writer_replaced_state(writer, node);
    const cut_node_state *after = cut_writer_node_state(writer, node);
    /* A snapshot is meant to lose rows, and so is a source that an ingest would say to rebuild. */
    if (!before || cut_node_is_snapshot(node)) return CUT_OK;
    bool has_fewer = after->records < before->records - before->recorded &&
                     only_count_can_tell(&before->streams, &after->streams) &&
                     !is_asked_for_other_rows(writer, node, &before->streams);
    if (!has_fewer && !lacks_connector_stream(&before->streams, &after->streams)) return CUT_OK;
    bool is_refused = false;
    cut_status status = cut_trial_before_rebuild(cut_writer_plan(writer), node, &before->streams,
                                                 *options, &is_refused, err);
    if (is_refused || !has_fewer || status == CUT_CANCELLED) return status;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "its source now has %ld records, and the store has read %ld; put the others "
                    "back or, to go on without them, rename the node",
                    (long)after->records, (long)before->records);
}
