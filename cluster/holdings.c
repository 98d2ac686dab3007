#include "cluster/holdings.h"

#include "base/log.h"
#include "base/timestamp.h"
#include "cluster/report.h"

/* A shard that comes back within this time finds most of its files. */
#define KEPT_US (3600 * CUT_SECOND_US)

typedef struct {
    cut_tenure *tenure; /* Or NULL. */
    int64_t clear_us;   /* When its store may go, by cut_steady_us. */
} holding;

struct cut_holdings {
    cut_site *site;
    size_t count;
    pthread_mutex_t lock; /* For the shards. Only the membership's thread changes their tenures. */
    holding *shards;
};

cut_holdings *cut_holdings_new(cut_site *site) {
    cut_holdings *self = cut_alloc(1, sizeof *self);
    *self = (cut_holdings){site, 0, PTHREAD_MUTEX_INITIALIZER,
                           cut_alloc(site->group.shards, sizeof(holding))};
    for (uint32_t i = 0; i < site->group.shards; i++)
        self->shards[i].clear_us = cut_steady_us() + KEPT_US;
    return self;
}

void cut_holdings_free(cut_holdings *holdings) {
    if (holdings) free(holdings->shards);
    free(holdings);
}

static void set_count(cut_holdings *self, size_t count) {
    self->count = count;
    self->site->stores = CUT_MAX(count + cut_group_has_copied_nodes(&self->site->group), 1);
}

static void take(void *context, const cut_shard_numbers *shards) {
    cut_holdings *self = context;
    set_count(self, self->count + shards->count);
    CUT_EACH(shard, *shards) {
        cut_log(CUT_LOG_INFO, "shard_taken", NULL, "%u", *shard);
        pthread_mutex_lock(&self->lock);
        CUT_ASSERT(!self->shards[*shard].tenure);
        self->shards[*shard].tenure = cut_tenure_start(self->site, *shard);
        pthread_mutex_unlock(&self->lock);
    }
}

static void give_up(void *context, const cut_shard_numbers *shards, bool are_lost) {
    cut_holdings *self = context;
    /* All are told first, so that their last checkpoints overlap. */
    CUT_EACH(shard, *shards) {
        if (self->shards[*shard].tenure)
            cut_tenure_tell_to_end(self->shards[*shard].tenure, are_lost);
    }
    CUT_EACH(shard, *shards) {
        cut_tenure *tenure = self->shards[*shard].tenure;
        if (!tenure) continue;
        cut_tenure_wait(tenure);
        pthread_mutex_lock(&self->lock);
        self->shards[*shard] = (holding){NULL, cut_steady_us() + KEPT_US};
        pthread_mutex_unlock(&self->lock);
        cut_tenure_free(tenure);
        set_count(self, self->count - 1);
        cut_log(CUT_LOG_INFO, are_lost ? "shard_lost" : "shard_released", NULL, "%u", *shard);
    }
}

cut_shard_keeper cut_holdings_keeper(cut_holdings *holdings) {
    return (cut_shard_keeper){holdings, take, give_up};
}

cut_status cut_holdings_enter(cut_holdings *holdings, uint32_t shard, cut_tenure **out,
                              cut_error *err) {
    pthread_mutex_lock(&holdings->lock);
    cut_tenure *tenure =
        shard < holdings->site->group.shards ? holdings->shards[shard].tenure : NULL;
    cut_status status =
        tenure ? cut_tenure_enter(tenure, err)
               : CUT_FAIL(err, CUT_IO,
                          "shard %u is not on the worker that was asked; try again shortly, and if "
                          "that lasts, give each worker its own --advertise",
                          shard);
    pthread_mutex_unlock(&holdings->lock);
    *out = status == CUT_OK ? tenure : NULL;
    return status;
}

void cut_holdings_clear_out(cut_holdings *holdings, const json_t *reports) {
    cut_arena arena = {0};
    pthread_mutex_lock(&holdings->lock);
    for (uint32_t shard = 0; shard < holdings->site->group.shards; shard++) {
        holding *held = &holdings->shards[shard];
        const json_t *report = json_array_get(reports, shard);
        if (held->tenure || cut_steady_us() < held->clear_us || !cut_report_is_ready(report) ||
            cut_report_time(report, "checkpoint") == INT64_MIN)
            continue;
        cut_store_discard(cut_group_store_folder(&holdings->site->group, shard, &arena));
        held->clear_us = INT64_MAX;
    }
    pthread_mutex_unlock(&holdings->lock);
    cut_arena_free(&arena);
}
