/* engine/eval/program.h: a plan as stages that each run once for every bucket. A stage reads
 * rows in key order, pushes them through its steps, and ends in a scratch table, where they wait to
 * be sorted by another key, or in the output. Every join is thus a merge, within bounded memory. */
#ifndef CUT_ENGINE_EVAL_PROGRAM_H
#define CUT_ENGINE_EVAL_PROGRAM_H

#include "engine/eval/axis.h"
#include "engine/eval/row_consumer.h"
#include "engine/eval/trace.h"
#include "state/store.h"
#include "state/tables/unsorted_buffer.h"

#include <stdatomic.h>

typedef struct cut_stage_plan cut_stage_plan;
typedef struct cut_broadcast cut_broadcast;
typedef struct cut_reduced_table cut_reduced_table;

/* How rows say at which positions they hold. With one cut, all are timeless. */
typedef enum {
    CUT_TIMELESS,  /* At all of them. */
    CUT_INTERVALS, /* From the `from` column up to the `to` column. */
    CUT_POINTS,    /* At `from` alone. */
} cut_form;

typedef struct {
    cut_layout layout;
    cut_form form;
    bool drops_null_keys; /* Else they are kept, where no other key can match them. */
    bool is_by_row;       /* Its key is the spine's row number, which it sorts in order. */
    bool is_by_event;     /* It has one row under each event's primary key, and so needs no turn. */
    bool is_joined;       /* Its rows have what is below their node, too. */
    bool is_windowed; /* Its rows have no positions, yet count only within a reduction's windows. */
    bool is_shared;   /* In a spine, its rows serve all of their key's cuts. See asked_cuts.h. */
    bool has_ties;    /* Its rows came through an expansion, and have the `tie` column. */
    /* Or NULL. A stage whose rows stay in their bucket is run by the one that reads them,
     * a bucket at a time, and needs no unsorted buffer. */
    cut_stage_plan *local;
    bool is_in_order; /* That stage gives a key's rows in their order too. */
    cut_unsorted_buffer unsorted;
    bool *live;
    const cut_stage_plan *last_reader;
} cut_scratch;

typedef struct {
    size_t bucket;
    cut_runs runs;
} cut_bucket_runs;

/* Rows in key order: a stored table seen through a timing, or a scratch table. */
typedef struct {
    const cut_node *node; /* NULL for rows that are only on their way to another key. */
    cut_timing timing;
    const cut_axis *axis;
    cut_table table;
    bool is_index, is_latest; /* Of a table: which kind it is, unless of rows. */
    cut_scratch *scratch;
    cut_broadcast *broadcast; /* All of the table, by hash; or NULL. */
    cut_column_ids columns;   /* Those to read. */
    size_t most_key_rows;
    CUT_LIST(cut_bucket_runs) overlay; /* Buckets whose runs stand in for the table's. */
} cut_side;

typedef struct {
    const cut_aggregate *aggregate;
    size_t window, argument; /* Indexes; the argument's is meaningless for count(*). */
    bool is_summarized;      /* A long key's stored states can answer it. */
    cut_bytes definition;    /* Of those. */
} cut_measure;

typedef struct {
    CUT_LIST(cut_window) windows;
    /* For each window, one of its aggregates. They all have the same frame. */
    CUT_LIST(const cut_aggregate *) framed;
    cut_filter_list arguments;
    CUT_LIST(cut_measure) measures;
    cut_computed_list outputs;
    cut_column_id date; /* What the windows apply to, or CUT_NO_COLUMN. */
    bool arguments_read_cut, outputs_read_cut;
    /* The entity is not there until its first row, so earlier cuts need not be answered. */
    bool starts_at_first_row;
    cut_column_id on_cut; /* A count of the rows exactly on the cut, or CUT_NO_COLUMN. */
} cut_reduction;

typedef struct {
    bool keeps_unmatched;
    cut_column_id at;     /* For `as_of: event`, the left rows' date; else CUT_NO_COLUMN. */
    cut_column_id marker; /* Made true where there is a match; or CUT_NO_COLUMN. */
    bool counts_ties;
    cut_column_ids offered; /* The side's columns that it may bring. */
    cut_column_ids brought; /* Those that are needed. */
    cut_column_id place;    /* In a trace, where STREAM and POSITION go (trace.h); else 0. */
} cut_join;

/* The side's own name for a column that is brought. */
static inline cut_column_id cut_join_source(const cut_join *join, cut_column_id id) {
    if (!join->place || id < join->place || id > join->place + 1) return id;
    return id == join->place ? CUT_COLUMN_STREAM : CUT_COLUMN_POSITION;
}

/* What becomes of a row that is absent or fails a filter. */
typedef enum { CUT_DROP_ROW, CUT_BLANK_LOOKUP, CUT_MARK_UNKNOWN } cut_verdict;

typedef struct {
    cut_computed_list annotations;
    cut_filter_list filters;
    cut_column_ids markers; /* If there are any, a row is absent unless one is above zero. */
    cut_verdict verdict;
} cut_post_join;

/* Which delayed values of a node's rows to hide, and what to work out again without them. */
typedef struct {
    cut_column_ids fields;
    cut_computed_list annotations;
    cut_filter_list filters;
    int64_t as_of; /* A value is known if its time is no later than the cut plus this. */
    cut_column_id
        at; /* For `as_of: event`, the date that stands for the cut; else CUT_NO_COLUMN. */
    /* It turns false in a row that fails a filter, and the node's columns NULL. With CUT_NO_COLUMN,
     * such a row is dropped. */
    cut_column_id marker;
    bool only_filters; /* The rows that pass get their full values back. */
} cut_hiding;

typedef enum {
    CUT_STEP_ADD_KEY,
    CUT_STEP_ADD_PARTS,
    CUT_STEP_EXPLODE,    /* Into one row for each cut. */
    CUT_STEP_SAME_KEY,   /* Keeps the versions whose edge key is the one that was asked for. */
    CUT_STEP_EVENTS,     /* Cuts each of an event parent's stored rows at its own date. */
    CUT_STEP_REQUESTS,   /* Passes on the requests that need no change to the stored rows. */
    CUT_STEP_GROUP_CUTS, /* Makes one row of all that ask about a key. See asked_cuts.h. */
    CUT_STEP_GATHER,     /* Holds a busy key's rows back, so that a reduction gets many at once. */
    CUT_STEP_DATE,       /* Gives rows their lookup's date, and the cuts at which that counts. */
    CUT_STEP_HIDE,       /* Blanks the values that are not known yet. */
    CUT_STEP_COMPUTE,    /* Works out the post-join annotations that an edge starts at. */
    CUT_STEP_JOIN,
    CUT_STEP_REDUCE,
    CUT_STEP_FROM_REDUCED, /* Finds reductions that were made beforehand. */
    CUT_STEP_POST_JOIN,
    CUT_STEP_TO_REDUCED,
    CUT_STEP_TO_SCRATCH,
    CUT_STEP_TO_OUTPUT,
} cut_step_kind;

typedef struct cut_step cut_step;
struct cut_step {
    cut_step_kind kind;
    size_t index; /* Of its state in a worker. */
    cut_step *next, *previous;
    bool *live; /* The columns that later steps read. */

    const cut_node *node;
    const cut_key *composite;
    cut_column_id key; /* The column that a join or a reduction matches. */
    cut_side *side;
    bool splits;    /* It may cut a row's interval into several. */
    bool is_single; /* It groups cuts, and must give each key just one row. */
    bool is_placed; /* Its rows come in the order of `key`, with their places. */
    cut_scratch *scratch;
    cut_reduced_table *reduced;
    cut_join join;
    cut_reduction reduction;
    cut_post_join post_join;
    cut_hiding hiding;
    cut_window window; /* Of the dates that count. */
};

/* The key that tells a row apart at a post-join step. */
static inline cut_column_id cut_post_join_key(const cut_step *step) {
    return step->post_join.verdict == CUT_BLANK_LOOKUP ? step->node->above_key.id
                                                       : step->node->key.id;
}

typedef enum {
    CUT_ORIGIN_ROWS,  /* Of a side. */
    CUT_ORIGIN_KEYS,  /* A side's distinct keys or, in a spine, pairs of key and cut. */
    CUT_ORIGIN_GIVEN, /* The program's given rows. */
    /* Each key of the first step's side, and then one with no rows. */
    CUT_ORIGIN_FIRST_SIDE,
} cut_origin_kind;

struct cut_stage_plan {
    cut_origin_kind origin;
    size_t index; /* Of its origin's state in a worker. */
    cut_side *side;
    cut_column_id key; /* The id that its rows' key gets. */
    cut_form form;
    bool is_sliced;
    bool is_local;
    bool changes_cuts; /* Its rows' cuts are not those that its side has. */
    cut_step *first, *last;
    bool *live;
};

/* Where a program reads one of the store's tables. */
typedef struct {
    cut_side *side;
    const cut_node *node;
    cut_table_kind kind;
} cut_table_use;

/* Which of an event graph's stored events are asked for. */
typedef struct {
    int64_t first_us, last_us;
    const cut_slice *keys; /* A list of primary keys, or NULL for any. */
} cut_event_choice;
#define CUT_ALL_EVENTS ((cut_event_choice){INT64_MIN, INT64_MAX, NULL})

/* What the spine of an event graph needs of its evaluator. Both are for any of its threads. */
typedef struct {
    void *context;
    /* Evaluates one request by itself. NULL if the spine's rows name stored events instead. */
    cut_status (*evaluate)(void *context, size_t thread, const cut_batch *row,
                           const cut_row_consumer *consumer, cut_error *err);
    /* Refuses a stored event that the store cannot answer for. */
    cut_status (*check)(void *context, const cut_batch *rows, size_t row, cut_arena *arena,
                        cut_error *err);
} cut_spine_hooks;

/* Something that is freed with a program. */
typedef struct {
    void *item;
    void (*free)(void *item);
} cut_owned;

typedef struct cut_program cut_program;
struct cut_program {
    const cut_store *store;
    const cut_plan *plan;
    cut_limits limits;
    cut_axis axis;
    int64_t first_cut_us; /* No cut is earlier. INT64_MIN if that is not known. */
    const cut_slice *slice;
    cut_batch given;              /* Keys in table order, with their places. */
    const int64_t *last_final_us; /* By column of the plan; NULL if no label is asked for. */
    const cut_trace *trace;       /* Or NULL. */
    bool watches_cuts;            /* For rows that fall exactly on one. */

    CUT_LIST(cut_type) types; /* Of the plan's columns and then of its own, such as these. */
    cut_column_id from, to, tie, row, known;
    cut_column_id is_present; /* Of an event or a request: it passes the parent's filters. */
    cut_column_id turn;       /* An event's place in source order. See ties.h. */
    cut_column_id cut_list;   /* Where a row's own cuts are in asked_cuts, or 0. */
    cut_cell *asked_cuts;     /* Lists, each of which starts with its length. See asked_cuts.h. */
    atomic_size_t asked_cuts_used;
    cut_column_ids outputs;

    cut_event_choice events;
    bool orders_ties;   /* See ties.h. */
    int64_t given_turn; /* Of the one event, where the rows do not carry it. */
    cut_spine_hooks spine_hooks;

    cut_scratch *spine; /* Where the caller puts a spine's rows; or NULL. */
    size_t spine_rows;
    CUT_LIST(cut_stage_plan *) stages; /* Each comes after those whose rows it reads. */
    CUT_LIST(cut_scratch *) scratches;
    CUT_LIST(cut_owned) owned;
    CUT_LIST(cut_table_use) tables;
    size_t state_count;
    cut_spill *spill;
    bool borrows_spill;
    cut_arena arena;
};

/* Makes one with no stages. The caller sets its axis, slice and outputs, and then builds it. */
cut_program *cut_program_new(const cut_store *store, const cut_plan *plan);
/* The same for one that runs while another is being built, and shares its room for spills. */
cut_program *cut_program_new_within(const cut_program *outer);
void cut_program_free(cut_program *program);
cut_column_id cut_program_add_column(cut_program *program, cut_type type);
/* Its order is set later, and so is its shape, unless the caller sets that. */
cut_scratch *cut_program_add_scratch(cut_program *program, cut_column_id key, cut_form form);
void cut_program_set_shape(cut_program *program, cut_scratch *scratch);

static inline cut_type cut_program_type(const cut_program *program, cut_column_id id) {
    return program->types.items[id];
}
static inline const cut_layout *cut_side_layout(const cut_side *side) {
    return side->scratch ? &side->scratch->layout : &side->table.layout;
}
/* Whether a column comes up through a node. Labels do not: they go straight to the entity. */
bool cut_column_is_under(const cut_plan *plan, cut_column_id id, const cut_node *node);

/* Decides which columns each step keeps, each side reads and each scratch table holds. */
void cut_program_prune(cut_program *program);

#endif
