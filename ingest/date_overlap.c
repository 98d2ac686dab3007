#include "ingest/date_overlap.h"

/* Late records may number this many, or else one in so many of the gone file's. */
enum { FEW_RECORDS = 5, SMALL_SHARE = 10 };

static int64_t count_up_to(const int64_t *times_us, size_t count, int64_t end_us, bool with_end) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (times_us[middle] < end_us || (with_end && times_us[middle] == end_us)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (int64_t)low;
}

void cut_date_overlap_add(cut_date_overlap *overlap, const int64_t *times_us, size_t count) {
    cut_date_span gone = overlap->gone;
    int64_t before_end = count_up_to(times_us, count, gone.newest_us, false);
    overlap->before_last_date += before_end - count_up_to(times_us, count, gone.oldest_us, false);
    overlap->on_last_date += count_up_to(times_us, count, gone.newest_us, true) - before_end;
}

/* Two files of a series share a date where one ends and the next begins. That date does not count,
 * unless the gone file has no other. */
static int64_t count_within(const cut_date_overlap *overlap, cut_date_span file) {
    cut_date_span gone = overlap->gone;
    bool has_one_date = gone.oldest_us == gone.newest_us;
    bool leads_up_to_it = file.oldest_us < gone.oldest_us && file.newest_us <= gone.oldest_us;
    if (leads_up_to_it && !has_one_date) return 0;
    bool shares_only_last_date = gone.oldest_us > INT64_MIN && overlap->before_last_date == 0;
    bool goes_on_from_it = file.oldest_us > gone.oldest_us &&
                           (file.newest_us > gone.newest_us || shares_only_last_date);
    return overlap->before_last_date + (goes_on_from_it ? 0 : overlap->on_last_date);
}

bool cut_date_overlap_end_file(cut_date_overlap *overlap, cut_date_span file) {
    int64_t within = count_within(overlap, file);
    bool has_last_record = overlap->has_last_record;
    *overlap = (cut_date_overlap){.gone = overlap->gone, .covering = overlap->covering + within};
    int64_t covering = overlap->covering;
    int64_t gone = overlap->gone.records;
    return within > 0 && (has_last_record || 2 * within > file.records || 2 * covering > gone ||
                          (covering > FEW_RECORDS && SMALL_SHARE * covering > gone));
}
