/* engine/inspect/replay_report.h: counts what a replay finds, and lists the first differences. */
#ifndef CUT_ENGINE_INSPECT_REPLAY_REPORT_H
#define CUT_ENGINE_INSPECT_REPLAY_REPORT_H

#include "engine/inspect/inspection.h"
#include "engine/inspect/replayed_row.h"

/* In the order in which they are listed. */
enum { CUT_WRONG_ROWS, CUT_CHANGED_ROWS, CUT_UNKNOWN_ROWS, CUT_LISTS_OF_ROWS };

typedef struct {
    const cut_inspection *inspection;
    int64_t rows, wrong, changed, torn_lines, dropped;
    int64_t losses[CUT_PAST_LOSSES];
    int64_t first_us, last_us;
    int64_t differences;
    json_t *columns; /* By name. */
    json_t *listed[CUT_LISTS_OF_ROWS];
} cut_replay_report;

/* One line of the log, and what became of it. */
typedef struct {
    const cut_log_line *line;
    const cut_commit *commit;
    const char *file;
    int64_t number;
    cut_replayed_row result;
} cut_replay_case;

cut_replay_report cut_replay_report_start(const cut_inspection *inspection);
/* The replayer is still turned to that line. */
cut_status cut_replay_report_add(cut_replay_report *report, const cut_replay_case *one,
                                 cut_replayer *replayer, cut_error *err);
/* Frees what it holds. The caller owns the result. */
json_t *cut_replay_report_finish(cut_replay_report *report);

/* Adds one shard's report to that of others. It lists at most `limit` differences. */
void cut_replay_report_merge(json_t *whole, const json_t *part, size_t limit);

void cut_replay_report_write_text(const json_t *report, cut_buffer *out);

#endif
