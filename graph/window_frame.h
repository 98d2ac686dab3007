/* graph/window_frame.h: what narrows a feature's window by other means than a duration. A frame
 * only ever moves the window's start, and that start never goes back as the cut goes on. */
#ifndef CUT_GRAPH_WINDOW_FRAME_H
#define CUT_GRAPH_WINDOW_FRAME_H

#include "base/arena.h"
#include "base/buffer.h"
#include "base/duration.h"
#include "base/timestamp.h"
#include "graph/sql/time_unit.h"

typedef enum {
    CUT_NO_FRAME,
    CUT_LAST_ROWS,    /* The newest rows. */
    CUT_LAST_SESSION, /* The newest rows that have no long gap between them or after them. */
    CUT_THIS_PERIOD,  /* From the start of the cut's day, week, month or year. */
} cut_window_frame_kind;

enum { CUT_MOST_LAST_ROWS = 100000 };

typedef struct {
    cut_window_frame_kind kind;
    int64_t rows;                  /* Of `last`. */
    cut_duration gap;              /* Of `session`. */
    const cut_calendar_unit *unit; /* Of `since`. */
    const char *zone;              /* Of `since`, once it is planned. NULL is UTC. */
} cut_window_frame;

const char *cut_window_frame_key(const cut_window_frame *frame); /* In the graph file. */
bool cut_window_frames_are_alike(const cut_window_frame *a, const cut_window_frame *b);
/* What follows a column's name: "_last3". */
const char *cut_window_frame_suffix(const cut_window_frame *frame, cut_arena *arena);
void cut_window_frame_describe(const cut_window_frame *frame, cut_buffer *out);
/* More than `since` can ever reach back, whatever a zone does to its clocks; 0 for the others. */
int64_t cut_window_frame_reach_us(const cut_window_frame *frame);

/* The days, weeks, months or years of a `since`. It belongs to one thread. Set `frame` and zero the
 * rest. */
typedef struct {
    const cut_window_frame *frame;
    cut_zone *zone;
    int64_t start_us, end_us; /* Of the period that was last found. The end is not in it. */
} cut_calendar;

/* Finds the period that holds a time. */
void cut_calendar_find(cut_calendar *calendar, int64_t time_us);
void cut_calendar_close(cut_calendar *calendar);

#endif
