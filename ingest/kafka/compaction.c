#include "ingest/kafka/compaction.h"

#define DEFAULT_DELETE_RETENTION_MS (CUT_DAY_US / 1000)

static void read_settings(cut_compaction *compaction, const rd_kafka_ConfigResource_t *topic) {
    size_t count = 0;
    const rd_kafka_ConfigEntry_t **entries = rd_kafka_ConfigResource_configs(topic, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = rd_kafka_ConfigEntry_name(entries[i]);
        const char *value = rd_kafka_ConfigEntry_value(entries[i]);
        if (value && strcmp(name, "cleanup.policy") == 0)
            compaction->is_compacted = strstr(value, "compact") != NULL;
        if (value && strcmp(name, "delete.retention.ms") == 0)
            compaction->delete_retention_ms = strtoll(value, NULL, 10);
    }
}

/* A client that may not describe the topic takes it to be compacted, with Kafka's default. */
static void ask_brokers(cut_compaction *compaction, const cut_kafka_client *client,
                        const char *name) {
    *compaction = (cut_compaction){true, true, false, DEFAULT_DELETE_RETENTION_MS};
    rd_kafka_ConfigResource_t *topic = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, name);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(client->handle);
    rd_kafka_DescribeConfigs(client->handle, &topic, 1, NULL, answers);
    rd_kafka_event_t *event = rd_kafka_queue_poll(answers, CUT_KAFKA_TIMEOUT_MS);
    size_t count = 0;
    const rd_kafka_ConfigResource_t **topics =
        event && !rd_kafka_event_error(event)
            ? rd_kafka_DescribeConfigs_result_resources(
                  rd_kafka_event_DescribeConfigs_result(event), &count)
            : NULL;
    if (count > 0) read_settings(compaction, topics[0]);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(answers);
    rd_kafka_ConfigResource_destroy(topic);
}

cut_status cut_compaction_check_gap(cut_compaction *compaction, const cut_feed_setup *setup,
                                    const cut_kafka_client *client,
                                    const cut_partition_reading *partition, int64_t offset,
                                    cut_error *err) {
    /* With nothing read, there is no row that a delete could have been for. */
    if (offset <= partition->next || partition->place.count == 0 || !cut_heeds_tombstones(setup))
        return CUT_OK;
    if (!compaction->is_known) ask_brokers(compaction, client, setup->uri.path);
    int64_t behind_ms = cut_now_us() / 1000 - partition->place.caught_up_ms;
    if (!compaction->is_compacted || behind_ms <= compaction->delete_retention_ms ||
        compaction->has_warned)
        return CUT_OK;
    cut_error gap;
    cut_error_set(&gap,
                  "%s[%d]: the offsets from %ld to %ld are gone, and the store was last caught up "
                  "longer ago than the topic's delete.retention.ms (%ld), so compaction may have "
                  "dropped deletes",
                  setup->uri.path, partition->number, (long)partition->next, (long)offset - 1,
                  (long)compaction->delete_retention_ms);
    const char *on_gap = cut_settings_find(&setup->uri.options, "on_gap");
    if (!on_gap || strcmp(on_gap, "skip") != 0)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s; read the topic afresh with --rebuild %s, or to go on with any such "
                        "rows, add on_gap=skip to the source's options",
                        gap.message, setup->node->name);
    cut_warn(setup->options.observer, "%s", gap.message);
    compaction->has_warned = true;
    return CUT_OK;
}
