#include "ingest/source_change.h"

void cut_warn_of_earlier_source(const cut_feed_setup *setup, const char *stream_name) {
    cut_warn(setup->options.observer,
             "the records that %s read from %s stay in the store, beside those of its new source; "
             "to replace them, rename the node or ingest into a new store",
             setup->node->name, stream_name);
}

/* A table in the place of a file, or the reverse, often holds the very same records. */
cut_status cut_check_kind_of_source(const cut_feed_setup *setup, cut_error *err) {
    (void)err;
    CUT_EACH(stream, *setup->streams) {
        if (cut_names_table(stream->name) == (setup->options.table != NULL)) return CUT_OK;
    }
    if (setup->streams->count > 0 && !setup->options.replays)
        cut_warn_of_earlier_source(setup, setup->streams->items[0].name);
    return CUT_OK;
}
