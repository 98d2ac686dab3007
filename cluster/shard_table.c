#include "cluster/shard_table.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/report.h"

/* A shard that comes back within this time finds most of its files. */
#define KEPT_US (3600 * CUT_SECOND_US)

typedef struct {
    cut_owned_shard *owned_shard; /* Or NULL. */
    int64_t clear_us;             /* When its store may go, by cut_steady_us. */
    int64_t checked_erasure;      /* Its store was found to lack no erasure before this offset. */
} shard_entry;

struct cut_shard_table {
    cut_worker *worker;

    pthread_mutex_t
        lock; /* For the shards. Only the membership's thread changes their owned shards. */
    shard_entry *shards;
};

cut_shard_table *cut_shard_table_new(cut_worker *worker) {
    cut_shard_table *self = cut_alloc(1, sizeof *self);
    *self = (cut_shard_table){worker, PTHREAD_MUTEX_INITIALIZER,
                              cut_alloc(worker->group.shards, sizeof(shard_entry))};
    for (uint32_t i = 0; i < worker->group.shards; i++)
        self->shards[i].clear_us = cut_steady_us() + KEPT_US;
    return self;
}

void cut_shard_table_free(cut_shard_table *shard_table) {
    if (shard_table) free(shard_table->shards);
    free(shard_table);
}

static void take(void *context, const cut_shard_numbers *shards) {
    cut_shard_table *self = context;
    self->worker->owned_count += shards->count;
    CUT_EACH(shard, *shards) {
        cut_log(CUT_LOG_INFO, "shard_taken", NULL, "%u", *shard);
        pthread_mutex_lock(&self->lock);
        CUT_ASSERT(!self->shards[*shard].owned_shard);
        self->shards[*shard].owned_shard = cut_owned_shard_start(self->worker, *shard);
        pthread_mutex_unlock(&self->lock);
    }
}

static void give_up(void *context, const cut_shard_numbers *shards, bool are_lost) {
    cut_shard_table *self = context;
    /* All are told first, so that their last checkpoints overlap. */
    CUT_EACH(shard, *shards) {
        if (self->shards[*shard].owned_shard)
            cut_owned_shard_tell_to_end(self->shards[*shard].owned_shard, are_lost);
    }
    CUT_EACH(shard, *shards) {
        cut_owned_shard *owned_shard = self->shards[*shard].owned_shard;
        if (!owned_shard) continue;
        cut_owned_shard_wait(owned_shard);
        pthread_mutex_lock(&self->lock);
        self->shards[*shard] = (shard_entry){NULL, cut_steady_us() + KEPT_US, 0};
        pthread_mutex_unlock(&self->lock);
        cut_owned_shard_free(owned_shard);
        self->worker->owned_count--;
        cut_log(CUT_LOG_INFO, are_lost ? "shard_lost" : "shard_released", NULL, "%u", *shard);
    }
}

cut_shard_keeper cut_shard_table_keeper(cut_shard_table *shard_table) {
    return (cut_shard_keeper){shard_table, take, give_up};
}

cut_status cut_shard_table_enter(cut_shard_table *shard_table, uint32_t shard, cut_held_store **out,
                                 cut_error *err) {
    pthread_mutex_lock(&shard_table->lock);
    cut_owned_shard *owned_shard =
        shard < shard_table->worker->group.shards ? shard_table->shards[shard].owned_shard : NULL;
    cut_status status =
        owned_shard
            ? cut_owned_shard_enter(owned_shard, err)
            : CUT_FAIL(err, CUT_IO,
                       "shard %u is not on the worker that was asked; try again shortly, and if "
                       "that lasts, give each worker its own --advertise",
                       shard);
    pthread_mutex_unlock(&shard_table->lock);
    *out = status == CUT_OK ? &owned_shard->held : NULL;
    return status;
}

bool cut_shard_table_owns(cut_shard_table *shard_table, uint32_t shard) {
    pthread_mutex_lock(&shard_table->lock);
    bool owns = shard_table->shards[shard].owned_shard != NULL;
    pthread_mutex_unlock(&shard_table->lock);
    return owns;
}

static bool is_long_unused(const shard_entry *entry, const json_t *report) {
    return cut_steady_us() >= entry->clear_us && cut_report_is_ready(report) &&
           cut_report_time(report, "checkpoint") != INT64_MIN;
}

void cut_shard_table_clear_out(cut_shard_table *shard_table, const json_t *reports,
                               int64_t last_erasure) {
    cut_arena arena = {0};
    pthread_mutex_lock(&shard_table->lock);
    for (uint32_t shard = 0; shard < shard_table->worker->group.shards; shard++) {
        shard_entry *entry = &shard_table->shards[shard];
        bool is_unused = is_long_unused(entry, json_array_get(reports, shard));
        if (entry->owned_shard || (!is_unused && last_erasure < entry->checked_erasure)) continue;
        const char *folder = cut_group_store_folder(&shard_table->worker->group, shard, &arena);
        entry->checked_erasure = last_erasure + 1;
        if (!is_unused && cut_checkpoint_journal_offset(folder) > last_erasure) continue;
        cut_store_discard(folder);
        entry->clear_us = INT64_MAX;
    }
    pthread_mutex_unlock(&shard_table->lock);
    cut_arena_free(&arena);
}
