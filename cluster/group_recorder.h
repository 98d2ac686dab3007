/* cluster/group_recorder.h: records rows for a group. They go to the journal, and the caller is
 * answered once every worker that can be reached shows them, as a single service would. */
#ifndef CUT_CLUSTER_GROUP_RECORDER_H
#define CUT_CLUSTER_GROUP_RECORDER_H

#include "cluster/host.h"
#include "cluster/peers.h"
#include "service/recorder.h"

typedef struct {
    cut_recorder recorder;
    cut_host *host;
    cut_peers *peers;
} cut_group_recorder;

/* It borrows both. */
cut_group_recorder cut_group_recorder_of(cut_host *host, cut_peers *peers);

#endif
