#include "graph/quoted_time.h"

#include "base/timestamp.h"
#include "graph/file/document.h"

static cut_status check_in_zone(const char *text, const char *owner, const char *zone,
                                cut_error *err) {
    int64_t in_utc_us = 0;
    int64_t in_zone_us = 0;
    if (!zone || !cut_parse_time_in(NULL, text, &in_utc_us) ||
        !cut_parse_time_in(zone, text, &in_zone_us) || in_utc_us == in_zone_us)
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "'%s' has no offset, and SQL works in UTC while %s is in %s; "
                    "write '%s' for that time in UTC, or '%s' for the local one",
                    text, owner, zone, cut_time_text_of(in_utc_us).text,
                    cut_time_text_of(in_zone_us).text);
}

cut_status cut_check_quoted_time(const cut_plan *plan, const cut_string *quoted, cut_error *err) {
    cut_arena arena = {0};
    const char *text = cut_arena_copy(&arena, quoted->bytes, quoted->size);
    cut_status status = check_in_zone(text, "the graph", plan->timezone, err);
    CUT_EACH(node, plan->nodes) {
        if (status == CUT_OK)
            status = check_in_zone(text, (*node)->name, (*node)->source.timezone, err);
    }
    cut_arena_free(&arena);
    return status;
}
