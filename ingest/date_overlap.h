/* ingest/date_overlap.h: tells whether new files cover the dates of one that is gone, as after an
 * overwrite, or only touch them, as after a rotation with a few late records. */
#ifndef CUT_INGEST_DATE_OVERLAP_H
#define CUT_INGEST_DATE_OVERLAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Some records, by their first and last dates. */
typedef struct {
    int64_t oldest_us, newest_us, records;
} cut_date_span;

/* Set `gone` and zero the rest. Its oldest_us is INT64_MIN if that is not known. */
typedef struct {
    cut_date_span gone;
    int64_t covering; /* How many of the new files' records count as within its dates. */
    /* Of the new file that is being read. */
    int64_t before_last_date, on_last_date;
    bool has_last_record; /* The caller may set it: the file repeats the gone one's last record. */
} cut_date_overlap;

static inline bool cut_date_spans_meet(cut_date_span a, cut_date_span b) {
    return a.oldest_us <= b.newest_us && b.oldest_us <= a.newest_us;
}

/* Takes the dates of some of a new file's records, in ascending order. */
void cut_date_overlap_add(cut_date_overlap *overlap, const int64_t *times_us, size_t count);
/* Ends that file, and says whether the new files so far cover the gone one. */
bool cut_date_overlap_end_file(cut_date_overlap *overlap, cut_date_span file);

#endif
