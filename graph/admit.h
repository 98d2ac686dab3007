/* graph/admit.h: turns a node's decoded records into the rows that it stores: annotations, the
 * checks on its keys, `deleted`, and filters. */
#ifndef CUT_GRAPH_ADMIT_H
#define CUT_GRAPH_ADMIT_H

#include "graph/plan.h"

typedef struct {
    uint32_t record; /* Its row in records. */
    const char *reason;
} cut_bad_record;

/* What becomes of a record. One that is simply stored has none of these. */
enum {
    CUT_RECORD_BAD = 1,
    CUT_RECORD_ELSEWHERE = 2, /* It is another source's to give. */
    CUT_RECORD_FILTERED = 4,  /* It fails a filter, or deletes. */
    CUT_RECORD_KEYLESS = 8,   /* It passes, but has no value for its edge's key. */
    CUT_RECORD_EARLY = 16,    /* It counts only if no earlier source has given it. */
    CUT_RECORD_OUTSIDE = 32,  /* Of the slice. Only the caller can tell. */
};

/* Where records replace each other, even one that joins nothing hides the one before. One with no
 * key for this node may have one for those that share its rows. */
static inline bool cut_record_is_stored(const cut_node *node, uint8_t fate) {
    uint8_t useless = CUT_RECORD_FILTERED | (node->sharers.count > 0 ? 0 : CUT_RECORD_KEYLESS);
    return !(fate & (CUT_RECORD_BAD | CUT_RECORD_ELSEWHERE | CUT_RECORD_OUTSIDE)) &&
           (cut_node_replaces(node) || !(fate & useless));
}

typedef struct {
    cut_batch records; /* Every one of them, with the node's stored columns in that order. */
    uint8_t *fates;
    cut_bad_record *bad; /* In the records' order. */
    size_t bad_count;
    /* For each record, stored or not, its cut_node_event_time; INT64_MIN if it has none, is bad, or
     * is another source's to give. */
    int64_t *times_us;
} cut_admitted;

/* records has the node's fields, STREAM, POSITION and, if it replaces, CHANGE; other columns are
 * ignored. A record is bad when an annotation or a filter fails on it, the node's own or a
 * sharer's, or when its date key, its version key or a primary key that the node needs is NULL. A
 * deleting record needs only its primary key and the key that orders it, and is never bad
 * otherwise. In an envelope's node, a record with no date counts at no cut, and an expression
 * cannot fail on a placeholder: readers fill the value in from the version before, and admit the
 * row again. All of *out lives in arena, or in records.
 */
void cut_admit(const cut_plan *plan, const cut_node *node, const cut_source_address *address,
               const cut_batch *records, cut_arena *arena, cut_admitted *out);

/* The same for rows that a caller gives. One with no date, or no version, gets now_us, and each
 * later one `step_us` more. Unless they are to be stored, they need no primary key, and all are
 * kept. */
typedef struct {
    int64_t now_us, step_us;
    bool will_be_stored;
    const cut_column *earlier_dates; /* Or NULL. Where this has one, it goes before now_us. */
} cut_given_rows;
void cut_admit_given(const cut_plan *plan, const cut_node *node, cut_given_rows given,
                     const cut_batch *records, cut_arena *arena, cut_admitted *out);

/* What a node with `rows` stores of its base's stored rows. *keyless is how many of them pass, but
 * have no value for its key. Returns NULL, or why it cannot take one of them. */
const char *cut_admit_shared(const cut_plan *plan, const cut_node *sharer, const cut_batch *rows,
                             cut_arena *arena, cut_batch *out, size_t *keyless);

/* Adds the annotations that stored rows lack. Returns NULL, or why one fails on a row that counts.
 */
const char *cut_add_new_annotations(const cut_plan *plan, const cut_node *node, cut_batch *rows,
                                    cut_arena *arena);

/* Filters stored rows as an ingest would. Returns NULL, or why a filter fails on one that counts.
 */
const char *cut_apply_filters(const cut_plan *plan, const cut_node *node, cut_batch *rows,
                              cut_arena *arena);

/* Works out annotations and GONE anew, for stored rows whose unchanged values were filled in.
 * Returns NULL, or for each row why it is bad after all; or NULL. */
const char *const *cut_admit_again(const cut_plan *plan, const cut_node *node, cut_batch *rows,
                                   cut_arena *arena);

#endif
