/* discover/schema.h: what is learnt of some sources: their tables, and the keys between
 * them. Each step of discover.c fills in more of it. All of it lives in the schema's arena. */
#ifndef CUT_DISCOVER_SCHEMA_H
#define CUT_DISCOVER_SCHEMA_H

#include "base/observer.h"
#include "graph/source_spec.h"

enum { CUT_MOST_TABLES = 200, CUT_MOST_KEY_PARTS = 4, CUT_SURVEYED_RECORDS = 10000 };
enum { CUT_MOST_SAMPLED_ROWS = 1000000, CUT_MOST_SAMPLED_VALUES = 16000000 };

/* A doubt is also said aloud. A grave one may mean a leak, or the wrong rows or label. */
typedef enum { CUT_NO_DOUBT, CUT_MINOR_DOUBT, CUT_GRAVE_DOUBT } cut_doubt;

/* A comment for the graph. */
typedef struct {
    const char *text;
    cut_doubt doubt;
} cut_remark;
typedef CUT_LIST(cut_remark) cut_remarks;

#define CUT_REMARK(arena, remarks, doubt, ...)                                                     \
    CUT_ARENA_PUSH(arena, remarks, (cut_remark){cut_arena_printf(arena, __VA_ARGS__), doubt})
#define CUT_NOTE(arena, remarks, ...) CUT_REMARK(arena, remarks, CUT_NO_DOUBT, __VA_ARGS__)
#define CUT_DOUBT(arena, remarks, ...) CUT_REMARK(arena, remarks, CUT_MINOR_DOUBT, __VA_ARGS__)
#define CUT_DOUBT_GRAVELY(arena, remarks, ...)                                                     \
    CUT_REMARK(arena, remarks, CUT_GRAVE_DOUBT, __VA_ARGS__)

typedef CUT_LIST(const char *) cut_texts;

/* Values are compared by their hashes, of which 0 stands for NULL. */
typedef CUT_LIST(uint64_t) cut_value_hashes;

/* Of ints or of times. Only times have a middle, and they leave out any that stray. */
typedef struct {
    int64_t least, middle, greatest;
} cut_value_range;

typedef struct cut_found_column {
    const char *name, *path;
    const char *whole_path; /* From outside any envelope. */
    bool has_schema;        /* Its type is at first the one that a schema gives. */
    bool is_optional;       /* Some of its files lack it, or all of the sampled records may. */
    cut_type type;
    const char *format, *unit; /* Or NULL. */
    const char *other_format;  /* With the day and the month swapped, if that fits as well. */
    cut_value_range other_range;
    const char *example; /* One of its values, in quotes. */

    size_t values, nulls, distinct;
    bool is_whole; /* A float that could be an int. */
    bool is_prose; /* Most of its values have spaces. */
    cut_value_range range;
    cut_value_hashes sketch;            /* A fair sample of its distinct values. */
    cut_value_hashes kept;              /* Its values in a few rows, the same for every column. */
    bool is_linked;                     /* It is at one end of a foreign key. */
    struct cut_found_column *refers_to; /* As its source declares; or NULL. */
    bool is_referred_to;
    cut_texts commonest;     /* The few values that a good share of the rows have. */
    cut_texts sampled_times; /* Of a timestamp: as written in the same few rows, or NULL. */

    /* The times that are NULL in nearly the same rows as it is. */
    CUT_LIST(const struct cut_found_column *) null_with;

    bool is_secret;         /* The graph does not read it. */
    bool has_secret_values; /* The graph may read it, but quotes none of them. */
    bool is_read_by_label;
    const struct cut_found_column *known_at; /* Or NULL. It may be the column itself. */
    cut_remarks remarks;
} cut_found_column;

typedef struct {
    cut_found_column *items[CUT_MOST_KEY_PARTS];
    size_t count;
} cut_key_parts;

typedef struct {
    cut_key_parts parts;
    CUT_LIST(uint32_t) values; /* The high halves of their hashes, in order. */
} cut_found_key;

typedef struct cut_found_link cut_found_link;

typedef struct {
    const char *name;
    /* From the working folder, and from the graph's. NULL for entities that no table lists. */
    const char *source, *graph_source;
    bool is_topic, is_csv, has_semicolons, has_decimal_comma;
    bool has_unclear_points; /* Nothing says whether they part thousands or start fractions. */
    const char *envelope;    /* The path that leads to a Debezium envelope's members; or NULL. */
    bool is_flattened;       /* It has that too, though each change is only its row. */
    int64_t first_change_us; /* With an envelope: the earliest time of a change; 0 if that is not
                                known. */
    CUT_LIST(cut_found_column) columns;
    CUT_LIST(const char *) null_values;
    cut_key_parts declared_key; /* The primary key, if its source says. */

    size_t rows;
    bool is_partial; /* It has more rows than were sampled. */
    bool quarantines;
    CUT_LIST(cut_found_key) keys;           /* The primary key is the first. */
    const cut_found_column *date, *version; /* Or NULL. */
    bool is_dated_late;                     /* Its date may be long after the row began. */
    bool is_static;                         /* --static says that its rows hold at all times. */
    const cut_found_link *dated_by; /* With no date: the key of an event that dates it; or NULL. */
    cut_value_range span;           /* Of either kind of date. */
    cut_remarks remarks;
} cut_found_table;

/* How the rows that have one value of a foreign key follow each other. Zeroed, it is unknown. */
typedef struct {
    int64_t gap_us; /* The median time from one of their dates to the next. */
    double rows_per_date;
    size_t many_dates; /* A tenth of the values have at least so many dates. */
    /* The table's other foreign keys that seldom change from one of those dates to the next. */
    CUT_LIST(const cut_found_link *) steady_links;
} cut_rhythm;

/* A foreign key. */
struct cut_found_link {
    cut_found_table *from, *to;
    cut_key_parts parts;
    const cut_found_key *key;
    double inclusion; /* The share of its values that the key has; negative when unknown. */
    cut_rhythm rhythm;
};

typedef struct {
    const char *graph_folder; /* Absolute; NULL if it is the working folder. */
    cut_client_settings clients, graph_clients;
    const cut_observer *observer;
    CUT_LIST(cut_found_table *) tables;
    CUT_LIST(cut_found_link) links;
    cut_remarks remarks;
    cut_arena *arena;
} cut_found_schema;

static inline bool cut_is_message_time(const cut_found_column *column) {
    return column->path[0] == '$';
}

/* Its own date, or else the one that it can look up; or NULL. */
static inline const cut_found_column *cut_table_date(const cut_found_table *table) {
    return table->dated_by ? table->dated_by->to->date : table->date;
}

static inline bool cut_table_has_column(const cut_found_table *table, const char *name) {
    CUT_EACH(column, table->columns) {
        if (strcmp(column->name, name) == 0) return true;
    }
    return false;
}

static inline bool cut_table_has_span(const cut_found_table *table) {
    return cut_table_date(table) && cut_table_date(table)->example;
}

static inline bool cut_table_has_versions(const cut_found_table *table) {
    return table->version || table->envelope;
}

/* Whether it may have rows that the sample lacks. */
static inline bool cut_table_may_have_more(const cut_found_table *table) {
    return table->is_partial || table->is_topic || table->envelope;
}

static inline bool cut_parts_hold(const cut_key_parts *parts, const cut_found_column *column) {
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i] == column) return true;
    }
    return false;
}

static inline bool cut_is_whole_primary_key(const cut_found_table *table,
                                            const cut_key_parts *parts) {
    if (table->keys.count == 0 || table->keys.items[0].parts.count != parts->count) return false;
    for (size_t i = 0; i < parts->count; i++) {
        if (!cut_parts_hold(&table->keys.items[0].parts, parts->items[i])) return false;
    }
    return true;
}

/* The hash of a key in one row; 0 if any part is NULL. */
static inline uint64_t cut_hash_of_parts(const cut_value_hashes *const *parts, size_t count,
                                         size_t row) {
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        if (parts[i]->items[row] == 0) return 0;
        hash = ((hash ^ hash >> 29) + parts[i]->items[row]) * UINT64_C(0x9E3779B97F4A7C15);
    }
    return hash | 1;
}

#endif
