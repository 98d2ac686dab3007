/* api/options.h: the options of cutline.h, which are also the command line's flags. */
#ifndef CUT_API_OPTIONS_H
#define CUT_API_OPTIONS_H

#include "api/cutline.h"
#include "engine/load/pipeline.h"
#include "engine/query/snapshot.h"

typedef enum {
    CUT_OPTION_SLICE_PERCENT,
    CUT_OPTION_SLICE_KEYS,
    CUT_OPTION_SLICE_KEY,
    CUT_OPTION_SLICE_KEYS_FILE,
    CUT_OPTION_CUT,
    CUT_OPTION_FROM,
    CUT_OPTION_TO,
    CUT_OPTION_EVERY,
    CUT_OPTION_SPINE,
    CUT_OPTION_OUTPUT,
    CUT_OPTION_FORMAT,
    CUT_OPTION_MEMORY,
    CUT_OPTION_CHANGED_SINCE,
    CUT_OPTION_COMPLETE_UNTIL,
    CUT_OPTION_BATCH,
    CUT_OPTION_COLUMNS,
    CUT_OPTION_REBUILD,
    CUT_OPTION_KEEP_BOTH,
    CUT_OPTION_LISTEN,
    CUT_OPTION_TOKEN_FILE,
    CUT_OPTION_TLS_CERT,
    CUT_OPTION_TLS_KEY,
    CUT_OPTION_ACCESS_LOG,
    CUT_OPTION_DRIFT_BASELINE,
    CUT_OPTION_DRIFT_EVERY,
    CUT_OPTION_ROLE,
    CUT_OPTION_SAVE,
    CUT_OPTION_LINEAGE,
    CUT_OPTION_PARENT,
    CUT_OPTION_LABEL,
    CUT_OPTION_LABEL_PERIOD,
    CUT_OPTION_HOPS,
    CUT_OPTION_STATIC,
    CUT_OPTION_CONNECTION,
    CUT_OPTION_DIALECT,
    CUT_OPTION_SHARD,
    CUT_OPTION_ADVERTISE,
    CUT_OPTION_TLS_CA,
    CUT_OPTION_MAX_AGE,
    CUT_OPTION_ROW,
    CUT_OPTION_BY,
    CUT_OPTION_LIMIT,
    /* These take no value. */
    CUT_OPTION_NO_LABELS,
    CUT_OPTION_FINAL_ONLY,
    CUT_OPTION_HISTORY,
    CUT_OPTION_RETRY_REJECTS,
    CUT_OPTION_PUSHDOWN,
    CUT_OPTION_SPREADSHEET,
    CUT_OPTION_PER_SHARD,
    CUT_OPTION_STALE,
    CUT_OPTION_CLEAR,
    CUT_OPTIONS,
} cut_option;

typedef uint64_t cut_option_set;
#define CUT_ONLY(name) ((cut_option_set)1 << CUT_OPTION_##name)
/* What each call takes. */
#define CUT_SLICE_OPTIONS                                                                          \
    (CUT_ONLY(SLICE_PERCENT) | CUT_ONLY(SLICE_KEYS) | CUT_ONLY(SLICE_KEY) |                        \
     CUT_ONLY(SLICE_KEYS_FILE))
#define CUT_RANGE_OPTIONS (CUT_ONLY(FROM) | CUT_ONLY(TO) | CUT_ONLY(EVERY))
#define CUT_OUTPUT_OPTIONS (CUT_ONLY(OUTPUT) | CUT_ONLY(FORMAT) | CUT_ONLY(SPREADSHEET))
#define CUT_DEFAULT_OPTIONS (CUT_SLICE_OPTIONS | CUT_ONLY(CUT))
#define CUT_ROW_OPTIONS                                                                            \
    (CUT_ONLY(CUT) | CUT_RANGE_OPTIONS | CUT_ONLY(COMPLETE_UNTIL) | CUT_ONLY(NO_LABELS) |          \
     CUT_ONLY(ROLE))
#define CUT_SNAPSHOT_OPTIONS                                                                       \
    (CUT_SLICE_OPTIONS | CUT_ROW_OPTIONS | CUT_OUTPUT_OPTIONS | CUT_ONLY(FINAL_ONLY))
#define CUT_EXPORT_OPTIONS                                                                         \
    (CUT_SNAPSHOT_OPTIONS | CUT_ONLY(SPINE) | CUT_ONLY(COLUMNS) | CUT_ONLY(SHARD) |                \
     CUT_ONLY(PER_SHARD))
#define CUT_PUSHDOWN_OPTIONS                                                                       \
    ((CUT_SNAPSHOT_OPTIONS & ~CUT_ONLY(FINAL_ONLY)) | CUT_ONLY(SPINE) | CUT_ONLY(COLUMNS) |        \
     CUT_ONLY(PUSHDOWN))
#define CUT_QUERY_OPTIONS (CUT_SNAPSHOT_OPTIONS | CUT_ONLY(HISTORY) | CUT_ONLY(CHANGED_SINCE))
#define CUT_PLAN_OPTIONS (CUT_SLICE_OPTIONS | CUT_ONLY(FORMAT) | CUT_ONLY(SAVE) | CUT_ONLY(LINEAGE))
/* What the format sql adds to those. */
#define CUT_SQL_PLAN_OPTIONS                                                                       \
    (CUT_ROW_OPTIONS | CUT_ONLY(SPINE) | CUT_ONLY(COLUMNS) | CUT_ONLY(DIALECT))
#define CUT_GET_OPTIONS (CUT_ONLY(CUT) | CUT_ONLY(COLUMNS) | CUT_ONLY(ROLE))
#define CUT_CALLER_OPTIONS (CUT_ONLY(TOKEN_FILE) | CUT_ONLY(TLS_CA))
#define CUT_SESSION_OPTIONS                                                                        \
    (CUT_ONLY(MEMORY) | CUT_ONLY(STALE) | CUT_ONLY(MAX_AGE) | CUT_CALLER_OPTIONS)
#define CUT_WRITING_OPTIONS                                                                        \
    (CUT_SLICE_OPTIONS | CUT_ONLY(MEMORY) | CUT_ONLY(REBUILD) | CUT_ONLY(KEEP_BOTH) |              \
     CUT_ONLY(RETRY_REJECTS))
#define CUT_INGEST_OPTIONS (CUT_WRITING_OPTIONS | CUT_ONLY(SHARD))
#define CUT_DRIFT_OPTIONS (CUT_ONLY(DRIFT_BASELINE) | CUT_ONLY(DRIFT_EVERY))
#define CUT_RUN_OPTIONS                                                                            \
    (CUT_WRITING_OPTIONS | CUT_CALLER_OPTIONS | CUT_ONLY(LISTEN) | CUT_ONLY(TLS_CERT) |            \
     CUT_ONLY(TLS_KEY) | CUT_ONLY(ACCESS_LOG) | CUT_ONLY(ADVERTISE) | CUT_DRIFT_OPTIONS)
#define CUT_DISCOVER_OPTIONS                                                                       \
    (CUT_ONLY(OUTPUT) | CUT_ONLY(PARENT) | CUT_ONLY(LABEL) | CUT_ONLY(LABEL_PERIOD) |              \
     CUT_ONLY(HOPS) | CUT_ONLY(STATIC) | CUT_ONLY(CONNECTION))

extern const char *const cut_option_names[CUT_OPTIONS + 1];
static inline bool cut_option_takes_value(cut_option option) {
    return option < CUT_OPTION_NO_LABELS;
}

typedef struct {
    const char *node; /* NULL for a spine. */
    cut_arrow_stream stream;
} cut_given_table;

/* api/cuts.h makes instants of these. */
typedef struct {
    cut_option option;
    const char *text; /* NULL if as_utc_us is the instant, whatever the zone. */
    int64_t as_utc_us;
} cut_given_time;

struct cutline_options {
    cut_option_set given;
    const char *values[CUT_OPTIONS];
    CUT_LIST(cut_given_time) times;
    cut_cadence every;
    int64_t memory_bytes, max_age_us;
    cut_shard shard;
    cut_names keys, columns, rebuilds, keeps_both, rows;
    CUT_LIST(cut_given_table) tables;
    cut_observer observer;
    cut_arena arena;
};

static inline bool cut_has_option(const cutline_options *options, cut_option option) {
    return options->given >> option & 1;
}
/* Refuses any that is not allowed. It also points *options to an empty set if it is NULL. */
cut_status cut_options_check(cutline_options **options, cut_option_set allowed, const char *call,
                             cut_error *err);
/* The same, and it refuses a second cut. */
cut_status cut_options_check_one_cut(cutline_options **options, cut_option_set allowed,
                                     const char *call, cut_error *err);
/* For a call that gives text or JSON. */
cut_status cut_options_want_json(const cutline_options *options, bool *out, cut_error *err);
void cut_options_release_tables(cutline_options *options);

static inline const cut_plan *cut_plan_of(const cutline_graph *graph) {
    return (const cut_plan *)graph;
}

/* This thread's message, for cutline_error. */
cut_error *cut_thread_error(void);

#endif
