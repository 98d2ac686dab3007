/* ingest/history.h: how a source asks whether a node's other sources have given a record. Whoever
 * has the store answers; see engine/history/. */
#ifndef CUT_INGEST_HISTORY_H
#define CUT_INGEST_HISTORY_H

#include "graph/plan.h"

typedef enum { CUT_EARLIER_SOURCES, CUT_LATER_SOURCES, CUT_HISTORY_SIDES } cut_history_side;

typedef struct {
    const cut_node *node;
    size_t address; /* The source that asks. */
    cut_history_side side;
    cut_batch records; /* With the node's stored columns. */
} cut_history_question;

/* It serves one source at a time, on that source's thread. */
typedef struct cut_history cut_history;
struct cut_history {
    /* Sets is_given for each of the records. */
    cut_status (*find)(cut_history *history, const cut_history_question *question,
                       uint8_t *is_given, cut_error *err);
    void (*end_source)(cut_history *history);
};

#endif
