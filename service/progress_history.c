#include "service/progress_history.h"

#include "base/json.h"
#include "base/macros.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

enum { SPANS = 3, SPAN_FACTOR = 12 };
const char *const cut_progress_spans[SPANS + 1] = {"10m", "2h", "24h", NULL};

typedef struct {
    cut_progress_point points[CUT_PROGRESS_POINTS];
    size_t count; /* Of all that it has ever had. The last may still be gathering. */
} ring;

typedef struct {
    char *node; /* NULL for the whole graph. */
    size_t added;
    ring rings[SPANS];
} series;

struct cut_progress_history {
    pthread_mutex_t lock;
    CUT_LIST(series *) all;
};

cut_progress_history *cut_progress_history_new(void) {
    cut_progress_history *history = cut_alloc(1, sizeof *history);
    pthread_mutex_init(&history->lock, NULL);
    return history;
}

void cut_progress_history_free(cut_progress_history *history) {
    if (!history) return;
    CUT_EACH(each, history->all) {
        free((*each)->node);
        free(*each);
    }
    free((void *)history->all.items);
    pthread_mutex_destroy(&history->lock);
    free(history);
}

static series *find_series(const cut_progress_history *history, const char *node) {
    CUT_EACH(each, history->all) {
        const char *own = (*each)->node;
        if (own && node ? strcmp(own, node) == 0 : own == node) return *each;
    }
    return NULL;
}

/* `gathered` says how many points the ring's last one stands for already; 0 starts a new one. */
static void add_to_ring(ring *into, cut_progress_point point, size_t gathered) {
    if (gathered == 0) into->count++;
    cut_progress_point *last = &into->points[(into->count - 1) % CUT_PROGRESS_POINTS];
    if (gathered > 0) {
        point.rate = (last->rate * (double)gathered + point.rate) / (double)(gathered + 1);
        point.lag_offsets = CUT_MAX(point.lag_offsets, last->lag_offsets);
        point.lag_bytes = CUT_MAX(point.lag_bytes, last->lag_bytes);
    }
    *last = point;
}

void cut_progress_history_add(cut_progress_history *history, const char *node,
                              cut_progress_point point) {
    pthread_mutex_lock(&history->lock);
    series *own = find_series(history, node);
    if (!own) {
        own = cut_alloc(1, sizeof *own);
        own->node = node ? cut_copy_text(node) : NULL;
        CUT_PUSH(history->all, own);
    }
    for (size_t span = 0, width = 1; span < SPANS; span++, width *= SPAN_FACTOR)
        add_to_ring(&own->rings[span], point, own->added % width);
    own->added++;
    pthread_mutex_unlock(&history->lock);
}

static json_t *describe_point(const cut_progress_point *point) {
    return json_pack("{s:o,s:f,s:I,s:I,s:o}", "time", cut_json_time(point->time_us), "rate",
                     point->rate, "lag_offsets", (json_int_t)point->lag_offsets, "lag_bytes",
                     (json_int_t)point->lag_bytes, "watermark", cut_json_time(point->watermark_us));
}

json_t *cut_progress_history_read(cut_progress_history *history, const char *node, size_t span) {
    json_t *points = json_array();
    pthread_mutex_lock(&history->lock);
    const series *own = find_series(history, node);
    size_t end = own ? own->rings[span].count : 0;
    for (size_t i = end - CUT_MIN(end, (size_t)CUT_PROGRESS_POINTS); own && i < end; i++)
        json_array_append_new(points,
                              describe_point(&own->rings[span].points[i % CUT_PROGRESS_POINTS]));
    pthread_mutex_unlock(&history->lock);
    return points;
}
