/* graph/file/draft.h: a graph file as it was written: well formed, and with its SQL parsed, but
 * with no name looked up yet. A query edits a draft, and has it planned again. All of it lives in
 * one arena. */
#ifndef CUT_GRAPH_FILE_DRAFT_H
#define CUT_GRAPH_FILE_DRAFT_H

#include "graph/plan.h"
#include "graph/sql/syntax.h"

enum { CUT_LARGEST_GRAPH_BYTES = 1 << 20, CUT_MOST_NODES = 256, CUT_MOST_COLUMNS = 50000 };
enum { CUT_LARGEST_RULE_BYTES = 1 << 20, CUT_MOST_RULES = 100 };

typedef struct {
    const char *text; /* NULL when it was not given. */
    int line;
} cut_word;
typedef CUT_LIST(cut_word) cut_words;
typedef CUT_LIST(cut_duration) cut_windows;
typedef CUT_LIST(cut_window_frame) cut_window_frames;

typedef enum {
    CUT_FAMILY_TRENDS,
    CUT_FAMILY_GAPS,
    CUT_FAMILY_CATEGORIES,
    CUT_FAMILY_TEXT,
    CUT_FAMILY_ACTIVITY,
    CUT_FAMILY_SUMMARY,
    CUT_FAMILY_RECENT,
    CUT_FAMILY_DISTINCT,
    CUT_FAMILY_MISSING,
    CUT_FAMILY_DELAYS,
    CUT_FAMILY_AUTO,
} cut_family_kind;

/* Reductions that the planner writes. */
typedef struct {
    cut_family_kind kind;
    cut_words columns, values;
} cut_family;

/* One named expression, one condition, or one family. */
typedef struct {
    const cut_syntax *value;
    const char *name; /* Without the prefix, unless is_prefixed. */
    bool is_prefixed;
    const cut_family *family;
    const cut_syntax *where; /* Or NULL: a filter on each of its aggregates. */
    const cut_syntax *by;    /* Or NULL: the keys of the map that it makes. */
    cut_terms group_by;
    cut_windows windows;
    cut_window_frames frames; /* Each makes a column with each of the windows. */
    cut_duration offset;      /* us is 0 when not given. */
    /* If it was copied through `rows`, the prefix of the node that it was written for; or NULL. */
    const char *first_prefix;
    int line;
} cut_fragment;
typedef CUT_LIST(cut_fragment) cut_fragments;

/* A date_key that names a column of another node. */
typedef struct {
    const char *node; /* NULL if there is none. */
    cut_word column;
} cut_borrowed_date;

typedef struct {
    cut_word name, prefix;
    cut_word rows;          /* As written. The node has copies of what it takes from that one. */
    cut_shared_rows shares; /* Only its name and filter_count, unless a query has set the rest. */
    bool holds_events;
    cut_source_spec source; /* Its fields have no ids yet. */
    cut_words primary_key, exclude;
    cut_word date_key, known_key, version_key;
    cut_borrowed_date borrowed_date; /* In the place of date_key. */
    cut_word is_static;              /* "true", or not given. */
    cut_word slice;                  /* "required", or not given. */
    cut_name_set readers;
    cut_fragments annotations, filters, deleted, post_join_annotations, post_join_filters;
    bool has_reduce;
    cut_fragments reduce, labels;
    cut_words label_columns; /* Those entries of `labels` that only name a column. */
} cut_draft_node;

typedef struct {
    const char *node;
    cut_words columns;
} cut_edge_end;

typedef struct {
    cut_edge_end from, to;
    bool reduce, as_of_event;
    int line;
} cut_draft_edge;

typedef struct {
    cut_word file;
    const char *sql; /* NULL until the file is read. */
} cut_user_rule;

/* A time with no offset that means another instant in the zone of one of the nodes. */
typedef struct {
    const char *key;
    cut_word word;
    const char *node, *zone;
} cut_unclear_time;
typedef CUT_LIST(cut_unclear_time) cut_unclear_times;

typedef struct {
    cut_plan settings; /* Only what the graph's own keys say, its file's names and its text. */
    cut_client_settings clients;
    CUT_LIST(cut_user_rule) rules;
    cut_word parent;
    cut_word grain; /* "event", or not given. */
    cut_words entity;
    CUT_LIST(cut_draft_node) nodes;
    CUT_LIST(cut_draft_edge) edges;
    cut_unclear_times unclear_times;
} cut_draft;

/* *out lives in out->settings.arena, which the caller frees, or hands on with cut_plan_make. */
cut_status cut_draft_read(const char *text, const char *path, const char *folder, cut_draft *out,
                          cut_error *err);
/* The same for the text that a store keeps, which means what it meant to the release that wrote it.
 */
cut_status cut_draft_read_stored(const char *text, const char *path, const char *folder,
                                 bool is_of_format_1, cut_draft *out, cut_error *err);
/* NULL, with err filled in, if there is no such node. */
cut_draft_node *cut_draft_find(const cut_draft *draft, const char *name, cut_error *err);
/* Takes the draft's memory, whether it succeeds or not. A draft is trusted if it was made from a
 * certified graph; the rules then run only to explain a fragment that does not bind. */
typedef enum { CUT_CERTIFY, CUT_TRUST } cut_trust;
cut_status cut_plan_make(cut_draft *draft, cut_trust trust, cut_plan **out, cut_error *err);

/* The first fault in a graph file's form. Checks go on after one, but only on what they can still
 * trust. */
typedef struct {
    const char *path;
    bool failed;
    cut_error *err;
} cut_faults;

/* Notes a fault at a line, or at none if that is 0. Returns false. */
bool cut_fault(cut_faults *faults, int line, const char *format, ...) CUT_PRINTF(3, 4);

#endif
