#include "graph/quoted_time.h"

#include "base/timestamp.h"
#include "graph/file/document.h"

cut_status cut_check_quoted_time(const cut_plan *plan, const cut_string *quoted, cut_error *err) {
    if (!plan->timezone) return CUT_OK;
    cut_arena arena = {0};
    const char *text = cut_arena_copy(&arena, quoted->bytes, quoted->size);
    int64_t in_utc_us = 0;
    int64_t in_zone_us = 0;
    cut_status status = CUT_OK;
    if (cut_parse_time_in(NULL, text, &in_utc_us) &&
        cut_parse_time_in(plan->timezone, text, &in_zone_us) && in_utc_us != in_zone_us)
        status = CUT_FAIL(err, CUT_BAD_REQUEST,
                          "'%s' has no offset, and SQL works in UTC while the graph is in %s; "
                          "write '%s' for that time in UTC, or '%s' for the local one",
                          text, plan->timezone, cut_time_text_of(in_utc_us).text,
                          cut_time_text_of(in_zone_us).text);
    cut_arena_free(&arena);
    return status;
}
