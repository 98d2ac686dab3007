#include "ingest/kafka/identity.h"

#include "ingest/kafka/place.h"
#include "ingest/source_change.h"

#include <xxhash.h>

/* What the partitions say of whether this is the topic that was read. One whose last message has
 * been deleted says nothing. */
typedef struct {
    bool has_same;
    const cut_stream *differing; /* Or NULL. */
} evidence;

/* History that has been handed over from may be gone, which a fault of the surroundings allows. */
cut_status cut_refuse_replaced_topic(const cut_feed_setup *setup, const cut_stream *stream,
                                     const char *sign, cut_error *err) {
    const char *node = setup->node->name;
    bool is_last = setup->options.address + 1 == setup->node->source.addresses.count;
    return CUT_FAIL(err, is_last ? CUT_BAD_DATA : CUT_IO,
                    "%s[%ld] is not what this store read up to offset %ld: %s. The topic was "
                    "deleted and made again, or this is another cluster; replace the old records "
                    "with --rebuild %s, or count both old and new with --keep-both %s",
                    setup->uri.path, (long)stream->number, (long)stream->next, sign, node, node);
}

static uint64_t hash_cluster(const cut_kafka_client *client) {
    char *id = rd_kafka_clusterid(client->handle, CUT_KAFKA_TIMEOUT_MS / 4);
    uint64_t hash = id ? XXH3_64bits(id, strlen(id)) : 0;
    rd_kafka_mem_free(client->handle, id);
    return hash;
}

static bool is_of_topic(const cut_feed_setup *setup, const cut_stream *stream) {
    return cut_feed_owns(setup, stream) &&
           (!stream->resume || cut_stream_kind(stream) == CUT_SOURCE_TOPIC);
}

/* The latest stream that was read from a topic of this name, or else that has any message. */
static const cut_stream *find_earlier(const cut_feed_setup *setup) {
    const cut_stream *namesake = NULL;
    const cut_stream *other = NULL;
    CUT_EACH(stream, *setup->streams) {
        if (!is_of_topic(setup, stream)) continue;
        cut_partition_place place = cut_partition_place_of(stream);
        if (strcmp(place.topic, setup->uri.path) == 0) namesake = stream;
        if (place.count > 0) other = stream;
    }
    return namesake ? namesake : other;
}

static cut_status examine_partition(cut_kafka_client *client, const cut_stream *stream,
                                    evidence *found, cut_error *err) {
    cut_partition_place place = cut_partition_place_of(stream);
    const char *topic = rd_kafka_topic_name(client->topic);
    int32_t number = (int32_t)stream->number;
    int64_t low = 0;
    int64_t high = 0;
    rd_kafka_resp_err_t code =
        (size_t)number < client->partition_count
            ? rd_kafka_query_watermark_offsets(client->handle, topic, number, &low, &high,
                                               CUT_KAFKA_TIMEOUT_MS)
            : RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!code && high < stream->next) found->differing = stream;
    if (!code && (high < stream->next || place.last_offset < low)) return CUT_OK;
    rd_kafka_message_t *message = NULL;
    if (!code && rd_kafka_consume_start(client->topic, number, place.last_offset) == 0) {
        message = rd_kafka_consume(client->topic, number, CUT_KAFKA_TIMEOUT_MS);
        rd_kafka_consume_stop(client->topic, number);
    }
    if (!code) code = message ? message->err : RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (!code && message->offset == place.last_offset) {
        bool is_same = cut_partition_place_has_last(&place, message);
        found->has_same |= is_same;
        if (!is_same) found->differing = stream;
    }
    if (message) rd_kafka_message_destroy(message);
    if (!code || code == RD_KAFKA_RESP_ERR__PARTITION_EOF) return CUT_OK;
    return CUT_FAIL(err, CUT_IO, "cannot read %s[%d] at offset %ld: %s; fix that and run again",
                    topic, number, (long)place.last_offset, rd_kafka_err2str(code));
}

/* *differing stays NULL if the topic goes on from the streams of the earlier one's name. */
static cut_status examine_topic(const cut_feed_setup *setup, cut_kafka_client *client,
                                const cut_stream *earlier, bool has_moved,
                                const cut_stream **differing, cut_error *err) {
    evidence found = {0};
    const cut_stream *with_messages = NULL;
    CUT_EACH(stream, *setup->streams) {
        if (found.differing || !is_of_topic(setup, stream) ||
            strcmp(stream->name, earlier->name) != 0)
            continue;
        if (cut_partition_place_of(stream).count > 0) with_messages = stream;
        cut_status status = examine_partition(client, stream, &found, err);
        if (status != CUT_OK) return status;
    }
    *differing = found.differing                ? found.differing
                 : has_moved && !found.has_same ? with_messages
                                                : NULL;
    return CUT_OK;
}

/* Source order is by name, and the new topic's records must come last. No topic's name has a "+".
 */
static char *name_new_streams(const cut_feed_setup *setup) {
    const char *last = "";
    CUT_EACH(stream, *setup->streams) {
        if (cut_feed_owns(setup, stream) && strcmp(stream->name, last) > 0) last = stream->name;
    }
    if (strcmp(setup->uri.path, last) > 0) return cut_copy_text(setup->uri.path);
    cut_buffer name = {0};
    cut_buffer_printf(&name, "%s+%s", last, setup->uri.path);
    char *copy = cut_copy_text(cut_buffer_text(&name));
    cut_buffer_free(&name);
    return copy;
}

cut_status cut_topic_identify(const cut_feed_setup *setup, cut_kafka_client *client,
                              cut_topic_identity *out, cut_error *err) {
    *out = (cut_topic_identity){.cluster = hash_cluster(client)};
    cut_status status = cut_check_source_kind(setup, CUT_SOURCE_TOPIC, err);
    const cut_stream *earlier = find_earlier(setup);
    if (status != CUT_OK || !earlier) {
        out->stream_name = cut_copy_text(setup->uri.path);
        return status;
    }
    cut_partition_place place = cut_partition_place_of(earlier);
    bool is_renamed = strcmp(place.topic, setup->uri.path) != 0;
    bool has_moved = is_renamed || (place.cluster && out->cluster && place.cluster != out->cluster);
    bool keeps_both = setup->options.keeps_both && !setup->options.replays;
    const cut_stream *differing = NULL;
    if (has_moved || keeps_both)
        status = examine_topic(setup, client, earlier, has_moved, &differing, err);
    out->stream_name = differing ? name_new_streams(setup) : cut_copy_text(earlier->name);
    if (status != CUT_OK || !differing || keeps_both) return status;
    if (!is_renamed)
        return cut_refuse_replaced_topic(setup, differing, "it lacks the last message read", err);
    return cut_refuse_new_source(setup, &(cut_some_names){{place.topic}, 1}, err);
}
