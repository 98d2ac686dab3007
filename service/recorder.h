/* service/recorder.h: stores the rows that a worker is asked to record, which are the whole
 * group's. */
#ifndef CUT_SERVICE_RECORDER_H
#define CUT_SERVICE_RECORDER_H

#include "ingest/requests/json.h"
#include "service/service_status.h"

typedef struct cut_recorder cut_recorder;

/* It is the first member of a larger struct. Any thread may use it. */
struct cut_recorder {
    /* As cut_committer_record. `objects` is the array that the rows were read from. An event comes
     * back as it is then stored. */
    cut_status (*record)(const cut_recorder *recorder, const json_t *objects,
                         const cut_request_rows *rows, cut_arena *arena, cut_batch *out,
                         cut_error *err);
};

#endif
