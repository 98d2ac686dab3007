#include "ingest/source.h"

#include "base/timestamp.h"
#include "graph/admit.h"
#include "ingest/event_time.h"
#include "ingest/feed.h"
#include "ingest/source_change.h"

#define KAFKA_LATENESS_US (60 * CUT_SECOND_US)

struct cut_source {
    cut_feed_setup setup;
    cut_feed *feed;
    cut_records records;
    const cut_source_address *address;
    cut_address place;
    cut_stream all_files; /* Only for its times. */
    bool is_kafka, has_warned_of_fields, has_warned_of_future;
    bool has_stopped_at_record;
    cut_arena arena, scratch;
};

static int by_place(const void *left, const void *right) {
    const cut_reject *a = left;
    const cut_reject *b = right;
    if (a->stream != b->stream) return a->stream < b->stream ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

bool cut_feed_wants(const cut_feed_setup *setup, size_t stream, int64_t position) {
    const cut_rejects *retries = setup->options.retries;
    if (!retries) return true;
    cut_reject place = {.stream = (int64_t)stream, .position = position};
    return bsearch(&place, retries->items, retries->count, sizeof place, by_place) != NULL;
}

static cut_status open_feed(cut_source *source, cut_error *err) {
    cut_feed_setup *setup = &source->setup;
    cut_status status =
        cut_address_parse(setup->options.table ? CUT_TABLE_SCHEME : source->address->uri,
                          setup->plan->folder, &source->arena, &source->place, err);
    if (status != CUT_OK) return status;
    setup->uri = source->place.uri;
    setup->connection = (cut_connection){&setup->uri, &setup->node->source.clients,
                                         setup->plan->folder, setup->options.observer};
    const char *scheme = setup->uri.scheme;
    source->is_kafka = strcmp(scheme, "kafka") == 0;
    cut_on_error on_error = setup->node->source.on_error;
    bool quarantines =
        setup->options.retries ||
        (on_error == CUT_ON_ERROR_DEFAULT ? source->is_kafka : on_error == CUT_ON_ERROR_QUARANTINE);
    status = cut_records_init(&source->records, setup->node, &setup->options, quarantines, err);
    if (status != CUT_OK) return status;
    status = cut_check_kind_of_source(setup, err);
    if (status != CUT_OK) return status;
    if (setup->options.table) return cut_arrow_open(setup, &source->feed, err);
    if (strcmp(scheme, "arrow") == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "its records are given as a table, from Python or through cutline.h, and "
                        "there is none to read");
    if (source->is_kafka && setup->options.retries)
        return cut_kafka_open_retries(setup, &source->feed, err);
    if (source->is_kafka) return cut_kafka_open(setup, &source->feed, err);
    if (source->place.kind) return cut_connector_open(setup, &source->place, &source->feed, err);
    return cut_files_open(setup, &source->feed, err);
}

cut_status cut_source_open(const cut_plan *plan, const cut_node *node, cut_streams *streams,
                           const cut_source_options *options, cut_source **out, cut_error *err) {
    cut_source *source = cut_alloc(1, sizeof *source);
    source->setup = (cut_feed_setup){.plan = plan,
                                     .node = node,
                                     .streams = streams,
                                     .options = *options,
                                     .records = &source->records};
    source->address = &node->source.addresses.items[options->address];
    source->all_files = (cut_stream){.newest_us = INT64_MIN, .leap_us = INT64_MIN};
    CUT_EACH(stream, *streams)
        source->all_files.newest_us = CUT_MAX(source->all_files.newest_us, stream->newest_us);
    cut_status status = open_feed(source, err);
    if (status != CUT_OK) {
        cut_error_prefix(err, "%s:%d: the source of %s", plan->path, source->address->line,
                         node->name);
        cut_source_free(source);
    }
    *out = status == CUT_OK ? source : NULL;
    return status;
}

/* A key that is not one field is known only after the annotations. */
static cut_batch keep_slice(cut_source *source, cut_batch rows) {
    const cut_source_options *options = &source->setup.options;
    if (source->records.slice_field >= 0 || !(options->keep || options->skip)) return rows;
    const cut_column *keys = cut_batch_column(&rows, source->setup.node->key.id);
    uint32_t *kept = CUT_ARRAY(&source->scratch, uint32_t, rows.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        if (cut_records_wants_key(&source->records, keys->type, keys->cells[row]))
            kept[count++] = row;
    }
    return cut_batch_gather(&rows, kept, count, &source->scratch);
}

static cut_status refuse_misplaced(const cut_source *source, const cut_batch *rows, size_t row,
                                   cut_error *err) {
    const cut_slice *shard = source->setup.options.in_place;
    const cut_node *node = source->setup.node;
    const cut_column *keys = cut_batch_column(rows, node->key.id);
    uint32_t count = shard->partition.count;
    cut_partitioner other = shard->partitioner == CUT_MURMUR2 ? CUT_CRC32 : CUT_MURMUR2;
    cut_error hint = {""};
    if (cut_key_partition(other, count, keys->type, keys->cells[row]) == shard->partition.index)
        cut_error_set(
            &hint, "; or, if its producers all use %s, start a new group with that `partitioner`",
            cut_partitioner_names[other]);
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s[%u]@%ld: %s puts this record's entity in partition %u, so the topic cannot "
                    "be read in place; remove %s from keyed_by_entity%s",
                    source->setup.uri.path, shard->partition.index,
                    (long)cut_batch_column(rows, CUT_COLUMN_POSITION)->cells[row].integer,
                    cut_partitioner_names[shard->partitioner],
                    cut_key_partition(shard->partitioner, count, keys->type, keys->cells[row]),
                    node->name, hint.message);
}

static cut_status check_in_place(const cut_source *source, const cut_batch *rows, cut_error *err) {
    const cut_slice *shard = source->setup.options.in_place;
    if (!shard) return CUT_OK;
    const cut_column *keys = cut_batch_column(rows, source->setup.node->key.id);
    for (size_t row = 0; row < rows->rows; row++) {
        if (!cut_slice_holds(shard, keys->type, keys->cells[row]))
            return refuse_misplaced(source, rows, row, err);
    }
    return CUT_OK;
}

static void locate_rejects(cut_source *source) {
    CUT_EACH(reject, source->records.rejects) {
        const cut_stream *stream = &source->setup.streams->items[reject->stream];
        reject->where = source->is_kafka
                            ? cut_arena_printf(&source->scratch, "%s[%ld]@%ld", stream->name,
                                               (long)stream->number, (long)reject->position)
                            : cut_arena_printf(&source->scratch, "%s:%ld", stream->name,
                                               (long)reject->position);
        if (source->feed->describe) source->feed->describe(source->feed, reject);
    }
}

static cut_status fail_at_first_reject(const cut_source *source, cut_error *err) {
    const cut_reject *first = source->records.rejects.items;
    CUT_EACH(reject, source->records.rejects) {
        if (reject->stream == first->stream && reject->position < first->position) first = reject;
    }
    if (source->setup.options.replays)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s: %s. Set `on_error: quarantine` on the node %s, or fix that and ingest "
                        "into a new store",
                        first->where, first->reason, source->setup.node->name);
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s: %s. %s and run again, or set `on_error: quarantine` on the node %s",
                    first->where, first->reason, source->is_kafka ? "Fix the graph" : "Fix that",
                    source->setup.node->name);
}

/* The rows that files start with come in any order, so none of them is a leap. What is added to
 * them later comes as time passes, like one partition. */
static bool note_file_time(cut_source *source, cut_stream *file, int64_t time_us, int64_t now_us) {
    cut_stream *all = &source->all_files;
    const cut_lanes *lanes = &source->feed->lanes;
    bool is_news = lanes->count > 0 && lanes->items[0].caught_up_us > 0;
    if (!cut_stream_note_time(all, time_us, now_us, is_news && all->newest_us > INT64_MIN))
        return false;
    file->newest_us = CUT_MAX(file->newest_us, CUT_MIN(time_us, all->newest_us));
    return true;
}

/* Returns the stream's newest time. */
static int64_t note_time(cut_source *source, size_t index, int64_t time_us, int64_t now_us) {
    cut_stream *stream = &source->setup.streams->items[index];
    bool is_plausible = source->is_kafka ? cut_stream_note_time(stream, time_us, now_us, true)
                                         : note_file_time(source, stream, time_us, now_us);
    if (!is_plausible && source->setup.options.follow_ms > 0 && !source->has_warned_of_future) {
        source->has_warned_of_future = true;
        cut_warn(source->setup.options.observer,
                 "%s has a record dated %s; it is stored, but does not move the watermark",
                 stream->name, cut_time_text_of(time_us).text);
    }
    return stream->newest_us;
}

static int64_t note_times(cut_source *source, const cut_batch *records, const int64_t *times_us) {
    int64_t newest_us = INT64_MIN;
    if (source->setup.options.replays || source->setup.options.retries) return newest_us;
    int64_t now_us = cut_now_us();
    CUT_EACH(dropped, source->records.dropped_times) {
        if (!cut_address_covers(source->address, dropped->time_us)) continue;
        int64_t time_us = note_time(source, dropped->stream, dropped->time_us, now_us);
        newest_us = CUT_MAX(newest_us, time_us);
    }
    const cut_cell *streams = cut_batch_column(records, CUT_COLUMN_STREAM)->cells;
    for (size_t row = 0; row < records->rows; row++) {
        if (times_us[row] == INT64_MIN) continue;
        int64_t time_us = note_time(source, (size_t)streams[row].integer, times_us[row], now_us);
        newest_us = CUT_MAX(newest_us, time_us);
    }
    return newest_us;
}

/* A source with no end is judged by what it has given when it first has nothing more. */
static bool has_seen_enough(const cut_source *source) {
    if (source->setup.options.follow_ms == 0) return source->feed->at_end;
    CUT_EACH(lane, source->feed->lanes) {
        if (lane->caught_up_us == 0) return false;
    }
    return source->records.source_fields.size > 0 && !source->has_warned_of_fields;
}

static int64_t lateness_of(const cut_source *source) {
    int64_t stated_us = source->setup.node->source.lateness.us;
    return stated_us == 0 && source->is_kafka ? KAFKA_LATENESS_US : stated_us;
}

cut_status cut_source_read(cut_source *source, cut_source_batch *out, cut_error *err) {
    cut_records *records = &source->records;
    cut_arena_reset(&source->scratch);
    cut_records_clear(records);
    cut_status status = source->feed->read(source->feed, err);
    if (status != CUT_OK) return status;
    cut_batch decoded = cut_builder_view(&records->rows, &source->scratch);
    cut_admitted admitted;
    cut_admit(source->setup.plan, source->setup.node, source->address, &decoded, &source->scratch,
              &admitted);
    for (size_t i = 0; i < admitted.bad_count; i++)
        cut_records_reject_row(records, admitted.bad[i].record, admitted.bad[i].reason);
    locate_rejects(source);
    bool must_fail = records->rejects.count > 0 && !records->quarantines;
    if (must_fail || has_seen_enough(source)) {
        cut_records_warn_of_absent_fields(records);
        source->has_warned_of_fields = true;
    }
    source->has_stopped_at_record = must_fail;
    if (must_fail) return fail_at_first_reject(source, err);
    *out = (cut_source_batch){
        .rows = keep_slice(source, admitted.rows),
        .rejects = records->rejects.items,
        .reject_count = records->rejects.count,
        .records = records->read_count,
        .newest_us = note_times(source, &decoded, admitted.times_us),
        .lateness_us = lateness_of(source),
        .lanes = source->feed->lanes,
        .ends = source->feed->ends,
        .partition_count = source->feed->partition_count,
        .fraction = source->feed->fraction,
        .at_end = source->feed->at_end,
    };
    return check_in_place(source, &out->rows, err);
}

bool cut_source_stopped_at_record(const cut_source *source) {
    return source && source->has_stopped_at_record;
}

void cut_source_committed(cut_source *source) {
    if (source->feed->committed) source->feed->committed(source->feed);
}

bool cut_source_tells_of_commits(const cut_source *source) {
    return source->feed->committed != NULL;
}

void cut_source_free(cut_source *source) {
    if (!source) return;
    if (source->feed) source->feed->free(source->feed);
    cut_records_free(&source->records);
    cut_arena_free(&source->arena);
    cut_arena_free(&source->scratch);
    free(source);
}
