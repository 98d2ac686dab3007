/* service/watermark.h: how far a followed node has got in event time.
 *
 * A split with a backlog is only as far as its own records. One that is caught up has nothing older
 * on its way, so it is as far as the others were when it was last seen to be caught up. Its node's
 * watermark counts that node's splits as the others; the graph's counts every node's. */
#ifndef CUT_SERVICE_WATERMARK_H
#define CUT_SERVICE_WATERMARK_H

#include "ingest/source.h"
#include "state/writer.h"

typedef struct {
    int64_t node_us, graph_us;
} cut_newest_times;

typedef struct {
    int64_t partition; /* -1 for files. */
    int64_t lag;
    int64_t watermark_us;
    /* The newest event times at a moment, which it will have reached once it is caught up as of
     * then. */
    int64_t noted_us;
    cut_newest_times noted, reached;
} cut_split_state;

typedef struct {
    CUT_LIST(cut_split_state) split_states; /* One for each split. */
    int64_t graph_watermark_us;             /* As far as this node is concerned. */
    int64_t caught_up_us; /* The store has all that the source had at this cut_steady_us; or 0. */
} cut_watermark;

/* Call it once the batch is stored. graph_time_us is from cut_graph_event_time. */
void cut_watermark_advance(cut_watermark *watermark, cut_node_state *state,
                           const cut_source_batch *batch, int64_t graph_time_us, int64_t steady_us);
/* The newest event time of the nodes that hold events. */
int64_t cut_graph_event_time(cut_writer *writer);

#endif
