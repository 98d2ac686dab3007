/* api/discover.h: discovery, as the library and the command line both ask for it. */
#ifndef CUT_API_DISCOVER_H
#define CUT_API_DISCOVER_H

#include "api/options.h"
#include "discover/discover.h"

/* *out borrows from the options and the sources. Its graph is for the working folder. */
cut_status cut_options_discover_request(const cutline_options *options, const char *const *sources,
                                        size_t count, cut_discover_request *out, cut_error *err);

#endif
