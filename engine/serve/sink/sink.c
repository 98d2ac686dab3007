#include "engine/serve/sink/sink.h"

#include "base/calendar.h"
#include "base/timestamp.h"
#include "engine/forget.h"
#include "engine/serve/sink/touched.h"
#include "engine/serve/sink/updates.h"

#define LONGEST_NAP_US (CUT_SECOND_US / 10)
/* With nothing to send, the mark is still saved this often, lest a restart look too far back. */
#define SAVE_EVERY_US (60 * CUT_SECOND_US)

typedef struct {
    cut_duty *duty;
    const cut_plan *plan;
    cut_producer *producer;
    cut_mark mark;
    int64_t saved_cut_us;
    cut_agenda agenda;
    cut_store_view *earlier; /* The last round's view; NULL before the first. */
} sink;

static cut_status add_forgotten(const sink *self, const cut_notes *forgotten, cut_key_bag *entities,
                                cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(note, *forgotten) {
        cut_slice *key = NULL;
        cut_error ignored; /* The graph may have another kind of key by now. */
        if (status == CUT_OK &&
            cut_forget_read_order(self->plan, note->bytes, &key, &ignored) == CUT_OK)
            status =
                cut_key_bag_add(entities, &(cut_column){.type = key->key_type, .cells = key->keys},
                                NULL, key->key_count, err);
        cut_slice_free(key);
    }
    return status;
}

/* Leaves the entities in the parent's bag. Children come after their parents in a plan. */
static cut_status find_touched(sink *self, const cut_search *search, cut_error *err) {
    bool is_whole = cut_mark_reset_if_replaced(&self->mark, search->view) || !search->earlier ||
                    !cut_agenda_reaches(search->agenda, search->cut_us);
    cut_status status = CUT_OK;
    if (is_whole) {
        cut_agenda_restart(search->agenda, search->cut_us, self->plan->sink.every_us,
                           cut_store_limits(search->view));
    } else {
        status = cut_agenda_hand_over(search->agenda, search->cut_us, search->bags, err);
    }
    for (size_t i = self->plan->nodes.count; status == CUT_OK && i-- > 0;) {
        const cut_node *node = self->plan->nodes.items[i];
        status = cut_search_own_keys(search, node, is_whole, err);
        if (status != CUT_OK || !node->above) break;
        /* When every row is new, the nodes that name the entities have named them all. */
        bool adds_nothing = search->mark->kind != CUT_MARK_KNOWN && !cut_node_names_entities(node);
        if (adds_nothing) cut_key_bag_clear(&search->bags[i]);
        status = cut_search_lift(search, node, err);
    }
    return status;
}

static cut_status send_touched(sink *self, cut_updates *updates, const cut_notes *forgotten,
                               cut_error *err) {
    const cut_limits *limits = cut_store_limits(updates->view);
    size_t count = self->plan->nodes.count;
    cut_spill *spill = cut_spill_new(limits->lookup_bytes);
    cut_search search = {updates->view,    updates->earlier, &self->mark,
                         updates->cut_us,  &self->agenda,    cut_alloc(count, sizeof(cut_key_bag)),
                         updates->observer};
    CUT_EACH(node, self->plan->nodes)
        search.bags[(*node)->index] = cut_key_bag_empty(
            cut_plan_type(self->plan, cut_node_stored_key(*node)->id), spill, limits);
    cut_status status = find_touched(self, &search, err);
    if (status == CUT_OK) status = add_forgotten(self, forgotten, search.bags, err);
    if (status == CUT_OK)
        status = cut_key_bag_drain(search.bags, limits->sort_bytes, cut_updates_send, updates, err);
    for (size_t i = 0; i < count; i++) cut_key_bag_clear(&search.bags[i]);
    free(search.bags);
    cut_spill_free(spill);
    return status == CUT_OK ? cut_producer_flush(self->producer, err) : status;
}

static cut_status save_mark(sink *self, const cut_store *view, cut_error *err) {
    self->saved_cut_us = self->mark.cut_us;
    cut_desk *desk = self->duty->desk;
    cut_status status =
        cut_mark_save(&self->mark, desk->writer, view, cut_producer_target(self->producer), err);
    if (status == CUT_OK && self->mark.kind == CUT_MARK_KNOWN)
        cut_desk_keep_cuts_from(desk, CUT_NOTE_SINK, self->mark.cut_us);
    return status;
}

static cut_status run_round(sink *self, const cut_store *view, int64_t cut_us,
                            const cut_notes *forgotten, cut_error *err) {
    cut_desk *desk = self->duty->desk;
    cut_updates updates = {.view = view,
                           .cut_us = cut_us,
                           .earlier = self->earlier ? self->earlier->store : NULL,
                           .earlier_cut_us = self->mark.cut_us,
                           .is_topic_empty = self->mark.kind == CUT_MARK_NOTHING_SENT,
                           .producer = self->producer,
                           .observer = &self->duty->observer};
    /* From its first message on, the topic is no longer empty. */
    cut_status status = updates.is_topic_empty ? save_mark(self, view, err) : CUT_OK;
    if (status == CUT_OK) status = send_touched(self, &updates, forgotten, err);
    if (status != CUT_OK) return status;
    bool has_moved = cut_mark_advance(&self->mark, view, cut_us);
    if (has_moved || updates.sent > 0 || cut_us - SAVE_EVERY_US >= self->saved_cut_us)
        status = save_mark(self, view, err);
    if (status == CUT_OK)
        status = cut_writer_erase_notes(desk->writer, CUT_NOTE_FORGOTTEN, forgotten, err);
    desk->board->sink_rows += updates.sent;
    desk->board->sink_cut_us = cut_us;
    return status;
}

static cut_status run_round_on_latest(sink *self, int64_t cut_us, cut_error *err) {
    cut_desk *desk = self->duty->desk;
    cut_arena arena = {0};
    cut_notes forgotten;
    cut_status status =
        cut_writer_read_notes(desk->writer, CUT_NOTE_FORGOTTEN, &arena, &forgotten, err);
    if (forgotten.count > 0) cut_desk_wait_for_board(desk);
    cut_store_view *view = cut_board_edition(desk->board).view;
    if (status == CUT_OK) status = run_round(self, view->store, cut_us, &forgotten, err);
    cut_view_release(self->earlier);
    self->earlier = view;
    cut_arena_free(&arena);
    return status;
}

/* Rows that were sent while a backlog was read would be wrong, if only for a while. */
static cut_status load_mark_when_ready(sink *self, cut_error *err) {
    cut_duty *duty = self->duty;
    for (;;) {
        cut_edition edition = cut_board_edition(duty->board);
        cut_status status =
            edition.is_ready ? cut_mark_load(duty->desk->writer, edition.view->store,
                                             cut_producer_target(self->producer), &self->mark, err)
                             : cut_progress(&duty->observer, "catching up", 0, -1, err);
        cut_view_release(edition.view);
        if (edition.is_ready || status != CUT_OK) return status;
        cut_thread_nap(&duty->thread, LONGEST_NAP_US / 5);
    }
}

static cut_status attempt(cut_duty *duty, cut_error *err) {
    sink self = {.duty = duty, .plan = duty->board->plan};
    int64_t every_us = self.plan->sink.every_us;
    cut_status status = cut_producer_open(self.plan, ((cut_sink_duty *)duty)->fence,
                                          &duty->observer, &self.producer, err);
    if (status == CUT_OK) status = load_mark_when_ready(&self, err);
    while (status == CUT_OK && !duty->thread.must_stop) {
        int64_t now_us = cut_now_us();
        /* The clock may be set back, but the topic's cuts never are. */
        int64_t cut_us = CUT_MAX(cut_floor_divide(now_us, every_us) * every_us, self.mark.cut_us);
        if (self.earlier && cut_us == self.mark.cut_us) {
            cut_thread_nap(&duty->thread, CUT_MIN(cut_us + every_us - now_us, LONGEST_NAP_US));
            continue;
        }
        status = run_round_on_latest(&self, cut_us, err);
        if (status == CUT_OK) cut_duty_succeeds(duty);
    }
    cut_view_release(self.earlier);
    cut_agenda_free(&self.agenda);
    cut_arena_free(&self.mark.arena);
    cut_producer_free(self.producer);
    return status;
}

cut_status cut_sink_start(cut_sink_duty *out, cut_desk *desk, const cut_fence *fence,
                          cut_error *err) {
    cut_board *board = desk->board;
    *out = (cut_sink_duty){{.attempt = attempt,
                            .can_wait = true,
                            .board = board,
                            .desk = desk,
                            .health = &board->sink},
                           fence};
    return cut_duty_start(&out->duty, err);
}
