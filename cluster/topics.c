#include "cluster/topics.h"

enum { WAIT_MS = 3000, BROKERS_CHOICE = -1 };

/* Each worker reads it through as it starts, so it is compacted soon. */
static const cut_setting registry_settings[] = {{"cleanup.policy", "compact", 0},
                                                {"segment.ms", "600000", 0},
                                                {"min.compaction.lag.ms", "0", 0},
                                                {0}};
/* Managed clusters cap the size of a message, so these are tried in turn. Only a large record needs
 * more than the last, which leaves it to the brokers. */
static const cut_setting repartitioner_settings[][3] = {
    {{"cleanup.policy", "delete", 0}, {"max.message.bytes", CUT_LARGEST_SHARD_BATCH_BYTES, 0}},
    {{"cleanup.policy", "delete", 0}, {"max.message.bytes", "8388608", 0}},
    {{"cleanup.policy", "delete", 0}},
};

/* It has the only copy of a row until the next checkpoint, so only the workers delete from it. */
static const cut_setting journal_settings[][4] = {
    {{"cleanup.policy", "delete", 0},
     {"retention.ms", "-1", 0},
     {"max.message.bytes", CUT_LARGEST_SHARD_BATCH_BYTES, 0}},
    {{"cleanup.policy", "delete", 0},
     {"retention.ms", "-1", 0},
     {"max.message.bytes", "8388608", 0}},
    {{"cleanup.policy", "delete", 0}, {"retention.ms", "-1", 0}},
};

static uint32_t partitions_of(const cut_group *group, const char *name) {
    return name == group->journal_topic || name == group->heartbeat_topic ? 1 : group->shards;
}

static cut_status read_outcome(const cut_group *group, const char *name, rd_kafka_event_t *event,
                               bool *refuses_settings, cut_error *err) {
    const char *problem = !event                        ? "no broker answers"
                          : rd_kafka_event_error(event) ? rd_kafka_event_error_string(event)
                                                        : NULL;
    size_t count = 0;
    const rd_kafka_topic_result_t **results =
        problem ? NULL
                : rd_kafka_CreateTopics_result_topics(rd_kafka_event_CreateTopics_result(event),
                                                      &count);
    rd_kafka_resp_err_t code =
        count > 0 ? rd_kafka_topic_result_error(results[0]) : RD_KAFKA_RESP_ERR_NO_ERROR;
    *refuses_settings =
        code == RD_KAFKA_RESP_ERR_POLICY_VIOLATION || code == RD_KAFKA_RESP_ERR_INVALID_CONFIG;
    /* Another worker may have made it just now. */
    if (code && code != RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS) {
        const char *reason = rd_kafka_topic_result_error_string(results[0]);
        problem = reason ? reason : rd_kafka_err2str(code);
    }
    return problem
               ? CUT_FAIL(err, CUT_IO,
                          "cannot make the topic %s: %s; allow that, or make it with %u partitions",
                          name, problem, partitions_of(group, name))
               : CUT_OK;
}

static cut_status create(const cut_group *group, rd_kafka_t *consumer, const char *name,
                         const cut_setting *settings, bool *refuses_settings, cut_error *err) {
    char problem[256];
    rd_kafka_NewTopic_t *topic = rd_kafka_NewTopic_new(name, (int)partitions_of(group, name),
                                                       BROKERS_CHOICE, problem, sizeof problem);
    CUT_ASSERT(topic);
    for (const cut_setting *setting = settings; setting->name; setting++)
        rd_kafka_NewTopic_set_config(topic, setting->name, setting->value);
    rd_kafka_queue_t *answers = rd_kafka_queue_new(consumer);
    rd_kafka_CreateTopics(consumer, &topic, 1, NULL, answers);
    rd_kafka_event_t *event = rd_kafka_queue_poll(answers, 2 * WAIT_MS);
    cut_status status = read_outcome(group, name, event, refuses_settings, err);
    rd_kafka_event_destroy(event);
    rd_kafka_queue_destroy(answers);
    rd_kafka_NewTopic_destroy(topic);
    return status;
}

static cut_status make_topic(const cut_group *group, rd_kafka_t *consumer, const char *name,
                             const cut_setting *settings, bool *refuses_settings, cut_error *err) {
    *refuses_settings = false;
    rd_kafka_topic_t *topic = rd_kafka_topic_new(consumer, name, NULL);
    size_t count = 0;
    rd_kafka_resp_err_t code = cut_kafka_count_partitions(consumer, topic, WAIT_MS, &count);
    rd_kafka_topic_destroy(topic);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
        return create(group, consumer, name, settings, refuses_settings, err);
    if (code)
        return CUT_FAIL(
            err, CUT_IO,
            "cannot find the topic %s at %s: %s; check the address and the `kafka` settings", name,
            group->uri.host, rd_kafka_err2str(code));
    if (count != group->shards && name != group->journal_topic && name != group->heartbeat_topic)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s:%d: the graph has %u shards, and the group's topic %s has %zu partitions; undo the "
            "change, or give the group a new name",
            group->plan->path, group->plan->group.line, group->shards, name, count);
    return CUT_OK;
}

cut_status cut_group_make_repartition_topic(const cut_group *group, rd_kafka_t *consumer,
                                            const char *name, cut_error *err) {
    cut_status status = CUT_OK;
    bool refuses_settings = true;
    for (size_t i = 0; refuses_settings && i < CUT_COUNT_OF(repartitioner_settings); i++)
        status =
            make_topic(group, consumer, name, repartitioner_settings[i], &refuses_settings, err);
    return status;
}

static cut_status make_journal(const cut_group *group, rd_kafka_t *consumer, cut_error *err) {
    cut_status status = CUT_OK;
    bool refuses_settings = true;
    for (size_t i = 0; refuses_settings && i < CUT_COUNT_OF(journal_settings); i++)
        status = make_topic(group, consumer, group->journal_topic, journal_settings[i],
                            &refuses_settings, err);
    return status;
}

cut_status cut_group_make_topics(const cut_group *group, rd_kafka_t *consumer, cut_error *err) {
    cut_arena arena = {0};
    cut_status status =
        make_topic(group, consumer, group->topic, registry_settings, &(bool){false}, err);
    if (status == CUT_OK)
        status = make_topic(group, consumer, group->heartbeat_topic, registry_settings,
                            &(bool){false}, err);
    if (status == CUT_OK) status = make_journal(group, consumer, err);
    CUT_EACH(node, group->plan->nodes) {
        const char *repartitioner = cut_group_repartition_topic(group, *node, &arena);
        if (status == CUT_OK && repartitioner)
            status = cut_group_make_repartition_topic(group, consumer, repartitioner, err);
    }
    cut_arena_free(&arena);
    return status;
}
