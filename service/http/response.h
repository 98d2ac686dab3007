/* service/http/response.h: sends what an exchange has come to. */
#ifndef CUT_SERVICE_HTTP_RESPONSE_H
#define CUT_SERVICE_HTTP_RESPONSE_H

#include "service/http/caller.h"
#include "service/http/routes.h"

/* It takes the exchange's body or stream. */
enum MHD_Result cut_respond(const cut_caller *caller, cut_exchange *exchange);

#endif
