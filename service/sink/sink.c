#include "service/sink/sink.h"

#include "base/calendar.h"
#include "base/log.h"
#include "base/timestamp.h"
#include "engine/query/entity_lists.h"
#include "service/sink/affected_entities.h"
#include "service/sink/new_events.h"

#define LONGEST_NAP_US (CUT_SECOND_US / 10)
/* With nothing to send, progress is still saved this often, lest a restart look too far
 * back. */
#define SAVE_EVERY_US (60 * CUT_SECOND_US)

/* The clock of a shard's last owner may have been ahead, and its cuts with it. */
#define TAKEOVER_US (30 * CUT_SECOND_US)

typedef struct {
    cut_retrying_task *task;
    const cut_plan *plan;
    const cut_clock *clock;
    cut_sink_producer *producer;
    cut_sink_progress progress;
    int64_t saved_cut_us;
    /* Up to this cut, the topic may have rows that the store does not list. */
    int64_t stale_until_us;
    /* When a shard's earlier owners were shut out, by cut_steady_us. It is 0 once a round has had
     * every record that they can have sent a row for. */
    int64_t takeover_us;
    cut_time_steps steps;
    cut_timers timers;
    size_t scanned_later_timers; /* How many the last scan of all rows set. */
    cut_edge_index *indexes;
    bool has_withdrawn; /* An entity, since the withdrawn ones were last tried again. */
    cut_view *earlier;  /* The last round's view; NULL before the first. */
    cut_arena arena;
} sink;

typedef struct {
    const cut_plan *plan;
    cut_key_bag *entities;
    cut_outbox *outbox;
    bool takes_all; /* Of the listed keys, and not just the withdrawn ones. */
    cut_arena arena;
} key_listing;

/* The key that has exactly this text, if the graph's kind of key can have it. */
static bool parse_key(key_listing *at, cut_bytes text, cut_column *out) {
    cut_arena_reset(&at->arena);
    *out = cut_column_new(&at->arena, CUT_NO_COLUMN, at->entities->layout.key_type, 1);
    cut_error ignored;
    if (cut_plan_parse_key(at->plan, text, &at->arena, out->cells, &ignored) != CUT_OK)
        return false;
    return cut_bytes_equal(text, cut_text_of_key(out->type, out->cells[0], &at->arena));
}

static cut_status delete_key(cut_outbox *outbox, cut_bytes text, cut_error *err) {
    return cut_outbox_add(outbox, (cut_sent_row){.key = text}, (cut_bytes){0}, (cut_row_digest){0},
                          err);
}

static cut_status add_listed_key(void *context, const cut_sent_row *row, cut_error *err) {
    key_listing *at = context;
    if (!at->takes_all && !cut_digests_equal(row->digest, CUT_WITHDRAWN_DIGEST)) return CUT_OK;
    cut_column key;
    return parse_key(at, row->key, &key) ? cut_key_bag_add(at->entities, &key, NULL, 1, err)
                                         : delete_key(at->outbox, row->key, err);
}

/* The store no longer lists a forgotten key. It may be back by now, and then its row follows. */
static cut_status add_forgotten(key_listing *at, const cut_notes *forgotten, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(note, *forgotten) {
        cut_bytes text = {note->bytes.bytes, note->bytes.size - 1};
        cut_column key;
        if (status == CUT_OK) status = delete_key(at->outbox, text, err);
        if (status == CUT_OK && parse_key(at, text, &key))
            status = cut_key_bag_add(at->entities, &key, NULL, 1, err);
    }
    return status == CUT_OK ? cut_outbox_flush(at->outbox, err) : status;
}

static cut_key_bag *new_bags(const cut_plan *plan, cut_spill *spill, const cut_limits *limits) {
    cut_key_bag *bags = cut_alloc(plan->nodes.count, sizeof *bags);
    CUT_EACH(node, plan->nodes)
        bags[(*node)->index] =
            cut_key_bag_empty(cut_plan_type(plan, cut_node_stored_key(*node)->id), spill, limits);
    return bags;
}

static void free_bags(const cut_plan *plan, cut_key_bag *bags) {
    for (size_t i = 0; i < plan->nodes.count; i++) cut_key_bag_clear(&bags[i]);
    free(bags);
}

static void clear_indexes(const sink *self) {
    for (size_t i = 0; i < self->plan->nodes.count; i++) cut_edge_index_clear(&self->indexes[i]);
}

static cut_status fire_timers(const cut_plan *plan, const cut_search *search, cut_error *err) {
    cut_status status = cut_timers_fire(search->timers, search->cut_us, search->bags, err);
    if (status != CUT_OK || cut_timers_reaches(search->timers, search->cut_us)) return status;
    cut_key_bag *due = new_bags(plan, search->bags->unsorted.spill, search->bags->limits);
    status = cut_timers_move_on(search->timers, search->cut_us, due, err);
    CUT_EACH(node, plan->nodes) {
        if (status == CUT_OK)
            status = cut_search_due_keys(search, *node, &due[(*node)->index], err);
    }
    free_bags(plan, due);
    return status;
}

/* Each round adds a later timer for each key that changes. A scan leaves one for each key, and is
 * worth its cost once there have been about as many changes as it reads rows. */
static bool has_too_many_timers(const sink *self, const cut_store *view) {
    size_t rows = 0;
    CUT_EACH(node, self->plan->nodes)
        rows += (size_t)cut_count_rows(cut_store_node_state(view, *node));
    return self->timers.later_count >
           self->scanned_later_timers + rows / 4 + cut_store_limits(view)->block_rows;
}

/* Leaves the entities in the parent's bag. Children come after their parents in a plan. */
static cut_status find_affected(sink *self, const cut_search *search, bool is_whole,
                                cut_error *err) {
    cut_status status = CUT_OK;
    if (is_whole) {
        cut_timers_restart(search->timers, search->cut_us, self->plan->sink.every_us,
                           cut_store_limits(search->view));
        clear_indexes(self);
    } else {
        status = fire_timers(self->plan, search, err);
    }
    for (size_t i = self->plan->nodes.count; status == CUT_OK && i-- > 0;) {
        const cut_node *node = self->plan->nodes.items[i];
        status = cut_search_own_keys(search, node, is_whole, err);
        if (status != CUT_OK || !node->above) break;
        /* When every row is new, the nodes that name the entities have named them all. */
        bool adds_nothing =
            search->progress->kind != CUT_PROGRESS_KNOWN && !cut_node_names_entities(node);
        if (adds_nothing) cut_key_bag_clear(&search->bags[i]);
        status = cut_search_update_index(search, node, err);
        if (status == CUT_OK) status = cut_search_follow_edge(search, node, err);
    }
    if (is_whole) self->scanned_later_timers = self->timers.later_count;
    return status;
}

static cut_status send_affected(sink *self, cut_view *view, cut_updates *updates,
                                const cut_notes *forgotten, cut_error *err) {
    const cut_limits *limits = cut_store_limits(updates->view);
    cut_spill *spill = cut_spill_new(limits->lookup_bytes);
    cut_search search = {updates->view,     self->earlier ? self->earlier->store : NULL,
                         &self->progress,   updates->cut_us,
                         &self->timers,     new_bags(self->plan, spill, limits),
                         updates->observer, &self->steps,
                         self->indexes};
    bool is_known = self->progress.kind == CUT_PROGRESS_KNOWN;
    bool is_replaced = cut_sink_progress_reset_if_replaced(&self->progress, search.view);
    bool moves_on = !cut_timers_reaches(search.timers, search.cut_us);
    /* The timers and the indexes must not keep a key that was forgotten. */
    bool is_whole = is_replaced || !search.earlier || !is_known || forgotten->count > 0 ||
                    (moves_on && has_too_many_timers(self, search.view));
    updates->outbox->reports_again = is_whole || (moves_on && self->has_withdrawn);
    self->has_withdrawn &= !updates->outbox->reports_again;
    /* After a rebuild, the store's rows no longer name every key that the topic has. */
    key_listing listing = {self->plan, search.bags, updates->outbox,
                           .takes_all = !is_known || is_replaced};
    cut_status status = add_forgotten(&listing, forgotten, err);
    if (status == CUT_OK && is_known) status = cut_search_time_steps(&search, view, err);
    if (status == CUT_OK) status = find_affected(self, &search, is_whole, err);
    /* The topic's limit may have been raised, so withdrawn rows are tried again now and then. */
    if (status == CUT_OK && updates->outbox->reports_again)
        status = cut_sent_rows_visit(updates->outbox->writer, add_listed_key, &listing, err);
    if (status == CUT_OK)
        status =
            cut_key_bag_drain(search.bags, limits->sort_bytes / 4, cut_updates_send, updates, err);
    cut_arena_free(&listing.arena);
    free_bags(self->plan, search.bags);
    cut_spill_free(spill);
    return status == CUT_OK ? cut_outbox_flush(updates->outbox, err) : status;
}

static cut_status send_new_events(sink *self, cut_updates *updates, const cut_notes *forgotten,
                                  cut_error *err) {
    const cut_limits *limits = cut_store_limits(updates->view);
    cut_spill *spill = cut_spill_new(limits->lookup_bytes);
    cut_key_bag keys = cut_key_bag_empty(
        cut_plan_type(self->plan, cut_plan_parent(self->plan)->key.id), spill, limits);
    key_listing listing = {self->plan, &keys, updates->outbox, .takes_all = false};
    /* Retried records lie at positions that were sent long ago. */
    bool has_retried = cut_store_measure(updates->view).epoch != self->progress.epoch;
    if (has_retried) cut_sink_progress_reset(&self->progress, self->plan);
    bool has_earlier = self->earlier && self->progress.kind == CUT_PROGRESS_KNOWN && !has_retried;
    cut_status status = add_forgotten(&listing, forgotten, err);
    if (status == CUT_OK)
        status = cut_find_new_events(updates, has_earlier ? self->earlier->store : NULL,
                                     &self->progress, &keys, err);
    if (status == CUT_OK) status = cut_drain_entities(&keys, cut_send_events, updates, err);
    cut_arena_free(&listing.arena);
    cut_key_bag_clear(&keys);
    cut_spill_free(spill);
    return status == CUT_OK ? cut_outbox_flush(updates->outbox, err) : status;
}

static cut_status save_progress(sink *self, const cut_store *view, cut_error *err) {
    self->saved_cut_us = self->progress.cut_us;
    cut_committer *committer = self->task->committer;
    cut_status status = cut_sink_progress_save(&self->progress, committer->writer, view,
                                               cut_sink_producer_target(self->producer), err);
    if (status == CUT_OK && self->progress.kind == CUT_PROGRESS_KNOWN)
        cut_committer_keep_cuts_from(committer, CUT_NOTE_SINK,
                                     cut_sink_progress_oldest_cut(&self->progress, view));
    return status;
}

/* Offsets only rise, unless the topic was made again. */
static bool has_lost_messages(const cut_offsets *before, const cut_offsets *now) {
    bool has_lost = now->count < before->count;
    for (size_t i = 0; !has_lost && i < before->count; i++)
        has_lost = now->items[i] < before->items[i];
    return has_lost;
}

/* A new partition moves keys away from their last rows. Neither those rows nor tombstones for them
 * can be left behind, since a reader may take either for the key's latest message. */
static cut_status check_partitions(const sink *self, const cut_offsets *now, cut_error *err) {
    const cut_offsets *before = &self->progress.ends;
    bool had_messages = false;
    CUT_EACH(end, *before) had_messages |= *end > 0;
    if (!had_messages || now->count == before->count || has_lost_messages(before, now))
        return CUT_OK;
    return CUT_FAIL(
        err, CUT_IO,
        "the sink's topic has grown from %zu to %zu partitions, so keys would move and "
        "leave stale rows behind; delete the topic and create it again, or name a new one, "
        "and every row will be sent",
        before->count, now->count);
}

/* Rows that were sent after progress was last saved are among those that the first round finds
 * touched, unless time alone changed them, and has changed them back. */
static void doubt_the_list(sink *self, int64_t cut_us) {
    self->stale_until_us = cut_us + (((cut_sink_task *)self->task)->fence ? TAKEOVER_US : 0);
    if (self->steps.of_steps != CUT_INDEPENDENT && !cut_plan_has_events(self->plan))
        cut_sink_progress_reset(&self->progress, self->plan);
}

static void start_refill(sink *self) {
    cut_log(CUT_LOG_WARNING, "sink_refilling", NULL,
            "the topic has lost messages, so every row is sent again");
    self->progress.kind = CUT_PROGRESS_UNKNOWN;
    cut_sink_progress_reset(&self->progress, self->plan);
}

/* Records the topic's end offsets. If it has lost messages, the progress becomes unknown. */
static cut_status find_ends(sink *self, const cut_store *view, bool *has_grown, cut_error *err) {
    cut_sink_progress *progress = &self->progress;
    cut_offsets ends = {0};
    cut_status status = cut_sink_producer_find_ends(self->producer, &ends, err);
    if (status == CUT_OK) status = check_partitions(self, &ends, err);
    if (status != CUT_OK) {
        free(ends.items);
        return status;
    }
    bool is_lost =
        progress->kind == CUT_PROGRESS_KNOWN && has_lost_messages(&progress->ends, &ends);
    *has_grown = false;
    for (size_t i = 0; i < ends.count; i++)
        *has_grown |= ends.items[i] > (i < progress->ends.count ? progress->ends.items[i] : 0);
    free(progress->ends.items);
    progress->ends = ends;
    if (is_lost) start_refill(self);
    return is_lost ? save_progress(self, view, err) : CUT_OK;
}

/* Compares the topic with the progress, and saves the progress if it had to be corrected. */
static cut_status look_at_topic(sink *self, const cut_store *view, int64_t cut_us, cut_error *err) {
    cut_sink_progress *progress = &self->progress;
    bool has_grown = false;
    cut_status status = find_ends(self, view, &has_grown, err);
    if (status != CUT_OK) return status;
    /* In a group, another shard's open transaction may hide that the topic has grown. */
    bool is_shared = ((cut_sink_task *)self->task)->fence != NULL;
    if (!self->earlier && (progress->kind == CUT_PROGRESS_UNKNOWN || has_grown || is_shared))
        doubt_the_list(self, cut_us);
    /* From its first message on, the topic is no longer empty. */
    return progress->kind == CUT_PROGRESS_NOTHING_SENT ? save_progress(self, view, err) : CUT_OK;
}

static cut_status run_round(sink *self, cut_view *held, int64_t cut_us, const cut_notes *forgotten,
                            cut_error *err) {
    cut_committer *committer = self->task->committer;
    const cut_store *view = held->store;
    cut_status status = look_at_topic(self, view, cut_us, err);
    cut_outbox outbox = {.writer = committer->writer,
                         .producer = self->producer,
                         .most_bytes = cut_store_limits(view)->sort_bytes,
                         .is_list_stale = self->progress.kind == CUT_PROGRESS_UNKNOWN ||
                                          cut_us <= self->stale_until_us,
                         .keeps_no_list = cut_plan_has_events(self->plan)};
    cut_updates updates = {view, cut_us, &outbox, &self->task->observer};
    if (status == CUT_OK)
        status = cut_plan_has_events(self->plan)
                     ? send_new_events(self, &updates, forgotten, err)
                     : send_affected(self, held, &updates, forgotten, err);
    cut_outbox_free(&outbox);
    committer->service_status->sink_rows += outbox.sent;
    committer->service_status->sink_skipped += outbox.skipped;
    self->has_withdrawn |= outbox.skipped > 0;
    if (status != CUT_OK) return status;
    bool has_moved = cut_sink_progress_advance(&self->progress, view, cut_us);
    /* The topic may have been made again during the round. The next one then refills it. */
    if (outbox.sent > 0) status = find_ends(self, view, &(bool){false}, err);
    if (status != CUT_OK || self->progress.kind != CUT_PROGRESS_KNOWN) return status;
    if (has_moved || outbox.sent > 0 || cut_us - SAVE_EVERY_US >= self->saved_cut_us)
        status = save_progress(self, view, err);
    if (status == CUT_OK)
        status = cut_writer_erase_notes(committer->writer, CUT_NOTE_FORGOTTEN, forgotten, err);
    committer->service_status->sink_cut_us = cut_us;
    return status;
}

static cut_status run_round_on_latest(sink *self, int64_t cut_us, cut_error *err) {
    cut_committer *committer = self->task->committer;
    cut_arena arena = {0};
    cut_notes forgotten;
    cut_status status =
        cut_writer_read_notes(committer->writer, CUT_NOTE_FORGOTTEN, &arena, &forgotten, err);
    if (forgotten.count > 0) cut_committer_wait_until_published(committer);
    int64_t since_takeover_us = cut_clock_steady(self->clock) - self->takeover_us;
    cut_current_view current = cut_take_current_view(committer->service_status);
    cut_view *view = current.view;
    if (self->takeover_us > 0) self->stale_until_us = CUT_MAX(self->stale_until_us, cut_us);
    if (current.age_us < since_takeover_us) self->takeover_us = 0;
    if (status == CUT_OK) status = run_round(self, view, cut_us, &forgotten, err);
    cut_view_release(self->earlier);
    self->earlier = view;
    cut_arena_free(&arena);
    return status;
}

/* Rows that were sent while a backlog was read would be wrong, if only for a while. */
static cut_status load_progress_when_ready(sink *self, cut_error *err) {
    cut_retrying_task *task = self->task;
    for (;;) {
        cut_current_view current = cut_take_current_view(task->service_status);
        cut_status status =
            current.is_ready ? cut_sink_progress_load(task->committer->writer, current.view->store,
                                                      cut_sink_producer_target(self->producer),
                                                      &self->progress, err)
                             : cut_progress(&task->observer, "catching up", 0, -1, err);
        cut_view_release(current.view);
        if (current.is_ready || status != CUT_OK) return status;
        cut_thread_nap(&task->thread, LONGEST_NAP_US / 5);
    }
}

static cut_status attempt(cut_retrying_task *task, cut_error *err) {
    sink self = {
        .task = task, .clock = task->service_status->clock, .plan = task->service_status->plan};
    self.steps = cut_find_time_steps(self.plan, &self.arena);
    self.indexes = CUT_ZEROED(&self.arena, cut_edge_index, self.plan->nodes.count);
    int64_t every_us = self.plan->sink.every_us;
    cut_status status = cut_sink_producer_open(self.plan, ((cut_sink_task *)task)->fence,
                                               &task->observer, &self.producer, err);
    if (((cut_sink_task *)task)->fence) self.takeover_us = cut_clock_steady(self.clock);
    if (status == CUT_OK) status = load_progress_when_ready(&self, err);
    if (status == CUT_OK) status = cut_sent_rows_prepare(task->committer->writer, err);
    while (status == CUT_OK && !task->thread.must_stop) {
        int64_t now_us = cut_clock_now(self.clock);
        /* The clock may be set back, but the topic's cuts never are. */
        int64_t cut_us =
            CUT_MAX(cut_floor_divide(now_us, every_us) * every_us, self.progress.cut_us);
        if (self.earlier && cut_us == self.progress.cut_us) {
            cut_thread_nap(&task->thread, CUT_MIN(cut_us + every_us - now_us, LONGEST_NAP_US));
            continue;
        }
        status = run_round_on_latest(&self, cut_us, err);
        if (status == CUT_OK) cut_retrying_task_succeeds(task);
    }
    cut_view_release(self.earlier);
    cut_timers_free(&self.timers);
    clear_indexes(&self);
    cut_sink_progress_free(&self.progress);
    cut_sink_producer_free(self.producer);
    cut_arena_free(&self.arena);
    return status;
}

cut_status cut_sink_start(cut_sink_task *out, cut_committer *committer, const cut_fence *fence,
                          cut_error *err) {
    cut_service_status *service_status = committer->service_status;
    *out = (cut_sink_task){{.attempt = attempt,
                            .can_wait = true,
                            .service_status = service_status,
                            .committer = committer,
                            .health = &service_status->sink},
                           fence};
    return cut_retrying_task_start(&out->task, err);
}
