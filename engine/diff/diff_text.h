/* engine/diff/diff_text.h: the report of `cutline diff`, for people. */
#ifndef CUT_ENGINE_DIFF_DIFF_TEXT_H
#define CUT_ENGINE_DIFF_DIFF_TEXT_H

#include "engine/inspect/report.h"

void cut_diff_write_text(const json_t *report, cut_buffer *out);

#endif
