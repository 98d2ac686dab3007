#include "ingest/source.h"

#include "base/interruption.h"
#include "base/timestamp.h"
#include "graph/handover.h"
#include "ingest/connectors/address.h"
#include "ingest/decode/field_checks.h"
#include "ingest/decode/float_key.h"
#include "ingest/event_time.h"
#include "ingest/feed.h"
#include "ingest/handover.h"
#include "ingest/storable.h"

struct cut_source {
    cut_feed_setup setup;
    cut_feed *feed;
    cut_records records;
    const cut_source_address *address;
    cut_address place;
    cut_event_times times;
    bool is_kafka, has_warned_of_future;
    bool has_stopped_at_record;
    cut_arena arena, scratch;
};

/* A decoder drops a record outside the slice as soon as it has its key and its date field. That is
 * too soon if more of it bears on the watermark or on the handover. */
static bool needs_whole_records(const cut_source *source) {
    const cut_node *node = source->setup.node;
    return (cut_node_stored_date(node) != CUT_NO_COLUMN && source->records.date_field < 0) ||
           (cut_node_hands_over(node) && node->known_key != CUT_NO_COLUMN) ||
           (cut_source_lists_keys(node, source->address) && !source->setup.options.replays);
}

/* Any kind of source may have `keys=text`, so it is applied here, and no feed sees it. */
static void keep_key_text(cut_source *source) {
    memset(source->records.is_key, 0, source->records.field_count * sizeof(bool));
    cut_settings others = {0};
    CUT_EACH(option, source->place.uri.options) {
        if (strcmp(option->name, "keys") != 0) CUT_ARENA_PUSH(&source->arena, others, *option);
    }
    source->setup.uri.options = source->place.uri.options = others;
}

/* A batch is copied a few times on its way to the store, which is quicker if it fits the
 * processor's cache. But each of a connector's costs a call into Python. */
static size_t choose_batch_rows(const cut_source *source) {
    enum { CACHED_ROWS = 4096, FEWEST_ROWS = 16 };
    const cut_feed_setup *setup = &source->setup;
    size_t width = setup->node->source.fields.count + setup->node->annotations.count + 1;
    size_t fitting = setup->options.memory_bytes / 8 / (width * (sizeof(cut_cell) + 1));
    size_t rows = CUT_MIN(setup->options.batch_rows, CUT_MAX(fitting, FEWEST_ROWS));
    return source->place.kind ? rows : CUT_MIN(rows, CACHED_ROWS);
}

static cut_status open_feed(cut_source *source, cut_error *err) {
    cut_feed_setup *setup = &source->setup;
    cut_status status =
        cut_address_parse(setup->options.table ? CUT_TABLE_SCHEME : source->address->uri,
                          setup->plan->folder, &source->arena, &source->place, err);
    if (status != CUT_OK) return status;
    setup->options.batch_rows = choose_batch_rows(source);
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
    if (status == CUT_OK) status = cut_records_resume(&source->records, setup->streams, err);
    if (status != CUT_OK) return status;
    if (cut_source_keeps_key_text(source->address)) keep_key_text(source);
    if (needs_whole_records(source)) source->records.slice_field = -1;
    source->times = (cut_event_times){.streams = setup->streams, .is_topic = source->is_kafka};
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
    cut_status status = open_feed(source, err);
    if (status != CUT_OK) {
        cut_error_prefix(err, "%s:%d: the source of %s", plan->path, source->address->line,
                         node->name);
        cut_source_free(source);
    }
    *out = status == CUT_OK ? source : NULL;
    return status;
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

static cut_status fail_at(const cut_source *source, const cut_reject *reject, cut_error *err) {
    const char *name = source->setup.node->name;
    const char *cost =
        reject->may_replace_row ? ", under which such a row keeps its earlier version" : "";
    if (source->setup.options.replays)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s: %s. Set `on_error: quarantine` on the node %s%s, or fix that and "
                        "ingest into a new store",
                        reject->where, reject->reason, name, cost);
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s: %s. %s and run again, or set `on_error: quarantine` on the node %s%s",
                    reject->where, reject->reason, source->is_kafka ? "Fix the graph" : "Fix that",
                    name, cost);
}

/* Of the first stream that has any; NULL if there are none. */
static const cut_reject *find_first_reject(const cut_records *records, bool takes_all) {
    const cut_reject *first = NULL;
    CUT_EACH(reject, records->rejects) {
        if (!takes_all && !reject->may_replace_row) continue;
        if (!first || (reject->stream == first->stream && reject->position < first->position))
            first = reject;
    }
    return first;
}

/* The bad record at which the source stops; or NULL. Even a topic's default is to stop at a bad
 * change to a row, since the version before it would pass for the present one. */
static const cut_reject *find_stopping_reject(const cut_source *source) {
    const cut_records *records = &source->records;
    bool is_asked_to_go_on = source->setup.options.retries ||
                             source->setup.node->source.on_error == CUT_ON_ERROR_QUARANTINE;
    return is_asked_to_go_on ? NULL : find_first_reject(records, !records->quarantines);
}

static void warn_of_future(cut_source *source) {
    const cut_event_times *times = &source->times;
    if (!times->future_us || source->setup.options.follow_ms == 0 || source->has_warned_of_future)
        return;
    source->has_warned_of_future = true;
    cut_warn(source->setup.options.observer,
             "%s has a record dated %s; it is stored, but does not move the watermark",
             times->streams->items[times->future_stream].name,
             cut_time_text_of(times->future_us).text);
}

static void note_dropped_times(cut_source *source, int64_t now_us) {
    size_t most = source->records.dropped_times.count;
    cut_column streams = cut_column_new(&source->scratch, CUT_COLUMN_STREAM, CUT_INT, most);
    int64_t *times_us = CUT_ARRAY(&source->scratch, int64_t, most);
    size_t count = 0;
    CUT_EACH(dropped, source->records.dropped_times) {
        streams.cells[count].integer = (int64_t)dropped->stream;
        times_us[count] = dropped->time_us;
        count += dropped->time_us < source->address->until_us;
    }
    cut_event_times_note_batch(&source->times, &streams, times_us, count, now_us);
}

static void note_times(cut_source *source, const cut_admitted *admitted) {
    if (cut_node_event_time(source->setup.node) == CUT_NO_COLUMN) return;
    int64_t now_us = cut_now_us();
    const cut_batch *records = &admitted->records;
    cut_event_times_note_batch(&source->times, cut_batch_column(records, CUT_COLUMN_STREAM),
                               admitted->times_us, records->rows, now_us);
    note_dropped_times(source, now_us);
    warn_of_future(source);
}

/* A source with no end is judged by what it has given when it first has nothing more. */
static bool has_read_all(const cut_source *source) {
    if (source->setup.options.follow_ms == 0) return source->feed->at_end;
    CUT_EACH(split, source->feed->splits) {
        if (split->caught_up_us == 0) return false;
    }
    return true;
}

static int64_t lateness_of(const cut_source *source) {
    int64_t stated_us = source->setup.node->source.lateness.us;
    return stated_us == 0 && source->is_kafka ? CUT_STREAM_LATENESS_US : stated_us;
}

/* A record that the handover cannot place is not at fault, so only an express setting stops at one.
 */
static cut_status admit(cut_source *source, cut_admitted *admitted, cut_error *err) {
    const cut_feed_setup *setup = &source->setup;
    cut_records *records = &source->records;
    cut_batch decoded = cut_records_view(records, &source->scratch);
    cut_interruption interruption;
    /* A source has a quarter of the budget. */
    cut_interruption_begin(&interruption, 4 * setup->options.memory_bytes, NULL, NULL);
    cut_admit(setup->plan, setup->node, source->address, &decoded, &source->scratch, admitted);
    if (cut_interruption_end(&interruption, CUT_OK, err) != CUT_OK) {
        cut_error_prefix(err, "%s", setup->node->name);
        return interruption.status;
    }
    for (size_t i = 0; i < admitted->bad_count; i++)
        cut_records_reject_row(records, admitted->bad[i].record, admitted->bad[i].reason);
    cut_mark_outside_slice(setup, admitted);
    const cut_reject *stop = find_stopping_reject(source);
    cut_status status = stop ? CUT_OK : cut_handover_settle(setup, admitted, &source->scratch, err);
    if (records->items) cut_mark_rows_of_bad_records(admitted);
    if (!stop && setup->node->source.on_error == CUT_ON_ERROR_FAIL)
        stop = find_stopping_reject(source);
    locate_rejects(source);
    if (status != CUT_OK || !stop) return status;
    source->has_stopped_at_record = true;
    status = fail_at(source, stop, err);
    cut_records_mention_absent_field(records, err);
    return status;
}

cut_status cut_source_read(cut_source *source, cut_source_batch *out, cut_error *err) {
    cut_records *records = &source->records;
    cut_arena_reset(&source->scratch);
    cut_records_clear(records);
    cut_status status = source->feed->read(source->feed, err);
    if (status == CUT_OK)
        status = cut_records_end_batch(records, source->setup.streams, has_read_all(source), err);
    if (status != CUT_OK) return status;
    cut_admitted admitted;
    status = admit(source, &admitted, err);
    if (status != CUT_OK) return status;
    if (!source->setup.options.replays) note_times(source, &admitted);
    *out = (cut_source_batch){
        .rejects = records->rejects.items,
        .reject_count = records->rejects.count,
        .truncates = records->truncates,
        .records = records->read_count,
        .dates = source->times.latest,
        .lateness_us = lateness_of(source),
        .splits = source->feed->splits,
        .ends = source->feed->ends,
        .partition_count = source->feed->partition_count,
        .fraction = source->feed->fraction,
        .at_end = source->feed->at_end,
    };
    cut_take_storable(&source->setup, &admitted, &source->scratch, out);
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
    cut_history *history = source->setup.options.history;
    if (history) history->end_source(history);
    cut_event_times_free(&source->times);
    cut_records_free(&source->records);
    cut_arena_free(&source->arena);
    cut_arena_free(&source->scratch);
    free(source);
}
