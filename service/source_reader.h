/* service/source_reader.h: reads one node's history, and then follows its last source. */
#ifndef CUT_SERVICE_SOURCE_READER_H
#define CUT_SERVICE_SOURCE_READER_H

#include "engine/load/stored_history.h"
#include "service/retrying_task.h"

typedef struct cut_source_reader cut_source_reader;

/* How a source reader reads the source that its options name: to its end, or until it fails. */
typedef struct {
    const void *context;
    cut_status (*read)(cut_source_reader *source_reader, cut_streams *streams, cut_error *err);
} cut_way_to_read;

struct cut_source_reader {
    cut_retrying_task task;
    const cut_node *node;
    cut_way_to_read way;
    cut_source_options options;
    cut_stored_history history;
    size_t follow_ms;
    int64_t tell_due_us, log_due_us;
};

/* limits has this node's share of the memory for sources. Stop it through its task's thread. */
cut_status cut_source_reader_start(cut_source_reader *source_reader, cut_committer *committer,
                                   const cut_node *node, cut_way_to_read way,
                                   const cut_limits *limits, cut_error *err);
/* The usual way. */
cut_status cut_source_reader_read(cut_source_reader *source_reader, cut_streams *streams,
                                  cut_error *err);
/* For another way to hand in what it has read. */
cut_status cut_source_reader_store(cut_source_reader *source_reader, const cut_source_batch *batch,
                                   cut_streams *streams, cut_error *err);

#endif
