#include "api/discover.h"

#include "base/number_text.h"

static cut_status read_hops(const char *text, int *out, cut_error *err) {
    int64_t hops = CUT_USUAL_HOPS;
    if (text && (!cut_int_parse(text, strlen(text), &hops) || hops < 0 || hops > CUT_MOST_HOPS))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "--hops: %s is not a whole number from 0 to %d",
                        cut_quote(cut_bytes_of_text(text)).text, CUT_MOST_HOPS);
    *out = (int)hops;
    return CUT_OK;
}

cut_status cut_options_discover_request(const cutline_options *options, const char *const *sources,
                                        size_t count, cut_discover_request *out, cut_error *err) {
    const char *const *values = options->values;
    *out = (cut_discover_request){.uris = sources,
                                  .uri_count = count,
                                  .parent = values[CUT_OPTION_PARENT],
                                  .label = values[CUT_OPTION_LABEL],
                                  .label_period = values[CUT_OPTION_LABEL_PERIOD],
                                  .static_tables = values[CUT_OPTION_STATIC],
                                  .connection = values[CUT_OPTION_CONNECTION],
                                  .observer = &options->observer};
    if (count == 0)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "there is nothing to discover; give a source");
    return read_hops(values[CUT_OPTION_HOPS], &out->hops, err);
}

cutline_status cutline_discover(const char *const *sources, cutline_options *options, char **text) {
    cut_error *err = cut_thread_error();
    size_t count = 0;
    while (sources[count]) count++;
    cut_discover_request request;
    cut_buffer graph = {0};
    cut_status status =
        cut_options_check(&options, CUT_DISCOVER_OPTIONS & ~CUT_ONLY(OUTPUT), "discover", err);
    if (status == CUT_OK)
        status = cut_options_discover_request(options, sources, count, &request, err);
    if (status == CUT_OK) status = cut_discover(&request, &graph, err);
    if (status != CUT_OK) cut_buffer_free(&graph);
    *text = status == CUT_OK ? cut_buffer_text(&graph) : NULL;
    return (cutline_status)status;
}
