#include "cluster/membership.h"

#include "base/log.h"
#include "base/thread.h"

enum { POLL_MS = 100 };

struct cut_membership {
    const cut_group *group;
    rd_kafka_t *consumer;
    int64_t timeout_us;
    cut_shard_keeper keeper;
    cut_thread thread;
    bool has_subscribed, has_had_assignment;
};

static void tell_keeper(cut_membership *self, const rd_kafka_topic_partition_list_t *partitions,
                        bool are_taken) {
    cut_shard_numbers shards = {0};
    for (int i = 0; i < partitions->cnt; i++) {
        uint32_t shard = (uint32_t)partitions->elems[i].partition;
        if (shard < self->group->shards) CUT_PUSH(shards, shard);
    }
    are_taken ? self->keeper.take(self->keeper.context, &shards)
              : self->keeper.give_up(self->keeper.context, &shards,
                                     rd_kafka_assignment_lost(self->consumer));
    free(shards.items);
}

static void rebalance(rd_kafka_t *consumer, rd_kafka_resp_err_t code,
                      rd_kafka_topic_partition_list_t *partitions, void *context) {
    cut_membership *self = context;
    if (code != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        tell_keeper(self, partitions, false);
        rd_kafka_error_destroy(rd_kafka_incremental_unassign(consumer, partitions));
        return;
    }
    self->has_had_assignment = true;
    /* Their messages are read elsewhere, from every partition. */
    for (int i = 0; i < partitions->cnt; i++) partitions->elems[i].offset = RD_KAFKA_OFFSET_END;
    rd_kafka_error_destroy(rd_kafka_incremental_assign(consumer, partitions));
    if (!self->thread.must_stop) tell_keeper(self, partitions, true);
}

static void log_trouble(rd_kafka_t *consumer, int code, const char *reason, void *context) {
    (void)consumer, (void)context;
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL)
        cut_log(CUT_LOG_WARNING, "group", NULL, "%s%s", reason, cut_connection_advice(reason));
}

static void *take_part(void *context) {
    cut_membership *self = context;
    while (!self->thread.must_stop) {
        rd_kafka_message_t *message = rd_kafka_consumer_poll(self->consumer, POLL_MS);
        if (message && message->err)
            cut_log(CUT_LOG_WARNING, "group", NULL, "%s", rd_kafka_message_errstr(message));
        if (message) rd_kafka_message_destroy(message);
    }
    /* Before closing, since a last checkpoint can be published only by a member. */
    rd_kafka_topic_partition_list_t *assigned = NULL;
    rd_kafka_assignment(self->consumer, &assigned);
    if (assigned) {
        tell_keeper(self, assigned, false);
        rd_kafka_topic_partition_list_destroy(assigned);
    }
    rd_kafka_consumer_close(self->consumer);
    return NULL;
}

/* A static member that is put out during a rebalance is let back in without being told that it has
 * lost its shards, and could then publish for them. */
static cut_status check_not_static(const cut_plan *plan, const rd_kafka_conf_t *conf,
                                   cut_error *err) {
    char id[2] = "";
    rd_kafka_conf_get(conf, "group.instance.id", id, &(size_t){sizeof id});
    return *id ? CUT_FAIL(err, CUT_BAD_REQUEST,
                          "%s:%d: workers cannot be static members of their group; remove "
                          "group.instance.id from `kafka`",
                          plan->path, plan->group.line)
               : CUT_OK;
}

cut_status cut_membership_open(const cut_group *group, const cut_observer *observer,
                               cut_membership **out, cut_error *err) {
    static const cut_setting usual[] = {
        {"session.timeout.ms", "10000", 0}, {"heartbeat.interval.ms", "500", 0}, {0}};
    static const cut_setting fixed[] = {{"partition.assignment.strategy", "cooperative-sticky", 0},
                                        {"enable.auto.commit", "false", 0},
                                        {0}};
    cut_membership *self = *out = cut_alloc(1, sizeof *self);
    self->group = group;
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, self);
    rd_kafka_conf_set_rebalance_cb(conf, rebalance);
    rd_kafka_conf_set_error_cb(conf, log_trouble);
    cut_connection_suggest(usual, conf);
    cut_connection connection = cut_group_connection(group, observer);
    cut_status status = cut_connection_configure(&connection, fixed, conf, err);
    if (status == CUT_OK) status = check_not_static(group->plan, conf, err);
    /* A group.id in the graph is for the lag monitors of its sources. */
    cut_connection_suggest((const cut_setting[]){{"group.id", group->uri.path, 0}, {0}}, conf);
    char timeout_ms[32];
    rd_kafka_conf_get(conf, "session.timeout.ms", timeout_ms, &(size_t){sizeof timeout_ms});
    self->timeout_us = strtoll(timeout_ms, NULL, 10) * 1000;
    return cut_connection_open(status, false, conf, &self->consumer, err);
}

rd_kafka_t *cut_membership_consumer(const cut_membership *membership) {
    return membership->consumer;
}
int64_t cut_membership_timeout_us(const cut_membership *membership) {
    return membership->timeout_us;
}

cut_status cut_membership_join(cut_membership *membership, cut_shard_keeper keeper,
                               cut_error *err) {
    membership->keeper = keeper;
    membership->has_subscribed = true;
    rd_kafka_poll_set_consumer(membership->consumer);
    rd_kafka_topic_partition_list_t *topics = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(topics, membership->group->topic, RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(membership->consumer, topics);
    rd_kafka_topic_partition_list_destroy(topics);
    return code ? CUT_FAIL(err, CUT_IO, "cannot join the group: %s", rd_kafka_err2str(code))
                : cut_thread_start(&membership->thread, "membership", take_part, membership, err);
}

cut_status cut_membership_check(const cut_membership *membership, cut_error *err) {
    char reason[512];
    return rd_kafka_fatal_error(membership->consumer, reason, sizeof reason)
               ? CUT_FAIL(err, CUT_IO,
                          "this worker is out of its group: %s; fix that and run it again", reason)
               : CUT_OK;
}

void cut_membership_free(cut_membership *membership) {
    if (!membership) return;
    cut_thread_stop(&membership->thread);
    /* librdkafka 2.0 aborts if it destroys a member that has joined but has had no assignment. The
     * consumer has left the group by now, so only its memory stays. */
    if (membership->consumer && membership->has_subscribed == membership->has_had_assignment)
        rd_kafka_destroy_flags(membership->consumer, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    free(membership);
}
