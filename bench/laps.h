/* bench/laps.h: times many short calls, in the same way for Cutline and for its peer. */
#ifndef CUT_BENCH_LAPS_H
#define CUT_BENCH_LAPS_H

#include "base/memory.h"
#include "bench/require.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

typedef CUT_LIST(char *) bench_lines;

static inline bench_lines read_lines(const char *path) {
    FILE *file = fopen(path, "re");
    require(file != NULL, path);
    bench_lines lines = {0};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        CUT_PUSH(lines, cut_copy_text(line));
    }
    free(line);
    (void)fclose(file);
    return lines;
}

static inline double now_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static inline void print_median(double *seconds, size_t count) {
    qsort(seconds, count, sizeof *seconds, ascending);
    printf("%.9f\n", seconds[count / 2]);
}

/* Asks for each key of a file twice, and prints the median of the second pass. */
static inline void time_keys(const char *path, void (*get)(void *context, const char *key),
                             void *context) {
    bench_lines keys = read_lines(path);
    double *seconds = cut_alloc(keys.count, sizeof *seconds);
    CUT_EACH(key, keys) get(context, *key);
    CUT_EACH(key, keys) {
        double start = now_seconds();
        get(context, *key);
        seconds[key - keys.items] = now_seconds() - start;
        free(*key);
    }
    print_median(seconds, keys.count);
    free(seconds);
    free((void *)keys.items);
}

#endif
