#include "cluster/group_log.h"

#include "base/timestamp.h"
#include "cluster/frames.h"
#include "engine/served/files.h"
#include "engine/served/lines.h"

#include <unistd.h>

cut_lookup_start cut_lookup_start_in(const cut_held_store *held) {
    int64_t own = held->journal_reader.position.next;
    int64_t copied = held->worker->copied_reader->position.next;
    return (cut_lookup_start){cut_now_us(), CUT_MIN(own, copied)};
}

/* The time is in whole seconds, so that the lookups of one commit mostly share a line. */
void cut_frame_add_commit(cut_buffer *out, const cut_group *group, const cut_view *view,
                          cut_lookup_start start, int64_t age_us) {
    cut_arena arena = {0};
    const char **topics = CUT_ARRAY(&arena, const char *, group->plan->nodes.count);
    CUT_EACH(node, group->plan->nodes)
        topics[(*node)->index] = cut_group_repartition_topic(group, *node, &arena);
    int64_t caught_up_us = age_us == CUT_NOT_CAUGHT_UP
                               ? INT64_MIN
                               : (start.time_us - age_us) / CUT_SECOND_US * CUT_SECOND_US;
    cut_buffer frame = {0};
    cut_wire_add(&frame, cut_joined_shard(view->store));
    cut_wire_add(&frame, (uint64_t)start.journal);
    cut_write_group_commit_line(view->store, (cut_group_commit){caught_up_us, topics}, &frame);
    cut_frame_add(out, CUT_FRAME_COMMIT, cut_bytes_of(&frame));
    cut_buffer_free(&frame);
    cut_arena_free(&arena);
}

cut_answering_commit cut_wire_commit(cut_wire *frame, const cut_plan *plan) {
    uint64_t shard = cut_wire_number(frame);
    int64_t journal = (int64_t)cut_wire_number(frame);
    cut_bytes line = frame->rest;
    frame->damaged |= shard >= plan->group.shards || journal < 0 || line.size == 0 ||
                      line.bytes[line.size - 1] != '\n';
    return frame->damaged ? (cut_answering_commit){0}
                          : (cut_answering_commit){(int64_t)shard, journal, line};
}

cut_status cut_check_log_is_shared(const cut_worker *worker, cut_error *err) {
    cut_arena arena = {0};
    const char *folder = NULL;
    cut_status status = cut_log_folder(worker->group.plan, &arena, &folder, err);
    json_t *heard = cut_heartbeats_heard(worker->heartbeats);
    const char *url = NULL;
    json_t *heartbeat = NULL;
    json_object_foreach(heard, url, heartbeat) {
        if (status == CUT_OK && access(cut_log_mark_of_worker(folder, url, &arena), F_OK) != 0)
            status = CUT_FAIL(err, CUT_IO,
                              "the worker at %s does not log to the folder that %s has as %s; give "
                              "every worker the same `log`, in a folder that all of them reach",
                              url, worker->url, folder);
    }
    json_decref(heard);
    cut_arena_free(&arena);
    return status;
}
