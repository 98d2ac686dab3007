#include "ingest/kafka/place.h"

#include "ingest/feed.h"

#include <stdio.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

/* It tells a digest from the first release's hash, which is in decimal. */
#define DIGEST_SIGN 'x'

static const char *take_word(const char *at, char *word, size_t size) {
    at += strspn(at, " ");
    size_t length = strcspn(at, " ");
    if (length > 0) (void)snprintf(word, size, "%.*s", (int)length, at);
    return at + length;
}

cut_partition_place cut_partition_place_of(const cut_stream *stream) {
    cut_partition_place place = {.last_offset = -1, .last_digest = "0"};
    (void)snprintf(place.topic, sizeof place.topic, "%s", stream->name);
    if (!stream->resume) return place;
    char *at = stream->resume;
    place.first = strtoll(at, &at, 10);
    place.count = strtoll(at, &at, 10);
    place.last_offset = strtoll(at, &at, 10);
    place.cluster = strtoull(take_word(at, place.last_digest, sizeof place.last_digest), &at, 10);
    place.caught_up_ms = strtoll(take_word(at, place.topic, sizeof place.topic), NULL, 10);
    return place;
}

void cut_partition_place_save(const cut_partition_place *place, int64_t next, cut_stream *stream) {
    char resume[2 * sizeof *place];
    (void)snprintf(resume, sizeof resume, "%ld %ld %ld %s %lu %s %ld", (long)place->first,
                   (long)place->count, (long)place->last_offset, place->last_digest,
                   (unsigned long)place->cluster, place->topic, (long)place->caught_up_ms);
    cut_stream_advance(stream, next, resume);
}

static void write_digest(const rd_kafka_message_t *message, char out[CUT_MESSAGE_DIGEST_BYTES]) {
    const int64_t numbers[] = {rd_kafka_message_timestamp(message, NULL), (int64_t)message->key_len,
                               (int64_t)message->len};
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    XXH3_128bits_update(&state, numbers, sizeof numbers);
    XXH3_128bits_update(&state, message->key, message->key_len);
    XXH3_128bits_update(&state, message->payload, message->len);
    XXH128_hash_t digest = XXH3_128bits_digest(&state);
    (void)snprintf(out, CUT_MESSAGE_DIGEST_BYTES, "%c%016lx%016lx", DIGEST_SIGN,
                   (unsigned long)digest.high64, (unsigned long)digest.low64);
}

static uint64_t hash_as_first_release(const rd_kafka_message_t *message) {
    uint64_t hash = XXH3_64bits_withSeed(message->key, message->key_len,
                                         (uint64_t)rd_kafka_message_timestamp(message, NULL));
    return XXH3_64bits_withSeed(message->payload, message->len, hash);
}

void cut_partition_place_set_last(cut_partition_place *place, const rd_kafka_message_t *message) {
    place->last_offset = message->offset;
    write_digest(message, place->last_digest);
}

bool cut_partition_place_has_last(const cut_partition_place *place,
                                  const rd_kafka_message_t *message) {
    if (message->offset != place->last_offset) return false;
    if (place->last_digest[0] != DIGEST_SIGN)
        return hash_as_first_release(message) == strtoull(place->last_digest, NULL, 10);
    char digest[CUT_MESSAGE_DIGEST_BYTES];
    write_digest(message, digest);
    return strcmp(digest, place->last_digest) == 0;
}
