/* graph/cut_dependence.h: how a plan's columns depend on the cut itself, apart from the rows that
 * enter and leave their windows. Labels are not considered. */
#ifndef CUT_GRAPH_CUT_DEPENDENCE_H
#define CUT_GRAPH_CUT_DEPENDENCE_H

#include "graph/plan.h"

/* A value that is computed from several others has the latest of their kinds. */
typedef enum {
    CUT_INDEPENDENT,
    CUT_CHANGES_DAILY,        /* datediff('day', placed_at, cut_date) */
    CUT_CHANGES_BY_CONDITION, /* expires_at > cut_date: seldom, but at any instant. */
    CUT_CHANGES_CONTINUALLY,  /* seconds_since_last, or a decayed sum. */
} cut_dependence;

typedef struct {
    /* The cut, the parts of the key, and then the outputs that time alone changes in steps. */
    cut_column_ids stepping;
    cut_dependence of_steps;      /* Of those outputs, and of the filters. */
    CUT_LIST(int64_t) offsets_us; /* What is added to the cut before its day is taken. */
} cut_time_steps;

/* It lives in arena. */
cut_time_steps cut_find_time_steps(const cut_plan *plan, cut_arena *arena);
/* Whether a filter or a stepping output may differ between two cuts for the same rows. */
bool cut_time_steps_between(const cut_time_steps *steps, int64_t earlier_us, int64_t later_us);

#endif
