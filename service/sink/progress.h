/* service/sink/progress.h: how far the sink's topic is right: up to a cut, and a position in each
 * stream. Rows carry their positions, so this is all that it takes to find what has
 * changed since. */
#ifndef CUT_SERVICE_SINK_PROGRESS_H
#define CUT_SERVICE_SINK_PROGRESS_H

#include "service/kafka_producer.h"
#include "state/writer.h"

typedef struct {
    const int64_t *next; /* The first position that is not covered, for each stream. */
    size_t count;
    int64_t recorded; /* The same for the rows that were recorded over HTTP. */
} cut_node_progress;

typedef struct {
    enum {
        CUT_PROGRESS_NOTHING_SENT,
        CUT_PROGRESS_UNKNOWN, /* The topic may have rows of another graph, or of rows since
                                 replaced. */
        CUT_PROGRESS_KNOWN,
    } kind;
    int64_t cut_us;
    cut_offsets ends;         /* Of the topic's partitions, when it was last seen. From malloc. */
    size_t retired_streams;   /* In all nodes. */
    uint64_t epoch;           /* The store's. */
    cut_node_progress *nodes; /* As in the plan. */
    cut_arena arena;
} cut_sink_progress;

/* target is cut_sink_producer_target. Free *out whether this fails or not. */
cut_status cut_sink_progress_load(const cut_writer *writer, const cut_store *view,
                                  const char *target, cut_sink_progress *out, cut_error *err);
void cut_sink_progress_free(cut_sink_progress *progress);
/* Makes it cover no row, so that every entity counts as touched. */
void cut_sink_progress_reset(cut_sink_progress *progress, const cut_plan *plan);
/* If a table has been replaced since the saved progress, or rows have been erased that several
 * entities had, any entity may have changed. It then covers no row, and this returns true. */
bool cut_sink_progress_reset_if_replaced(cut_sink_progress *progress, const cut_store *view);
/* Makes it cover all of the view. Returns whether any position moved. */
bool cut_sink_progress_advance(cut_sink_progress *progress, const cut_store *view, int64_t cut_us);
/* The earliest cut that a later round may compute. For events, it is the view's watermark. */
int64_t cut_sink_progress_oldest_cut(const cut_sink_progress *progress, const cut_store *view);
cut_status cut_sink_progress_save(const cut_sink_progress *progress, cut_writer *writer,
                                  const cut_store *view, const char *target, cut_error *err);

static inline bool cut_sink_progress_covers(const cut_node_progress *progress, int64_t stream,
                                            int64_t position) {
    if (stream == CUT_RECORDED_STREAM) return position < progress->recorded;
    return (size_t)stream < progress->count && position < progress->next[stream];
}

#endif
