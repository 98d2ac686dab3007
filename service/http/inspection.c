/* service/http/inspection.c: answers any of the commands that look into values. */
#include "base/json.h"
#include "base/timestamp.h"
#include "engine/inspect/report.h"
#include "service/http/arguments.h"
#include "service/http/routes.h"
#include "service/served_lookup.h"

enum { MOST_OF_ONE_ENTITY = 8 };

typedef struct {
    cut_exchange *exchange;
    const cut_inspector *inspector;
    cut_answer_outcome outcome;
    json_t *warnings;
    bool has_no_room; /* For its answer. */
} inspecting;

static bool has_time(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    return cut_exchange_has_time(((const inspecting *)context)->exchange);
}

static void keep_warning(void *context, const char *message) {
    json_array_append_new(((inspecting *)context)->warnings, cut_json_text(message));
}

static cut_status write_report(inspecting *at, json_t *report, cut_error *err) {
    cut_exchange *exchange = at->exchange;
    json_object_set(report, "warnings", at->warnings);
    cut_report_write(report, &exchange->body);
    cut_buffer_add_byte(&exchange->body, '\n');
    if (cut_check_answer_size(exchange->body.size, err) != CUT_OK) return CUT_BAD_REQUEST;
    at->has_no_room = !cut_reservation_resize(exchange->reservation,
                                              exchange->reservation->bytes + exchange->body.size);
    return at->has_no_room ? CUT_FAIL(err, CUT_IO, CUT_NO_ROOM_FOR_MESSAGE) : CUT_OK;
}

static cut_status inspect(inspecting *at, cut_error *err) {
    cut_service_status *service_status = at->exchange->service_status;
    cut_arguments arguments = {.values = at->exchange->arguments,
                               .plan = service_status->plan,
                               .role = at->exchange->role,
                               .is_from_owner = at->exchange->may_read_sources};
    cut_snapshot_request *request = cut_alloc(1, sizeof *request);
    request->outcome = &at->outcome;
    cut_inspection inspection = {.request = request,
                                 .role = arguments.role,
                                 .is_over_http = !at->exchange->may_read_sources,
                                 .observer = &(cut_observer){at, keep_warning, has_time}};
    json_t *report = NULL;
    cut_status status =
        cut_arguments_read_inspection(&arguments, at->inspector, &inspection, request, err);
    if (status == CUT_OK)
        status =
            cut_take_fresh_view(service_status, request->need, &at->outcome, &request->view, err);
    if (status == CUT_OK) status = cut_view_check_has_all_nodes(request->view, err);
    if (status == CUT_OK) status = cut_inspect(at->inspector, &inspection, &report, err);
    if (status == CUT_OK) status = write_report(at, report, err);
    json_decref(report);
    cut_plan_free((cut_plan *)inspection.graph);
    cut_snapshot_request_free(request);
    cut_arena_free(&arguments.arena);
    return status;
}

static void answer(cut_exchange *exchange, const cut_inspector *inspector) {
    inspecting at = {.exchange = exchange, .inspector = inspector, .warnings = json_array()};
    cut_error err;
    cut_status status = inspect(&at, &err);
    at.outcome.is_busy |= at.has_no_room;
    if (status != CUT_OK) cut_exchange_fail(exchange, status, &at.outcome, &err);
    json_decref(at.warnings);
}

/* One that reads many entities takes a query's place. */
void cut_answer_inspection(cut_exchange *exchange) {
    const cut_inspector *inspector = cut_inspector_find(strrchr(exchange->path, '/') + 1);
    cut_service_status *service_status = exchange->service_status;
    bool is_light = inspector->is_of_one_entity;
    int most = is_light ? MOST_OF_ONE_ENTITY : CUT_MOST_QUERIES;
    _Atomic int64_t *running =
        is_light ? &service_status->running_inspections : &service_status->running_queries;
    if (++*running > most) {
        cut_exchange_refuse(exchange, 429,
                            "%d such requests are running, which is the limit; try again", most);
    } else {
        answer(exchange, inspector);
    }
    --*running;
}
