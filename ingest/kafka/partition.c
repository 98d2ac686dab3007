#include "ingest/kafka/partition.h"

#include <stdio.h>
#include <xxhash.h>

static uint64_t hash_of(const rd_kafka_message_t *message) {
    uint64_t hash = XXH3_64bits_withSeed(message->key, message->key_len,
                                         (uint64_t)rd_kafka_message_timestamp(message, NULL));
    return XXH3_64bits_withSeed(message->payload, message->len, hash);
}

static bool find_stream(cut_partition_reading *partition, const cut_feed_setup *setup,
                        const cut_streams *streams) {
    CUT_EACH(stream, *streams) {
        if (stream->number != partition->number || strcmp(stream->name, setup->uri.path) != 0 ||
            (streams == setup->streams && !cut_feed_owns(setup, stream)))
            continue;
        char *at = stream->resume ? stream->resume : "";
        partition->stream = (size_t)(stream - streams->items);
        partition->next = stream->next;
        partition->first = strtoll(at, &at, 10);
        partition->count = strtoll(at, &at, 10);
        partition->last_offset = strtoll(at, &at, 10);
        partition->last_hash = strtoull(at, &at, 10);
        return true;
    }
    return false;
}

/* Rows that are read to replace others start where those did, so that a gap is noticed. */
static int64_t first_offset(const cut_partition_reading *partition, const cut_feed_setup *setup,
                            int64_t low) {
    cut_partition_reading earlier = {.number = partition->number};
    bool was_read =
        setup->options.replaced && find_stream(&earlier, setup, setup->options.replaced);
    return was_read && earlier.count > 0 ? CUT_MIN(earlier.first, low) : low;
}

static cut_status replaced(const cut_partition_reading *partition, const cut_feed_setup *setup,
                           const char *sign, cut_error *err) {
    return CUT_FAIL(err, CUT_IO,
                    "%s[%d] is not what this store read up to offset %ld: %s. The topic was "
                    "deleted and made again, or this is another cluster; ingest into a new store",
                    setup->uri.path, partition->number,
                    (long)setup->streams->items[partition->stream].next, sign);
}

static cut_status start_replay(cut_partition_reading *partition, const cut_feed_setup *setup,
                               int64_t low, cut_error *err) {
    partition->end = partition->next;
    partition->start = partition->next = partition->first;
    partition->expected_count = partition->count;
    partition->count = 0;
    partition->is_done = partition->expected_count == 0;
    if (partition->is_done || low <= partition->first) return CUT_OK;
    return CUT_FAIL(err, CUT_IO, "%s[%d] no longer has its offsets from %ld to %ld",
                    setup->uri.path, partition->number, (long)partition->first, (long)low - 1);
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

cut_status cut_partition_start(cut_partition_reading *partition, const cut_feed_setup *setup,
                               int64_t low, int64_t high, cut_error *err) {
    if (!find_stream(partition, setup, setup->streams)) {
        partition->is_done = setup->options.replays;
        if (partition->is_done) return CUT_OK;
        partition->stream = cut_feed_add_stream(setup, setup->uri.path, partition->number);
        partition->first = low;
        partition->next = first_offset(partition, setup, low);
        partition->last_offset = -1;
        partition->has_moved = true;
    }
    if (high < partition->next) return replaced(partition, setup, "it now ends before that", err);
    if (setup->options.replays) return start_replay(partition, setup, low, err);
    cut_status status = pass_gap(partition, setup, low, err);
    partition->start = partition->last_offset >= low ? partition->last_offset : partition->next;
    partition->end = setup->options.follow_ms > 0 ? INT64_MAX : high;
    partition->is_done = partition->start == partition->end;
    return status;
}

cut_status cut_partition_pass(cut_partition_reading *partition, const cut_feed_setup *setup,
                              const rd_kafka_message_t *message, cut_error *err) {
    if (message->offset >= partition->end) {
        partition->next = partition->end;
        partition->has_moved = true;
    } else if (message->offset != partition->last_offset ||
               hash_of(message) != partition->last_hash) {
        return replaced(partition, setup, "the last message read has changed", err);
    }
    partition->is_done = partition->next == partition->end;
    return CUT_OK;
}

static cut_status settle_replay(const cut_partition_reading *partition, const cut_feed_setup *setup,
                                const rd_kafka_message_t *last, cut_error *err) {
    if (last && last->offset == partition->last_offset && hash_of(last) != partition->last_hash)
        return replaced(partition, setup, "the last message read has changed", err);
    if (!partition->is_done || partition->count == partition->expected_count) return CUT_OK;
    return CUT_FAIL(err, CUT_IO,
                    "%s[%d] now has %ld of the %ld messages that were read, as after compaction",
                    setup->uri.path, partition->number, (long)partition->count,
                    (long)partition->expected_count);
}

cut_status cut_partition_settle(cut_partition_reading *partition, const cut_feed_setup *setup,
                                cut_error *err) {
    const rd_kafka_message_t *last = partition->last_in_batch;
    partition->last_in_batch = NULL;
    if (setup->options.replays) return settle_replay(partition, setup, last, err);
    if (last) {
        partition->last_offset = last->offset;
        partition->last_hash = hash_of(last);
    } else if (!partition->has_moved) {
        return CUT_OK;
    }
    partition->has_moved = false;
    char resume[96];
    (void)snprintf(resume, sizeof resume, "%ld %ld %ld %lu", (long)partition->first,
                   (long)partition->count, (long)partition->last_offset,
                   (unsigned long)partition->last_hash);
    cut_stream_advance(&setup->streams->items[partition->stream], partition->next, resume);
    return CUT_OK;
}
