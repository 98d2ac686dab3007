/* service/http/health.c: answers with a service's progress over time, and with its rejected
 * records.
 */
#include "base/number_text.h"
#include "base/suggest.h"
#include "engine/query/rejects.h"
#include "service/http/arguments.h"
#include "service/http/routes.h"

static cut_status find_node(const cut_plan *plan, const char *name, const cut_node **out,
                            cut_error *err) {
    *out = cut_plan_find(plan, name);
    if (*out) return CUT_OK;
    cut_suggestion suggestion = {.typed = name};
    CUT_EACH(node, plan->nodes) cut_suggestion_consider(&suggestion, (*node)->name);
    cut_error_set(err, "there is no node %s", cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

static cut_status report_history(const cut_service_status *service_status, cut_arguments *arguments,
                                 json_t **out, cut_error *err) {
    enum { NODE, SPAN, NAMES };
    static const char *const names[NAMES + 1] = {"node", "span"};
    const char *given[NAMES];
    const cut_node *node = NULL;
    cut_status status = cut_arguments_read_texts(arguments, names, 0, given, err);
    if (status == CUT_OK && given[NODE])
        status = find_node(service_status->plan, given[NODE], &node, err);
    if (status != CUT_OK) return status;
    int span = given[SPAN] ? cut_choose("span", given[SPAN], cut_progress_spans, err) : 0;
    if (span < 0) return CUT_BAD_REQUEST;
    *out = json_pack("{s:o}", "points",
                     cut_progress_history_read(service_status->history, given[NODE], (size_t)span));
    return CUT_OK;
}

void cut_answer_history(cut_exchange *exchange) {
    cut_arguments arguments = {.values = exchange->arguments};
    json_t *report = NULL;
    cut_error err;
    report_history(exchange->service_status, &arguments, &report, &err) == CUT_OK
        ? cut_exchange_answer(exchange, report)
        : cut_exchange_refuse(exchange, 400, "%s", err.message);
    cut_arena_free(&arguments.arena);
}

static bool has_time(void *exchange, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return cut_exchange_has_time(exchange);
}

static cut_status report_rejects(cut_exchange *exchange, const cut_view *view,
                                 cut_arguments *arguments, json_t **out, cut_error *err) {
    enum { NODE, SKIP, NAMES };
    static const char *const names[NAMES + 1] = {"node", "skip"};
    const char *given[NAMES];
    const cut_node *node = NULL;
    int64_t skip = 0;
    cut_status status = cut_arguments_read_texts(arguments, names, 1, given, err);
    if (status == CUT_OK) status = find_node(cut_store_plan(view->store), given[NODE], &node, err);
    if (status != CUT_OK) return status;
    if (given[SKIP] && (!cut_int_parse(given[SKIP], strlen(given[SKIP]), &skip) || skip < 0))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "skip must be a whole number, 0 or more");
    return cut_rejects_page(view, node, skip, &(cut_observer){exchange, NULL, has_time}, out, err);
}

void cut_answer_rejects(cut_exchange *exchange) {
    cut_arguments arguments = {.values = exchange->arguments};
    cut_answer_outcome outcome = {0};
    cut_view *view = NULL;
    json_t *report = NULL;
    cut_error err;
    cut_status status = cut_take_fresh_view(
        exchange->service_status, (cut_freshness_need){.takes_stale = true}, &outcome, &view, &err);
    if (status == CUT_OK) status = report_rejects(exchange, view, &arguments, &report, &err);
    status == CUT_OK ? cut_exchange_answer(exchange, report)
                     : cut_exchange_fail(exchange, status, &outcome, &err);
    cut_view_release(view);
    cut_arena_free(&arguments.arena);
}
