#include "engine/source_checks.h"

#include "graph/conditions.h"
#include "ingest/source_change.h"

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

/* Files are checked one by one as they are opened. A table given again under its name, or a source
 * of another kind, is meant to take the place of what was read. */
static bool only_count_can_tell(const cut_streams *before, const cut_streams *after) {
    if (positions_in_files(after) < positions_in_files(before)) return false;
    CUT_EACH(stream, *before) {
        cut_source_kind kind = cut_stream_kind(stream);
        if (kind == CUT_SOURCE_FILES || stream->is_retired) continue;
        if (after->count == 0) return true;
        if (kind == CUT_SOURCE_TABLE && strcmp(stream->name, after->items[0].name) == 0) continue;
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

cut_status cut_check_rebuilt_count(cut_writer *writer, const cut_node *node, cut_error *err) {
    const cut_node_state *before = cut_writer_replaced_state(writer, node);
    const cut_node_state *after = cut_writer_node_state(writer, node);
    if (!before || after->records >= before->records ||
        !only_count_can_tell(&before->streams, &after->streams) ||
        is_asked_for_other_rows(writer, node, &before->streams))
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "its source now has %ld records, and the store has read %ld; put the others "
                    "back or, to go on without them, rename the node",
                    (long)after->records, (long)before->records);
}
