#include "api/cuts.h"

#include "base/vocabulary.h"
#include "engine/query/cut_range.h"

static cut_status resolve(const cut_given_time *given, const cut_plan *plan, cut_instant *out,
                          cut_error *err) {
    *out = (cut_instant){given->as_utc_us, false};
    cut_status status = given->text ? cut_instant_parse(given->text, plan, out, err) : CUT_OK;
    if (status != CUT_OK)
        cut_error_prefix(err, "%s", cut_vocabulary_name_flag(cut_option_names[given->option]).text);
    return status;
}

static const cut_given_time *find_time(const cutline_options *options, cut_option option) {
    CUT_EACH(given, options->times) {
        if (given->option == option) return given;
    }
    return NULL;
}

cut_status cut_options_time(const cutline_options *options, cut_option option, const cut_plan *plan,
                            int64_t *out_us, cut_error *err) {
    const cut_given_time *given = find_time(options, option);
    cut_instant time = {*out_us, false};
    cut_status status = given ? resolve(given, plan, &time, err) : CUT_OK;
    if (status == CUT_OK) *out_us = time.us;
    return status;
}

static cut_status add_range(const cutline_options *options, const cut_plan *plan, cut_times *out,
                            cut_error *err) {
    if ((options->given & CUT_RANGE_OPTIONS) != CUT_RANGE_OPTIONS ||
        cut_has_option(options, CUT_OPTION_CUT))
        return CUT_FAIL(err, CUT_BAD_REQUEST, CUT_RANGE_NEEDS);
    const cut_given_time *first = find_time(options, CUT_OPTION_FROM);
    cut_range range = {.from_clock_us = first->as_utc_us, .every = options->every};
    cut_status status = resolve(first, plan, &range.from, err);
    if (status == CUT_OK)
        status = cut_options_time(options, CUT_OPTION_TO, plan, &range.to_us, err);
    return status == CUT_OK ? cut_range_add_cuts(&range, plan, out, err) : status;
}

static cut_status add_listed(const cutline_options *options, const cut_plan *plan, cut_times *out,
                             cut_error *err) {
    CUT_EACH(given, options->times) {
        if (given->option != CUT_OPTION_CUT) continue;
        cut_instant cut;
        cut_status status = resolve(given, plan, &cut, err);
        if (status != CUT_OK) return status;
        CUT_PUSH(*out, cut.us);
    }
    return CUT_OK;
}

cut_status cut_options_dates(const cutline_options *options, const cut_plan *plan,
                             cut_asked_events *out, cut_error *err) {
    out->has_first = cut_has_option(options, CUT_OPTION_FROM);
    out->has_last = cut_has_option(options, CUT_OPTION_TO);
    cut_status status = cut_options_time(options, CUT_OPTION_FROM, plan, &out->first_us, err);
    if (status == CUT_OK)
        status = cut_options_time(options, CUT_OPTION_TO, plan, &out->last_us, err);
    return status == CUT_OK ? cut_asked_events_check(out, err) : status;
}

cut_status cut_options_times(const cutline_options *options, const cut_plan *plan,
                             cut_snapshot_request *request, cut_error *err) {
    bool chooses_events = cut_plan_has_events(plan) && !cut_has_option(options, CUT_OPTION_EVERY);
    bool has_range = options->given & CUT_RANGE_OPTIONS && !chooses_events;
    cut_status status = (has_range ? add_range : add_listed)(options, plan, &request->cuts, err);
    if (status == CUT_OK && chooses_events)
        status = cut_options_dates(options, plan, &request->events, err);
    if (status == CUT_OK) status = cut_cuts_sort(&request->cuts, err);
    if (status != CUT_OK) return status;
    request->has_complete_until = cut_has_option(options, CUT_OPTION_COMPLETE_UNTIL);
    return cut_options_time(options, CUT_OPTION_COMPLETE_UNTIL, plan, &request->complete_until_us,
                            err);
}
