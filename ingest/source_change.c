#include "ingest/source_change.h"

/* A resume text does not name its kind. Its second number is a count of messages for a partition,
 * and a 64-bit hash for a file. */
#define MOST_MESSAGES (UINT64_C(1) << 40)

cut_source_kind cut_stream_kind(const cut_stream *stream) {
    if (cut_names_table(stream->name)) return CUT_SOURCE_TABLE;
    if (cut_is_connector_stream(stream)) return CUT_SOURCE_CONNECTOR;
    const char *second = stream->resume ? strchr(stream->resume, ' ') : NULL;
    return second && strtoull(second, NULL, 10) < MOST_MESSAGES ? CUT_SOURCE_TOPIC
                                                                : CUT_SOURCE_FILES;
}

cut_status cut_check_source_kind(const cut_feed_setup *setup, cut_source_kind kind,
                                 cut_error *err) {
    const cut_source_options *options = &setup->options;
    if (options->keeps_both || options->replays || options->retries) return CUT_OK;
    cut_some_names earlier = {0};
    const char *last = "";
    CUT_EACH(stream, *setup->streams) {
        if (!cut_feed_owns(setup, stream) || !stream->resume) continue;
        if (cut_stream_kind(stream) == kind) return CUT_OK;
        if (stream->next == 0 || stream->is_retired || strcmp(stream->name, last) == 0) continue;
        last = stream->name;
        cut_some_names_add(&earlier, last);
    }
    return earlier.count > 0 ? cut_refuse_new_source(setup, &earlier, err) : CUT_OK;
}

void cut_some_names_add(cut_some_names *names, const char *name) {
    if (names->count < CUT_COUNT_OF(names->first)) names->first[names->count] = name;
    names->count++;
}

static cut_error listed(const cut_some_names *names) {
    size_t shown = CUT_MIN(names->count, CUT_COUNT_OF(names->first));
    cut_buffer list = {0};
    for (size_t i = 0; i < shown; i++)
        cut_buffer_printf(&list, "%s%.500s", i > 0 ? ", " : "", names->first[i]);
    if (names->count > shown) cut_buffer_printf(&list, " and %zu more", names->count - shown);
    cut_error text;
    cut_error_set(&text, "%s", cut_buffer_text(&list));
    cut_buffer_free(&list);
    return text;
}

cut_status cut_refuse_new_source(const cut_feed_setup *setup, const cut_some_names *earlier,
                                 cut_error *err) {
    const char *node = setup->node->name;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s has records from %s, which it no longer reads; replace them by those of "
                    "its new source with --rebuild %s, or count both with --keep-both %s",
                    node, listed(earlier).message, node, node);
}

cut_status cut_refuse_overwrite(const cut_feed_setup *setup, const cut_some_names *gone,
                                const cut_some_names *others, cut_error *err) {
    const char *node = setup->node->name;
    bool is_dated = cut_node_event_time(setup->node) != CUT_NO_COLUMN;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s %s read before and %s gone, and %s %s; replace the old records with "
                    "--rebuild %s, or count both old and new with --keep-both %s",
                    listed(gone).message, gone->count == 1 ? "was" : "were",
                    gone->count == 1 ? "is" : "are", listed(others).message,
                    !is_dated            ? "may hold the same records"
                    : others->count == 1 ? "covers the same dates"
                                         : "cover the same dates",
                    node, node);
}

cut_status cut_refuse_removal(const cut_feed_setup *setup, const cut_some_names *gone,
                              cut_error *err) {
    const char *node = setup->node->name;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s %s read before and %s gone; drop those rows with --rebuild %s, or keep "
                    "them with --keep-both %s",
                    listed(gone).message, gone->count == 1 ? "was" : "were",
                    gone->count == 1 ? "is" : "are", node, node);
}
