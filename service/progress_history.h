/* service/progress_history.h: how fast a service has been reading, and how far behind it was, for
 * the whole graph and for each node. It is kept in memory, as a fixed number of points for each of
 * a few spans of time. It has a lock of its own, so any thread may use it. */
#ifndef CUT_SERVICE_PROGRESS_HISTORY_H
#define CUT_SERVICE_PROGRESS_HISTORY_H

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

enum { CUT_PROGRESS_POINTS = 300, CUT_PROGRESS_EVERY_US = 2000000 };
/* The spans, shortest first, and then NULL. The first has a point for each that is added. */
extern const char *const cut_progress_spans[];

typedef struct {
    int64_t time_us;
    double rate; /* Records a second. */
    int64_t lag_offsets, lag_bytes;
    int64_t watermark_us;
} cut_progress_point;

typedef struct cut_progress_history cut_progress_history;

cut_progress_history *cut_progress_history_new(void);
void cut_progress_history_free(cut_progress_history *history);

/* Call it every CUT_PROGRESS_EVERY_US for each node, and with NULL for the whole graph. */
void cut_progress_history_add(cut_progress_history *history, const char *node,
                              cut_progress_point point);
/* An array of points, oldest first, which the caller owns. A point of a longer span has the mean
 * rate, the greatest lags and the last watermark of those that it stands for. */
json_t *cut_progress_history_read(cut_progress_history *history, const char *node, size_t span);

#endif
