#include "service/date_finder.h"

#include "base/timestamp.h"
#include "engine/load/borrowed_dates.h"

#define SHORTEST_REST_US (CUT_SECOND_US / 10)
/* A date that was ahead of the clock comes to count with no change to the store. */
#define LONGEST_REST_US (60 * CUT_SECOND_US)
enum { REST_PER_WORK = 9 };

/* It differs once the node, or a lookup on the way to its date, has gained or lost rows. */
static uint64_t count_changes(const cut_store *store, const cut_node *node) {
    uint64_t count = cut_store_measure(store).epoch;
    for (const cut_node *step = node->date_lookup; step != node->above; step = step->above) {
        const cut_node_state *state = cut_store_node_state(store, step);
        count += (uint64_t)(state->rows + state->records + state->upkeep.removed_rows);
    }
    return count;
}

static cut_status find_dates(cut_retrying_task *task, const cut_store *store, const cut_node *node,
                             cut_error *err) {
    cut_latest_dates dates;
    cut_status status = cut_find_borrowed_dates(
        store, node, cut_clock_now(task->service_status->clock), &task->observer, &dates, err);
    if (status == CUT_OK) cut_committer_borrow_dates(task->committer, node, &dates);
    return status;
}

/* changes has each node's count as of its last reading. */
static cut_status find_changed(cut_retrying_task *task, uint64_t *changes, bool takes_all,
                               cut_error *err) {
    cut_view *view = cut_take_current_view(task->service_status).view;
    cut_status status = CUT_OK;
    CUT_EACH(node, task->service_status->plan->nodes) {
        if (status != CUT_OK || !cut_node_borrows_watermark(*node)) continue;
        uint64_t count = count_changes(view->store, *node);
        if (takes_all || count != changes[(*node)->index])
            status = find_dates(task, view->store, *node, err);
        changes[(*node)->index] = count;
    }
    cut_view_release(view);
    return status;
}

static cut_status attempt(cut_retrying_task *task, cut_error *err) {
    const cut_clock *clock = task->service_status->clock;
    uint64_t *changes = cut_alloc(task->service_status->plan->nodes.count, sizeof *changes);
    cut_status status = CUT_OK;
    for (int64_t rest_us = 0, all_due_us = INT64_MIN;
         status == CUT_OK && cut_thread_nap(&task->thread, rest_us);) {
        int64_t start_us = cut_clock_steady(clock);
        status = find_changed(task, changes, start_us >= all_due_us, err);
        if (start_us >= all_due_us) all_due_us = start_us + LONGEST_REST_US;
        rest_us = CUT_MAX(REST_PER_WORK * (cut_clock_steady(clock) - start_us), SHORTEST_REST_US);
        if (status == CUT_OK) cut_retrying_task_succeeds(task);
    }
    free(changes);
    return status;
}

cut_status cut_date_finder_start(cut_date_finder *finder, cut_committer *committer,
                                 cut_error *err) {
    *finder = (cut_date_finder){{.attempt = attempt,
                                 .can_wait = true,
                                 .service_status = committer->service_status,
                                 .committer = committer,
                                 .health = &finder->health},
                                {.event = "watermark"}};
    CUT_EACH(node, committer->service_status->plan->nodes) {
        if (cut_node_borrows_watermark(*node)) return cut_retrying_task_start(&finder->task, err);
    }
    return CUT_OK;
}
