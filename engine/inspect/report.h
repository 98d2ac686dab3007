/* engine/inspect/report.h: values in a report, and a report as text. jansson can hold neither a
 * decimal nor an infinity, so a report keeps such a value as its JSON text, in a string that starts
 * with a byte which UTF-8 never has. Write a report with these functions, never with json_dumps. */
#ifndef CUT_ENGINE_INSPECT_REPORT_H
#define CUT_ENGINE_INSPECT_REPORT_H

#include "base/batch.h"
#include "base/buffer.h"

#include <jansson.h>

/* These will be written exactly as `get` writes them. The caller owns each. */
json_t *cut_report_value(cut_type type, cut_cell value);
json_t *cut_report_cell(const cut_column *column, size_t row);
json_t *cut_report_verbatim(cut_bytes json); /* One value that is JSON already. */

/* Appends any part of a report as JSON, on one line with no newline. */
void cut_report_write(const json_t *report, cut_buffer *out);
/* The same for people. A string has no quotes, unless it holds what a terminal would act on. */
void cut_report_write_plain(const json_t *value, cut_buffer *out);
/* The same for a member of an object, after some text. */
void cut_report_write_member(const char *before, const json_t *object, const char *name,
                             cut_buffer *out);

/* A member of an object: "" if it is no string, and 0 if it is no integer. */
const char *cut_report_string(const json_t *object, const char *name);
long long cut_report_count(const json_t *object, const char *name);

#endif
