/* engine/audit/auditor.h: what an audit's checks share, and the checks, by the file of each. */
#ifndef CUT_ENGINE_AUDIT_AUDITOR_H
#define CUT_ENGINE_AUDIT_AUDITOR_H

#include "engine/profile/survey.h"

#include <jansson.h>

/* Among fewer, columns are alike and edges are empty by chance. */
enum { CUT_FEWEST_AUDITED_ROWS = 10 };

/* What the surveys have shown of an output. Zeroed, it was not surveyed. */
typedef struct {
    int64_t final_rows, after_cut;
    bool varies, is_all_null;
    uint64_t fingerprint;
    bool is_reported; /* As a timestamp after the cut. */
    bool leaks_label; /* It has been reported for that. */
} cut_audited_column;

/* How well a feature alone predicts a label. */
typedef struct {
    cut_column_id feature, label;
    bool is_of_commonest; /* It predicts whether the label has its commonest value. */
    bool is_by_null;      /* It does so by whether it is NULL. */
    bool is_suspect;      /* It does so too well. */
    double gini;
} cut_predictor;

typedef struct {
    const cut_snapshot_request *request;
    const cut_plan *plan;
    const cut_observer *observer;
    cut_column_ids features, labels;
    int64_t rows, sampled_rows;
    cut_audited_column *columns;        /* By id. */
    CUT_LIST(cut_predictor) predictors; /* Those that come near to suspicion. */
    json_t *leaks, *warnings, *edges, *skipped;
    cut_arena arena;
} cut_auditor;

typedef enum { CUT_MAY_MISLEAD, CUT_LEAKS } cut_gravity;

/* auditor.c */
void cut_auditor_report(cut_auditor *auditor, cut_gravity gravity, const char *kind,
                        cut_column_id column, const char *format, ...) CUT_PRINTF(5, 6);
/* labels.c. The survey has the labels and then some features. */
cut_status cut_find_predictors(cut_auditor *auditor, const cut_survey *survey,
                               const cut_column_ids *surveyed, bool is_first, cut_error *err);
/* known_times.c. The same. */
cut_status cut_check_known_times(cut_auditor *auditor, const cut_survey *survey,
                                 const cut_column_ids *surveyed, cut_error *err);
/* future_times.c. The same. */
void cut_check_times_in_text(cut_auditor *auditor, const cut_survey *survey);
/* The rest come after all the surveys. */
/* predictors.c. Judges the predictors that were found, and forgets them. only_cut names the one cut
 * that they are of, where only leaks are reported; or is NULL. */
void cut_check_predictors(cut_auditor *auditor, const char *only_cut);
/* future_times.c */
cut_status cut_check_future_times(cut_auditor *auditor, cut_error *err);
/* edges.c */
cut_status cut_check_edges(cut_auditor *auditor, cut_error *err);
/* redundancy.c */
void cut_check_redundancy(cut_auditor *auditor);

#endif
