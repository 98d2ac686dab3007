#include "service/http/request.h"

#include "base/value_text.h"

enum { LARGEST_BODY_BYTES = 1 << 20, LARGEST_WORKER_BODY_BYTES = 1 << 30 };

size_t cut_largest_body(const cut_route *route) {
    return route->access == CUT_FOR_WORKERS ? LARGEST_WORKER_BODY_BYTES : LARGEST_BODY_BYTES;
}

void cut_refuse_large_body(const cut_route *route, cut_exchange *exchange) {
    cut_exchange_refuse(exchange, 413, "the body is over %zu MiB, the limit; split the request",
                        cut_largest_body(route) >> 20);
}

static enum MHD_Result add_argument(void *context, enum MHD_ValueKind kind, const char *name,
                                    size_t name_size, const char *value, size_t value_size) {
    (void)kind;
    cut_exchange *exchange = context;
    if (name_size == 0) return MHD_YES;
    if (!json_object_getn(exchange->arguments, name, name_size))
        json_object_setn_new(exchange->arguments, name, name_size, json_array());
    if (json_array_append_new(json_object_getn(exchange->arguments, name, name_size),
                              json_stringn(value ? value : "", value_size)) == 0)
        return MHD_YES;
    cut_exchange_refuse(exchange, 400, "the query string is not UTF-8");
    return MHD_NO;
}

void cut_http_request_add(cut_http_request *asked, const char *piece, size_t size) {
    bool is_whole = asked->received_bytes == asked->body.size;
    asked->received_bytes += size;
    if (is_whole && asked->received_bytes <= cut_largest_body(asked->route) &&
        (asked->route->access == CUT_FOR_WORKERS ||
         cut_reservation_resize(&asked->reservation, asked->received_bytes))) {
        cut_buffer_add(&asked->body, piece, size);
    } else {
        cut_buffer_free(&asked->body);
        cut_reservation_resize(&asked->reservation, 0);
    }
}

static void parse_body(cut_http_request *asked, cut_exchange *exchange) {
    cut_bytes text = cut_without_bom(cut_bytes_of(&asked->body));
    size_t bytes = asked->body.size + cut_parsed_json_bytes(text);
    if (bytes > asked->reservation.memory->most_bytes) {
        cut_exchange_refuse(exchange, 413,
                            "the body has too many values for the service's memory; split it");
        return;
    }
    if (!cut_reservation_resize(&asked->reservation, bytes)) {
        cut_exchange_refuse(exchange, 429, CUT_NO_ROOM_FOR_MESSAGE);
        return;
    }
    json_error_t problem;
    exchange->arguments =
        json_loadb(text.size > 0 ? text.bytes : "", text.size, JSON_REJECT_DUPLICATES, &problem);
    if (!json_is_object(exchange->arguments))
        cut_exchange_refuse(
            exchange, 400, "the body must be a JSON object: %s%s",
            exchange->arguments ? "it is an array" : problem.text,
            !exchange->arguments && strstr(problem.text, "'NaN'") ? "; write null for NaN" : "");
}

/* A POST may have these in its query string too, so that one address serves for both methods. */
static enum MHD_Result add_freshness_argument(void *context, enum MHD_ValueKind kind,
                                              const char *name, size_t name_size, const char *value,
                                              size_t value_size) {
    cut_exchange *exchange = context;
    if (strcmp(name, "record") == 0) {
        cut_exchange_refuse(
            exchange, 400, "record is not read from the address; put \"record\": true in the body");
        return MHD_NO;
    }
    if (strcmp(name, "stale") != 0 && strcmp(name, "max_age") != 0) return MHD_YES;
    if (!json_object_get(exchange->arguments, name))
        return add_argument(context, kind, name, name_size, value, value_size);
    cut_exchange_refuse(exchange, 400, "%s is given twice; give it once", name);
    return MHD_NO;
}

static void read_arguments(cut_http_request *asked, struct MHD_Connection *connection,
                           cut_exchange *exchange) {
    exchange->raw_body = cut_bytes_of(&asked->body);
    if (asked->route->access == CUT_FOR_WORKERS) return;
    bool is_get = strcmp(asked->route->method, "GET") == 0;
    bool lacks_body = is_get || (asked->route->access == CUT_FOR_RELOAD && asked->body.size == 0);
    if (lacks_body) exchange->arguments = json_object();
    if (!lacks_body) parse_body(asked, exchange);
    if (exchange->status == 200)
        MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND,
                                    is_get ? add_argument : add_freshness_argument, exchange);
}

void cut_http_request_read(cut_http_request *asked, struct MHD_Connection *connection,
                           cut_exchange *exchange) {
    if (asked->received_bytes > cut_largest_body(asked->route)) {
        cut_refuse_large_body(asked->route, exchange);
    } else if (asked->received_bytes > asked->body.size) {
        cut_exchange_refuse(exchange, 429, CUT_NO_ROOM_FOR_MESSAGE);
    } else {
        read_arguments(asked, connection, exchange);
    }
}
