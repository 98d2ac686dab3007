/* service/http/recording.c: stores the rows that are posted to /v1/events/NODE. */
#include "base/suggest.h"
#include "service/committer.h"
#include "service/http/arguments.h"
#include "service/http/routes.h"
#include "service/recorder.h"

bool cut_exchange_may_record(cut_exchange *exchange, const cut_node *node) {
    cut_error err;
    if (exchange->why_read_only) {
        cut_exchange_refuse(exchange, 403, "%s", exchange->why_read_only);
    } else if (cut_check_can_record(node, &err) != CUT_OK) {
        cut_exchange_refuse(exchange, 400, "%s", err.message);
    } else if (!exchange->service_status->committer && !exchange->service_status->recorder) {
        cut_exchange_refuse(exchange, 503, CUT_NOT_OPEN_YET);
    }
    return exchange->status == 200;
}

cut_status cut_exchange_record(cut_exchange *exchange, const cut_request_rows *rows,
                               cut_arena *arena, cut_batch *out, cut_error *err) {
    const cut_recorder *recorder = exchange->service_status->recorder;
    if (recorder)
        return recorder->record(recorder, json_object_get(exchange->arguments, "rows"), rows, arena,
                                out, err);
    cut_status status =
        cut_committer_record(exchange->service_status->committer, rows, arena, out, err);
    exchange->has_met_new_plan = status == CUT_CANCELLED;
    return status;
}

/* To a role, a node that it may not see is not there. */
static const cut_node *find_node(const cut_exchange *exchange) {
    const cut_plan *plan = exchange->service_status->plan;
    const cut_node *node = cut_plan_find(plan, exchange->path + strlen(CUT_EVENTS_PATH));
    cut_audience audience;
    if (cut_audience_of(plan, false, exchange->role, &audience, &(cut_error){0}) != CUT_OK)
        return NULL;
    return node && cut_sees_node(audience, node) ? node : NULL;
}

static cut_status record(cut_exchange *exchange, const cut_node *node, cut_error *err) {
    cut_arguments arguments = {.values = exchange->arguments,
                               .plan = exchange->service_status->plan};
    cut_request_rows rows = {0};
    cut_batch stored;
    cut_status status = cut_arguments_read_events(&arguments, node, &rows, err);
    if (status == CUT_OK)
        status = cut_exchange_record(exchange, &rows, &arguments.arena, &stored, err);
    if (status == CUT_OK)
        cut_exchange_answer(exchange, json_pack("{s:I}", "recorded", (json_int_t)stored.rows));
    cut_request_rows_close(&rows);
    cut_arena_free(&arguments.arena);
    return status;
}

void cut_answer_events(cut_exchange *exchange) {
    const cut_node *node = find_node(exchange);
    if (!node) {
        cut_exchange_refuse(
            exchange, 404, "the graph has no node %s; name one that has a source",
            cut_quote(cut_bytes_of_text(exchange->path + strlen(CUT_EVENTS_PATH))).text);
        return;
    }
    cut_error err;
    cut_status status =
        cut_exchange_may_record(exchange, node) ? record(exchange, node, &err) : CUT_OK;
    unsigned failure = exchange->service_status->recorder ? 503 : 500;
    if (status != CUT_OK)
        cut_exchange_refuse(exchange, status == CUT_BAD_REQUEST ? 400 : failure, "%s", err.message);
}
