/* service/http/reload.c: POST /v1/reload, which has the service read its own files again. */
#include "base/suggest.h"
#include "service/http/routes.h"
#include "service/reloads.h"

#include <unistd.h>

enum { LOOK_EVERY_US = 5000 };

static bool names_nodes(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_string(json_array_get(list, i))) return false;
    }
    return json_is_array(list) || json_is_string(list);
}

static void check_fields(cut_exchange *exchange) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(exchange->arguments, name, value) {
        if (strcmp(name, "rebuild") != 0 && strcmp(name, "keep_both") != 0) {
            cut_exchange_refuse(exchange, 400,
                                "there is no field %s; a reload reads the service's own files, and "
                                "takes only rebuild and keep_both",
                                cut_quote(cut_bytes_of_text(name)).text);
        } else if (!names_nodes(value)) {
            cut_exchange_refuse(exchange, 400, "%s must be a node's name, or an array of those",
                                name);
        }
    }
}

/* Gives a report that has refusals an `error`, as every failed request has. */
static bool add_error(json_t *report) {
    cut_buffer reasons = {0};
    const char *part = NULL;
    json_t *reason = NULL;
    json_object_foreach(json_object_get(report, "refused"), part, reason) cut_buffer_printf(
        &reasons, "%s%s", reasons.size > 0 ? ". " : "", json_string_value(reason));
    bool has_any = reasons.size > 0;
    if (has_any) json_object_set_new(report, "error", json_string(cut_buffer_text(&reasons)));
    cut_buffer_free(&reasons);
    return has_any;
}

void cut_answer_reload(cut_exchange *exchange) {
    cut_reloads *reloads = exchange->shared->reloads;
    check_fields(exchange);
    if (!reloads) cut_exchange_refuse(exchange, 400, "only `cutline run` reloads its files");
    if (exchange->status != 200) return;
    uint64_t number = cut_reloads_ask(reloads, json_object_get(exchange->arguments, "rebuild"),
                                      json_object_get(exchange->arguments, "keep_both"));
    while (!cut_reloads_has_finished(reloads, number) && cut_exchange_has_time(exchange))
        usleep(LOOK_EVERY_US);
    bool has_finished = cut_reloads_has_finished(reloads, number);
    json_t *report = cut_reloads_report(reloads);
    exchange->status = add_error(report) ? 422 : has_finished ? 200 : 202;
    cut_exchange_answer(exchange, report);
}
