/* base/json.h: times and text as JSON values, which the caller owns. */
#ifndef CUT_BASE_JSON_H
#define CUT_BASE_JSON_H

#include <jansson.h>
#include <stdint.h>

json_t *cut_json_time(int64_t time_us);  /* null for INT64_MIN. */
json_t *cut_json_text(const char *text); /* For a path or a message, which may be any bytes. */

#endif
