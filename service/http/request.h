/* service/http/request.h: takes in a request's body, and reads its arguments. */
#ifndef CUT_SERVICE_HTTP_REQUEST_H
#define CUT_SERVICE_HTTP_REQUEST_H

#include "service/http/routes.h"

#include <microhttpd.h>

typedef struct {
    const cut_route *route;
    cut_buffer body;
    size_t received_bytes; /* More than the body has, if that was dropped. */
    cut_reservation reservation;
} cut_http_request;

size_t cut_largest_body(const cut_route *route);
void cut_refuse_large_body(const cut_route *route, cut_exchange *exchange);

/* No answer can be sent in the middle of a body, so the rest of one that is refused is skipped. */
void cut_http_request_add(cut_http_request *asked, const char *piece, size_t size);
/* Gives the exchange its arguments, or refuses it. */
void cut_http_request_read(cut_http_request *asked, struct MHD_Connection *connection,
                           cut_exchange *exchange);

#endif
