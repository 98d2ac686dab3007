#include "service/reloads.h"

#include "base/json.h"
#include "base/log.h"
#include "base/timestamp.h"

#include <pthread.h>
#include <stdio.h>

const char *const cut_reload_part_names[CUT_RELOAD_PARTS] = {"graph", "tokens", "certificate"};

struct cut_reloads {
    pthread_mutex_t lock;
    cut_reload_order waiting;
    uint64_t asked, finished;
    int64_t finished_us;
    char *refusals[CUT_RELOAD_PARTS];
    cut_error activity;
    int64_t rows;
};

cut_reloads *cut_reloads_new(void) {
    cut_reloads *reloads = cut_alloc(1, sizeof *reloads);
    *reloads = (cut_reloads){.lock = PTHREAD_MUTEX_INITIALIZER, .finished_us = INT64_MIN};
    return reloads;
}

void cut_reloads_free(cut_reloads *reloads) {
    if (!reloads) return;
    for (int part = 0; part < CUT_RELOAD_PARTS; part++) free(reloads->refusals[part]);
    cut_arena_free(&reloads->waiting.arena);
    free(reloads);
}

static void add_names(const json_t *given, cut_names *names, cut_arena *arena) {
    if (json_is_string(given))
        CUT_ARENA_PUSH(arena, *names, cut_arena_printf(arena, "%s", json_string_value(given)));
    for (size_t i = 0; i < json_array_size(given); i++)
        add_names(json_array_get(given, i), names, arena);
}

uint64_t cut_reloads_ask(cut_reloads *reloads, const json_t *rebuilds, const json_t *keeps_both) {
    pthread_mutex_lock(&reloads->lock);
    cut_reload_order *order = &reloads->waiting;
    add_names(rebuilds, &order->rebuilds, &order->arena);
    add_names(keeps_both, &order->keeps_both, &order->arena);
    uint64_t number = order->number = ++reloads->asked;
    pthread_mutex_unlock(&reloads->lock);
    return number;
}

bool cut_reloads_take(cut_reloads *reloads, cut_reload_order *out) {
    pthread_mutex_lock(&reloads->lock);
    *out = reloads->waiting;
    reloads->waiting = (cut_reload_order){0};
    pthread_mutex_unlock(&reloads->lock);
    return out->number > 0;
}

void cut_reloads_set_refusal(cut_reloads *reloads, cut_reload_part part, const char *reason) {
    if (reason) cut_log(CUT_LOG_ERROR, "reload_refused", NULL, "%s", reason);
    pthread_mutex_lock(&reloads->lock);
    free(reloads->refusals[part]);
    reloads->refusals[part] = reason ? cut_copy_text(reason) : NULL;
    pthread_mutex_unlock(&reloads->lock);
}

void cut_reloads_set_activity(cut_reloads *reloads, const char *activity, int64_t rows) {
    pthread_mutex_lock(&reloads->lock);
    cut_error_set(&reloads->activity, "%s", activity);
    reloads->rows = rows;
    pthread_mutex_unlock(&reloads->lock);
}

void cut_reloads_finish(cut_reloads *reloads, uint64_t number) {
    pthread_mutex_lock(&reloads->lock);
    reloads->finished = CUT_MAX(reloads->finished, number);
    reloads->finished_us = cut_now_us();
    reloads->activity.message[0] = '\0';
    reloads->rows = 0;
    pthread_mutex_unlock(&reloads->lock);
}

bool cut_reloads_has_finished(cut_reloads *reloads, uint64_t number) {
    pthread_mutex_lock(&reloads->lock);
    bool has_finished = reloads->finished >= number;
    pthread_mutex_unlock(&reloads->lock);
    return has_finished;
}

json_t *cut_reloads_report(cut_reloads *reloads) {
    json_t *refused = json_object();
    pthread_mutex_lock(&reloads->lock);
    for (int part = 0; part < CUT_RELOAD_PARTS; part++) {
        if (reloads->refusals[part])
            json_object_set_new(refused, cut_reload_part_names[part],
                                cut_json_text(reloads->refusals[part]));
    }
    const char *activity = reloads->activity.message;
    json_t *report = json_pack("{s:s,s:o,s:I,s:I,s:o,s:o}", "state",
                               reloads->finished < reloads->asked ? "building" : "idle", "activity",
                               *activity ? cut_json_text(activity) : json_null(), "rows",
                               (json_int_t)reloads->rows, "count", (json_int_t)reloads->finished,
                               "finished", cut_json_time(reloads->finished_us), "refused", refused);
    pthread_mutex_unlock(&reloads->lock);
    return report;
}

cut_term_name cut_name_in_reload(const char *term) {
    static const char *const names[] = {"--rebuild", "rebuild=", "--keep-both", "keep_both=", NULL};
    cut_term_name name = cut_vocabulary_look_up(names, term);
    if (!*name.text)
        (void)snprintf(name.text, sizeof name.text, *term == '-' ? "%s" : "`%s`", term);
    return name;
}
