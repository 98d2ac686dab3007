/* base/log.h: a service's log: a JSON object a line, on standard error. For any thread. */
#ifndef CUT_BASE_LOG_H
#define CUT_BASE_LOG_H

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum { CUT_LOG_INFO, CUT_LOG_WARNING, CUT_LOG_ERROR } cut_log_level;

/* event is a fixed word, for programs. node may be NULL. A warning or an error that was logged in
 * the last minute or so is not logged again. */
void cut_log(cut_log_level level, const char *event, const char *node, const char *format, ...)
    CUT_PRINTF(4, 5);

#endif
