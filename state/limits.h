/* state/limits.h: the sizes that follow from the memory budget. None of them changes a result. */
#ifndef CUT_STATE_LIMITS_H
#define CUT_STATE_LIMITS_H

#include "base/error.h"

#include <stddef.h>

#define CUT_DEFAULT_MEMORY_BYTES ((size_t)512 << 20)
#define CUT_SMALLEST_MEMORY_BYTES ((size_t)64 << 20)

typedef struct {
    size_t budget_bytes;
    size_t threads;
    size_t cache_bytes; /* Pages kept for lookups. */

    size_t source_bytes; /* A source's buffers. */
    size_t source_rows;  /* The most records in one read from a source. */
    size_t commit_ms;    /* The longest time between commits. */
    size_t follow_ms;    /* How often a service looks for new files and partitions. */
    size_t flush_bytes;  /* The tail is flushed into pages at this size. */
    size_t tail_rows;    /* A longer tail is flushed when an ingest ends. */
    size_t merge_runs;   /* A table's generations are merged when it has this many. */

    size_t page_rows;
    size_t page_bytes;   /* Of strings: a page or a chunk ends here, however few rows it has. */
    size_t history_rows; /* A key with more rows than this in one run gets a history. */
    size_t chunk_rows;   /* Rows in each chunk of a history. */
    size_t fanout;       /* Entries in each of a history's summaries. */

    size_t batch_rows;    /* Rows that go through the evaluator together. */
    size_t block_rows;    /* Rows fetched together; a key with more is streamed. */
    size_t block_bytes;   /* The same bound, for rows with long strings. */
    size_t segment_bytes; /* Rows that are split into buckets together. */
    size_t sort_bytes;    /* What one thread sorts in memory. */
    size_t spill_bytes;   /* What all scratch tables together keep in memory. */
    size_t lookup_bytes;  /* The lookups that an export holds whole, all together. */

    size_t timer_cuts;    /* The most cuts that a sink looks ahead. */
    size_t request_ms;    /* How long a service works on one request. */
    size_t light_rows;    /* A lookup of a key that reads more is a heavy one. */
    size_t heavy_lookups; /* How many of those run at once. */
} cut_limits;

/* memory_bytes is 0 for the default. So that tests reach every path with little data, the variable
 * CUTLINE_TEST_LIMITS overrides fields by name: "page_rows=4,commit_ms=0". */
cut_status cut_limits_from_budget(size_t memory_bytes, cut_limits *out, cut_error *err);

/* A service writes, looks up and evaluates all at once, so each gets a share of its budget. */
typedef struct {
    cut_limits writing, reading;
    size_t cache_bytes;
    size_t message_bytes; /* The bodies and answers of all HTTP requests. */
    size_t light_lookups; /* How many run at once. */
} cut_service_limits;

/* For one of a service's stores: it has several only as a worker in a group. */
cut_status cut_service_limits_from_budget(size_t memory_bytes, size_t stores, size_t sources,
                                          cut_service_limits *out, cut_error *err);

#endif
