/* graph/output_spec.h: what a graph says to `cutline run` alone: what to write, and with which
 * other workers. As in source_spec.h, text is as written, with ${NAME} unexpanded. */
#ifndef CUT_GRAPH_OUTPUT_SPEC_H
#define CUT_GRAPH_OUTPUT_SPEC_H

#include "base/partitioner.h"
#include "graph/source_spec.h"

typedef struct {
    const char *uri; /* NULL when there is no sink. */
    int line;
    int64_t every_us;
    cut_client_settings clients;
} cut_sink_spec;

typedef struct {
    const char *folder; /* NULL when no snapshots are scheduled. */
    int line;
    const char *format;
    cut_cadence every;
    const char *zone; /* Of its months; NULL for UTC. */
    bool has_first_cut;
    int64_t first_cut_us;
} cut_schedule_spec;

typedef struct {
    const char *folder; /* NULL when served rows are not logged. */
    int line;
    double percent;
    int64_t keep_us, most_bytes;
} cut_log_spec;

typedef struct {
    const char *uri; /* Of the group; NULL when there is none. */
    int line;
    uint32_t shards;
    uint32_t standbys; /* How many workers follow each shard, besides its owner. */
    cut_partitioner partitioner;
    cut_settings keyed_nodes; /* Only their names and lines. */
    const char *checkpoints;
    int64_t checkpoint_every_us;
    cut_client_settings clients;
} cut_group_spec;

#endif
