/* graph/aggregates/function.h: what an aggregate function provides. Each is a row in the table of
 * its family, which is a file in this folder; docs/contributing.md adds one as an example.
 *
 * There are two kinds. A mergeable aggregate has a state that stands for some rows, and merging two
 * states equals adding their rows, so the store can keep states for stretches of a long history.
 * An exact aggregate needs every value of its window, in ascending order.
 *
 * Write rows and state types without field names, so that one which lacks a part does not compile.
 * Tables never change, so any thread may read them. */
#ifndef CUT_GRAPH_AGGREGATES_FUNCTION_H
#define CUT_GRAPH_AGGREGATES_FUNCTION_H

#include "base/order.h"
#include "graph/aggregate.h"

/* A state has this many cells, which start as zeros. Each family gives them its own meaning. */
enum { CUT_STATE_FIELDS = 5 };

/* values[first..end), which are in order of time and then of source. Some may be NULL. */
typedef struct {
    const cut_column *values; /* NULL for count(*). */
    size_t first, end;
    const cut_batch *rows; /* The stored rows that they were computed from; or NULL. */
    cut_column_id time;    /* The time column of those rows, or CUT_NO_COLUMN. */
} cut_value_range;

/* The state of a mergeable aggregate. With only `aggregate` set, it stands for no rows. */
typedef struct {
    const cut_aggregate *aggregate;
    /* Set where states of stored rows are merged into it in any order: how their streams sort. */
    const cut_ranks *stream_ranks;
    int64_t count; /* Of the values that are not NULL; or CUT_UNKNOWN_COUNT. */
    cut_cell fields[CUT_STATE_FIELDS];
    const cut_string *bytes; /* NULL, or a part of any length. It is borrowed, or lies in room. */
    cut_buffer room;
    int64_t cut_us; /* Set before it is finished. */
} cut_aggregate_state;

/* What aggregates with the same state share, such as sum and avg. The callers keep `count`, and
 * pass no state that is empty or unknown. */
typedef struct {
    int stored_id; /* Names it in stores. It changes if the meaning of its stored bytes does. */
    /* Adds values to a new state, whose count is already theirs. bytes may point to one of them. */
    void (*add)(cut_aggregate_state *state, const cut_value_range *range);
    /* from's rows come after into's, unless into has stream_ranks. into owns its bytes. */
    void (*merge)(cut_aggregate_state *into, const cut_aggregate_state *from);
    /* Undoes a merge, or returns false if that would not be exact. NULL if it never is. */
    bool (*remove)(cut_aggregate_state *from, const cut_aggregate_state *part);
    /* Both are NULL for a state with no bytes, whose fields are stored as they are. encode edits a
     * copy of the fields and appends to the heap. decode undoes that, and is false for damage. */
    void (*encode)(const cut_aggregate_state *state, cut_cell *fields, cut_buffer *heap);
    bool (*decode)(cut_aggregate_state *state, cut_bytes heap);
} cut_state_type;

/* The state of an exact aggregate, which gets a window's values a piece at a time. */
typedef struct {
    const cut_aggregate *aggregate;
    cut_type type;       /* Of the values. */
    int64_t total, seen; /* How many values there are, and how many came in earlier pieces. */
    cut_cell fields[CUT_STATE_FIELDS];
    /* A value that must outlast its piece goes in `previous` or among the first `kept` of `values`.
     * The two arrays have room for k items: the aggregate's own k, the longest list, or else 1. */
    cut_cell previous;
    int64_t repeats; /* How often `previous` has come so far, for those that count that. */
    size_t k, kept;
    cut_cell *values;
    int64_t *counts;
} cut_exact_aggregate;

/* An exact aggregate that is made of what it knows of each distinct value. */
typedef struct {
    /* Sets the fields, which are zeros, for a value that comes so many times. */
    void (*of_value)(cut_type type, cut_cell value, int64_t count, cut_cell *fields);
    /* Takes in the fields of some greater values. */
    void (*join)(cut_type type, cut_cell *fields, const cut_cell *greater);
} cut_value_fold;

/* How each range differs from the one before, or the first from no rows. Each of the rows from
 * starts[i] up to starts[i + 1] is in range i if it was out, and out if it was in. */
typedef struct {
    const uint32_t *rows, *starts;
    uint32_t first_row, end_row; /* All of them lie within these. */
} cut_range_changes;

typedef struct cut_range_tables cut_range_tables; /* See range_tables.h. */

/* Many ranges of one column: the windows of a batch of entities and cuts. Range i is the rows from
 * first[i] up to end[i]. */
typedef struct {
    const uint32_t *first, *end;
    size_t count;
    const cut_cell *dates; /* The column that each range is sorted by; or NULL. */
    const cut_cell *cuts;  /* Of each range. */
    /* Unless its starts are NULL, this takes the place of first and end. */
    cut_range_changes changes;
    /* Or NULL. The state of some more values, which lie just before the row gap_row and are in
     * every range. The ranges' starts and ends then never descend. */
    const cut_aggregate_state *gap;
    uint32_t gap_row;
    struct {
        bool was_measured, pays;
        uint32_t longest_rows;
    } sliding; /* See cut_ranges_should_slide. */
    struct cut_range_lengths {
        bool are_known;
        uint64_t sum;
        uint32_t longest;
    } lengths;
    /* Or NULL. Of the values that are being aggregated, where other windows have those too. */
    cut_range_tables *tables;
    /* What several aggregates share. */
    struct {
        const uint8_t *nulls;
        const uint32_t *counts;
    } last_count;
    struct {
        const cut_cell *values, *sums;
    } last_sum;
    struct cut_covering_entries {
        uint32_t first_row, end_row; /* Of the sparse tables in which these lie. */
        const uint32_t *earlier, *later;
    } covering;
} cut_ranges;

/* What finishing gives. A float that is NaN becomes NULL. */
typedef struct {
    cut_cell value;
    const cut_cell *items; /* In the place of value, for a list. */
    size_t item_count;
    bool is_null;
    const char *failure; /* Or NULL. Why there is no result, and what the user can do. */
} cut_aggregate_result;

/* Sets a row of out, which has a nulls array, for each range. values is NULL for count(*). Results
 * point to values' strings, or into arena. It may stop with CUT_NO_ROOM once that has none. */
typedef cut_status cut_ranges_method(const cut_aggregate *aggregate, const cut_column *values,
                                     const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                                     cut_error *err);

typedef struct cut_value_counts cut_value_counts; /* See value_counts.h. */

typedef enum {
    CUT_OF_ANYTHING,
    CUT_OF_NUMBERS, /* Ints and floats. A decimal becomes a float. */
    CUT_OF_AMOUNTS, /* Those, and decimals as they are. */
    CUT_OF_BOOLS,
    CUT_OF_TIMES,
} cut_aggregate_input;
/* Over no values, a count is 0 and the others are NULL; finish is not called. */
typedef enum {
    CUT_TO_COUNT,
    CUT_TO_FLOAT,
    CUT_TO_SAME,
    CUT_TO_SUM, /* The same, with all the digits that a decimal can have. */
    CUT_TO_LIST,
} cut_aggregate_output;
typedef enum {
    CUT_PLAIN,         /* f(x) */
    CUT_WITH_DISTINCT, /* f(distinct x), whose row is named f_distinct */
    CUT_WITH_FRACTION, /* f(x, 0.9) */
    CUT_WITH_K,        /* f(x, 3) */
    /* f(x) of the rows' own dates, whose row is named "f of dates". Its states are merged only in
     * the order of time. */
    CUT_WITH_DATES,
    /* These get a pair (graph/pair.h). */
    CUT_WITH_N,       /* f(x, 3), of x even if it is NULL */
    CUT_WITH_RANK,    /* f(x, by), the same, where `by` is not NULL */
    CUT_WITH_NUMBER,  /* f(y, x), as floats, where neither is NULL */
    CUT_WITH_WEIGHTS, /* f(x, interval '7 days'), of x as a float and its date. The parameter is the
                         half-life in microseconds, negative where earlier rows weigh more. */
    CUT_WITH_HALF_LIFE, /* The same, with a result that depends on the cut. */
} cut_aggregate_form;

struct cut_aggregate_function {
    const char *name; /* As users write it, and as SQL dialects name its phrase. */
    cut_aggregate_input input;
    cut_aggregate_output output;
    cut_aggregate_form form;
    /* One of the macros below fills this in. */
    struct {
        struct {
            const cut_state_type *state;
            cut_aggregate_result (*finish)(const cut_aggregate_state *state);
            /* Or NULL. Sets all of out more quickly than states would, or returns false. It must
             * heed the ranges' gap and their changes. */
            bool (*shortcut)(const cut_aggregate *aggregate, const cut_column *values,
                             cut_ranges *ranges, cut_column *out, cut_arena *arena);
            /* Or NULL. For ranges with changes, if its states are too large to merge for each. */
            cut_ranges_method *follow;
            /* Only for `by`, in the place of finish. As cut_aggregate_state_finish. */
            cut_status (*finish_map)(const cut_aggregate_state *state, cut_column *out, size_t row,
                                     cut_arena *arena, cut_error *err);
        } mergeable;
        struct {
            void (*add)(cut_exact_aggregate *exact, const cut_cell *values, size_t count);
            cut_aggregate_result (*finish)(cut_exact_aggregate *exact);
            /* Or NULL. The same result from a window that changes, without going through it. */
            cut_aggregate_result (*read)(cut_exact_aggregate *exact, cut_value_counts *counts);
            const cut_value_fold *fold; /* In the place of add and read; or NULL. */
            /* Or NULL. Sets all of out, for ranges that should slide and have no changes. */
            void (*slide)(const cut_column *values, const cut_ranges *ranges, cut_column *out,
                          cut_arena *arena);
        } exact;
        struct {
            const char *name;
            double parameter;
        } same_as; /* Binding puts that function in this one's place. */
    };
};

// clang-format off
#define CUT_MERGEABLE(state, finish, shortcut) {.mergeable = {state, finish, shortcut, NULL, NULL}}
#define CUT_SKETCH(state, finish, follow) {.mergeable = {state, finish, NULL, follow, NULL}}
#define CUT_EXACT(add, finish) {.exact = {add, finish, NULL, NULL, NULL}}
#define CUT_EXACT_SLIDING(add, finish, read, slide) {.exact = {add, finish, read, NULL, slide}}
#define CUT_FOLDED(fold, finish) {.exact = {NULL, finish, NULL, fold, NULL}}
#define CUT_SAME_AS(name, parameter) {.same_as = {name, parameter}}
// clang-format on

/* The families' tables, and then NULL. Each table ends with a row that has no name. */
extern const cut_aggregate_function *const cut_aggregate_families[];
extern const cut_aggregate cut_row_count; /* count(*), with no column for its result yet. */

const cut_aggregate_function *cut_aggregate_find(const char *name); /* NULL if there is none. */
bool cut_aggregate_accepts(const cut_aggregate_function *function, cut_type input);
cut_type cut_aggregate_result_type(const cut_aggregate_function *function, cut_type input);

static inline bool cut_aggregate_merges(const cut_aggregate *aggregate) {
    return aggregate->function->mergeable.state != NULL;
}

static inline bool cut_aggregate_takes_pairs(const cut_aggregate_function *function) {
    return function->form >= CUT_WITH_N;
}
static inline bool cut_aggregate_decays(const cut_aggregate_function *function) {
    return function->form >= CUT_WITH_WEIGHTS;
}

/* Itself, or with `by` what it computes for each key. */
static inline const cut_aggregate *cut_aggregate_core(const cut_aggregate *aggregate) {
    return aggregate->inner ? aggregate->inner : aggregate;
}

/* Whether the same rows give another result at another cut, although its state is the same. */
static inline bool cut_aggregate_ends_with_cut(const cut_aggregate *aggregate) {
    return cut_aggregate_core(aggregate)->function->form == CUT_WITH_HALF_LIFE;
}

static inline bool cut_aggregate_merges_in_order(const cut_aggregate *aggregate) {
    return cut_aggregate_core(aggregate)->function->form == CUT_WITH_DATES;
}

/* How many values its state keeps. */
static inline size_t cut_aggregate_k(const cut_aggregate *aggregate) {
    cut_aggregate_form form = aggregate->function->form;
    return form == CUT_WITH_K || form == CUT_WITH_N ? (size_t)aggregate->parameter : 1;
}

static inline cut_aggregate_result cut_aggregate_of_nothing(const cut_aggregate *aggregate) {
    return (cut_aggregate_result){.is_null = aggregate->function->output != CUT_TO_COUNT};
}

/* Sets one row of out, which has a nulls array, or reports the failure. A list is made in arena. */
cut_status cut_aggregate_set_result(const cut_aggregate *aggregate,
                                    const cut_aggregate_result *result, cut_column *out, size_t row,
                                    cut_arena *arena, cut_error *err);

#endif
