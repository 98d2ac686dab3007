/* state/journal.h: what a store keeps, if its graph has a `log`, so that it can be read as of an
 * earlier commit. Nearly always a commit only adds rows, and their places in the sources say which.
 * The journal has the exceptions. docs/stored-format.md has the bytes. */
#ifndef CUT_STATE_JOURNAL_H
#define CUT_STATE_JOURNAL_H

#include "state/database.h"

/* These numbers are stored. */
typedef enum {
    CUT_JOURNAL_GRAPH,     /* One that the store has had. In the place of a time, its digest. */
    CUT_JOURNAL_START,     /* The entries from before its time were deleted. */
    CUT_JOURNAL_OPENING,   /* Of a writer, with the time of the last commit before it. */
    CUT_JOURNAL_COPIES,    /* Some cut_dropped_copy. */
    CUT_JOURNAL_REVISIONS, /* The rows of events that were settled. */
    CUT_JOURNAL_ERASURE,   /* Its number, and the ranges of places that lost rows. */
    CUT_JOURNAL_KINDS,
} cut_journal_kind;

typedef struct {
    cut_journal_kind kind;
    int64_t time_us;
    uint32_t serial;    /* Tells apart those of one time. */
    int64_t lineage_id; /* Of its node; or 0. */
    cut_bytes bytes;
} cut_journal_entry;

void cut_journal_put(cut_journal_entry entry, cut_changes *changes);
void cut_journal_delete_before(cut_journal_kind kind, int64_t time_us, cut_changes *changes);

typedef cut_status (*cut_journal_visitor)(void *context, const cut_journal_entry *entry,
                                          cut_error *err);
/* Lends each entry of a kind from a time on, oldest first. */
cut_status cut_journal_visit(const cut_database *database, cut_journal_kind kind, int64_t first_us,
                             cut_journal_visitor visit, void *context, cut_error *err);

/* What a graph's entry has in the place of a time. */
int64_t cut_journal_time_of_graph(const cut_digest *digest);

/* A bit for each range of places. It says about where erased keys were, without naming them. Any
 * number of threads may add to it. */
enum { CUT_PLACE_RANGE_BITS = 16, CUT_PLACE_RANGES = 1 << CUT_PLACE_RANGE_BITS };
typedef struct {
    _Atomic uint8_t bits[CUT_PLACE_RANGES / 8];
} cut_place_ranges;

static inline size_t cut_place_range_of(int64_t place) {
    return (uint32_t)place >> (32 - CUT_PLACE_RANGE_BITS);
}

static inline void cut_place_ranges_add(cut_place_ranges *ranges, int64_t place) {
    size_t range = cut_place_range_of(place);
    ranges->bits[range / 8] |= (uint8_t)(1 << range % 8);
}

#endif
