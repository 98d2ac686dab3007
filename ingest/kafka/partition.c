#include "ingest/kafka/partition.h"

#include "ingest/source_change.h"

#include <stdio.h>

/* Or NULL. */
static const cut_stream *find_stream(const cut_feed_setup *setup, const char *name,
                                     int32_t number) {
    CUT_EACH(stream, *setup->streams) {
        if (stream->number == number && strcmp(stream->name, name) == 0 &&
            cut_feed_owns(setup, stream))
            return stream;
    }
    return NULL;
}

/* Rows that are read to replace others of the same topic start where those did, so that a gap is
 * noticed. */
static int64_t first_offset(const cut_partition_reading *partition, const cut_feed_setup *setup,
                            const cut_topic_identity *identity, int64_t low) {
    int64_t first = low;
    const cut_streams *replaced = setup->options.replaced;
    for (size_t i = 0; replaced && i < replaced->count; i++) {
        const cut_stream *stream = &replaced->items[i];
        if (stream->number != partition->number || cut_stream_kind(stream) != CUT_SOURCE_TOPIC)
            continue;
        cut_partition_place earlier = cut_partition_place_of(stream);
        if (earlier.count > 0 && strcmp(earlier.topic, setup->uri.path) == 0 &&
            (!earlier.cluster || earlier.cluster == identity->cluster))
            first = CUT_MIN(earlier.first, low);
    }
    return first;
}

static cut_status replaced(const cut_partition_reading *partition, const cut_feed_setup *setup,
                           const char *sign, cut_error *err) {
    return cut_refuse_replaced_topic(setup, &setup->streams->items[partition->stream], sign, err);
}

static cut_status start_replay(cut_partition_reading *partition, const cut_feed_setup *setup,
                               int64_t low, cut_error *err) {
    partition->end = partition->next;
    partition->start = partition->next = partition->place.first;
    partition->expected_count = partition->place.count;
    partition->place.count = 0;
    partition->is_done = partition->expected_count == 0;
    if (partition->is_done || low <= partition->place.first) return CUT_OK;
    return CUT_FAIL(err, CUT_IO, "%s[%d] no longer has its offsets from %ld to %ld",
                    setup->uri.path, partition->number, (long)partition->place.first,
                    (long)low - 1);
}

static cut_status pass_gap(cut_partition_reading *partition, const cut_feed_setup *setup,
                           int64_t low, cut_error *err) {
    static const char *const choices[] = {"fail", "skip", NULL};
    int skips = 0;
    cut_status status = cut_uri_choose(&setup->uri, "on_gap", choices, &skips, err);
    if (status != CUT_OK || low <= partition->next) return status;
    cut_error_set(err,
                  "%s[%d]: retention deleted the offsets from %ld to %ld before they were read%s",
                  setup->uri.path, partition->number, (long)partition->next, (long)low - 1,
                  setup->options.replaced ? " again" : "");
    if (!skips) {
        cut_error gap = *err;
        return CUT_FAIL(err, CUT_IO,
                        "%s; to go on without them, add on_gap=skip to the source's options",
                        gap.message);
    }
    cut_warn(setup->options.observer, "%s", err->message);
    partition->next = low;
    partition->has_moved = true;
    return CUT_OK;
}

/* The place is saved again even with no new message, if the topic is at a new address. */
static void note_address(cut_partition_reading *partition, const cut_feed_setup *setup,
                         const cut_topic_identity *identity) {
    cut_partition_place *place = &partition->place;
    uint64_t cluster = identity->cluster ? identity->cluster : place->cluster;
    partition->has_moved |= place->cluster != cluster || strcmp(place->topic, setup->uri.path) != 0;
    place->cluster = cluster;
    (void)snprintf(place->topic, sizeof place->topic, "%s", setup->uri.path);
}

cut_status cut_partition_start(cut_partition_reading *partition, const cut_feed_setup *setup,
                               const cut_topic_identity *identity, int64_t low, int64_t high,
                               cut_error *err) {
    const cut_stream *stream = find_stream(setup, identity->stream_name, partition->number);
    partition->is_done = !stream && setup->options.replays;
    if (partition->is_done) return CUT_OK;
    partition->stream = stream
                            ? (size_t)(stream - setup->streams->items)
                            : cut_feed_add_stream(setup, identity->stream_name, partition->number);
    partition->next = stream ? stream->next : first_offset(partition, setup, identity, low);
    partition->place = cut_partition_place_of(&setup->streams->items[partition->stream]);
    if (!stream) partition->place.first = low;
    /* A delete of a row that it is about to read has yet to grow old. */
    if (partition->place.count == 0) partition->place.caught_up_ms = cut_now_us() / 1000;
    partition->has_moved = !stream;
    note_address(partition, setup, identity);
    if (high < partition->next) return replaced(partition, setup, "it now ends before that", err);
    if (setup->options.replays) return start_replay(partition, setup, low, err);
    cut_status status = pass_gap(partition, setup, low, err);
    partition->start =
        partition->place.last_offset >= low ? partition->place.last_offset : partition->next;
    partition->end = setup->options.follow_ms > 0 ? INT64_MAX : high;
    partition->is_done = partition->start == partition->end;
    return status;
}

cut_status cut_partition_pass(cut_partition_reading *partition, const cut_feed_setup *setup,
                              const rd_kafka_message_t *message, cut_error *err) {
    if (message->offset >= partition->end) {
        partition->next = partition->end;
        partition->has_moved = true;
    } else if (!cut_partition_place_has_last(&partition->place, message)) {
        return replaced(partition, setup, "the last message read has changed", err);
    } else if (partition->place.caught_up_ms == 0) { /* Format 1 did not note it. */
        partition->place.caught_up_ms = rd_kafka_message_timestamp(message, NULL);
    }
    partition->is_done = partition->next == partition->end;
    return CUT_OK;
}

void cut_partition_note_caught_up(cut_partition_reading *partition, int64_t time_ms) {
    enum { SAVE_EVERY_MS = 60000 };
    int64_t *noted_ms = &partition->place.caught_up_ms;
    if (time_ms <= *noted_ms) return;
    partition->has_moved |=
        partition->is_done || time_ms / SAVE_EVERY_MS > *noted_ms / SAVE_EVERY_MS;
    *noted_ms = time_ms;
}

static cut_status settle_replay(const cut_partition_reading *partition, const cut_feed_setup *setup,
                                const rd_kafka_message_t *last, cut_error *err) {
    if (last && last->offset == partition->place.last_offset &&
        !cut_partition_place_has_last(&partition->place, last))
        return replaced(partition, setup, "the last message read has changed", err);
    if (!partition->is_done || partition->place.count == partition->expected_count) return CUT_OK;
    return CUT_FAIL(err, CUT_IO,
                    "%s[%d] now has %ld of the %ld messages that were read, as after compaction",
                    setup->uri.path, partition->number, (long)partition->place.count,
                    (long)partition->expected_count);
}

cut_status cut_partition_settle(cut_partition_reading *partition, const cut_feed_setup *setup,
                                cut_error *err) {
    const rd_kafka_message_t *last = partition->last_in_batch;
    partition->last_in_batch = NULL;
    if (setup->options.replays) return settle_replay(partition, setup, last, err);
    if (last) cut_partition_place_set_last(&partition->place, last);
    if (last || partition->has_moved)
        cut_partition_place_save(&partition->place, partition->next,
                                 &setup->streams->items[partition->stream]);
    partition->has_moved = false;
    return CUT_OK;
}
