/* graph/source_spec.h: what a graph says about where a node's records come from and how to read
 * them. Text here is as written: ${NAME} is expanded only when the source is opened, so that a
 * stored graph holds no secret and is read back without the environment. */
#ifndef CUT_GRAPH_SOURCE_SPEC_H
#define CUT_GRAPH_SOURCE_SPEC_H

#include "base/arena.h"
#include "base/batch.h"
#include "base/duration.h"
#include "base/memory.h"
#include "graph/name_set.h"

#include <string.h>

typedef enum {
    CUT_UNIT_NONE,
    CUT_UNIT_S,
    CUT_UNIT_MS,
    CUT_UNIT_US,
    CUT_UNIT_NS,
    CUT_UNIT_D, /* A date, so it starts at midnight in the node's zone. */
} cut_time_unit;

/* Where a field is read from. The graph file writes all but the first and the last as a
 * path's first step. */
typedef enum {
    CUT_FROM_VALUE,     /* The record; inside an envelope, the row that it carries. */
    CUT_FROM_KEY,       /* $key, or $key.field: the Kafka message's key. */
    CUT_FROM_TIMESTAMP, /* $timestamp */
    CUT_FROM_PARTITION, /* $partition */
    CUT_FROM_OFFSET,    /* $offset */
    CUT_FROM_ENVELOPE,  /* $envelope.op, $envelope.source.ts_ms */
    CUT_FROM_ITEM,      /* An item of the array that the node unnests, whose path leads its own. */
} cut_field_origin;

/* One entry of `columns`. An envelope with no version_key adds one that is never exported, and so
 * does `unnest`. */
typedef struct {
    cut_column_id id;
    const char *name; /* Without the prefix. */
    cut_type type;
    cut_field_origin origin;
    const char *path; /* Dotted, without the origin's step; "" for all of it. */
    /* The rest of a `path` that is a list. Each has the same origin, and is read where those before
     * it give no value. */
    CUT_LIST(const char *) other_paths;
    bool is_optional;    /* The source need not have it. */
    bool is_from_now_on; /* Rows that were stored before it was declared may have it as NULL. */
    cut_time_unit unit;
    const char *format;   /* Or NULL. */
    const char *known_at; /* A column's name; or NULL. */
    cut_name_set tags;
    int line;
} cut_field;

static inline size_t cut_field_path_count(const cut_field *field) {
    return 1 + field->other_paths.count;
}
static inline const char *cut_field_path_at(const cut_field *field, size_t index) {
    return index == 0 ? field->path : field->other_paths.items[index - 1];
}
/* Whether a table or a file can give it, as one of its own columns or from within one. */
static inline bool cut_field_is_in_value(const cut_field *field) {
    return field->origin == CUT_FROM_VALUE || field->origin == CUT_FROM_ITEM;
}

/* Whether a table must have a column at its first path, which then gives all of its values. */
static inline bool cut_field_is_one_column(const cut_field *field) {
    return !field->is_optional && field->other_paths.count == 0;
}

/* Its first path as a graph file writes it. */
const char *cut_field_path(const cut_field *field, cut_arena *arena);

typedef struct {
    const char *name, *value;
    int line;
} cut_setting;
typedef CUT_LIST(cut_setting) cut_settings;

typedef enum { CUT_ON_ERROR_DEFAULT, CUT_ON_ERROR_FAIL, CUT_ON_ERROR_QUARANTINE } cut_on_error;

/* The graph's `kafka` and `registry` maps, with a node's or the sink's own entries in their place.
 */
typedef struct {
    cut_settings kafka; /* Any librdkafka setting. */
    cut_settings registry;
} cut_client_settings;

/* The "?" that starts an address's options, or NULL. A name and "=" must follow, as globs use it.
 */
static inline const char *cut_find_options(const char *address) {
    for (const char *mark = strchr(address, '?'); mark; mark = strchr(mark + 1, '?')) {
        if (mark[1 + strspn(mark + 1, "abcdefghijklmnopqrstuvwxyz_")] == '=') return mark;
    }
    return NULL;
}

/* One of a node's sources. It gives the records whose clock is from since_us up to until_us. */
typedef struct {
    const char *uri;
    int line;
    int64_t since_us, until_us; /* INT64_MIN for the first, and INT64_MAX for the last. */
} cut_source_address;

static inline bool cut_address_covers(const cut_source_address *address, int64_t time_us) {
    return time_us >= address->since_us && time_us < address->until_us;
}

typedef struct {
    CUT_LIST(cut_source_address) addresses; /* Oldest first; none for a parent with no source. */
    cut_duration lateness, retention;       /* us is 0 when not given. */
    CUT_LIST(cut_field) fields;
    bool debezium;        /* envelope: debezium. The node then has a version_key. */
    const char *timezone; /* Or NULL. */
    /* The path of the array whose items each make a row; or NULL. The last of the fields then has
     * that path. It is decoded as the array's JSON text, and stored as each item's number. */
    const char *unnest;
    CUT_LIST(const char *) null_values;
    cut_on_error on_error;
    cut_client_settings clients;
} cut_source_spec;

#endif
