/* graph/plan.h: a graph file, checked and bound. Planning reads no data and no environment.
 * A plan never changes once made, so any number of threads may read it. */
#ifndef CUT_GRAPH_PLAN_H
#define CUT_GRAPH_PLAN_H

#include "base/buffer.h"
#include "base/duration.h"
#include "graph/aggregate.h"
#include "graph/expression.h"
#include "graph/output_spec.h"

typedef struct cut_node cut_node;

/* Every column in a plan has one id, its index in cut_plan.columns. These come first. */
enum {
    CUT_COLUMN_CUT,      /* timestamp: cut_date */
    CUT_COLUMN_STREAM,   /* int: which of its node's streams a record came from */
    CUT_COLUMN_POSITION, /* int: its line or offset there */
    CUT_COLUMN_GONE,     /* bool: it replaces older records, but is deleted or fails a filter */
    CUT_COLUMN_CHANGE,   /* int: whether its source says that it deletes, and more (change.h) */
    CUT_FIRST_PLAN_COLUMN,
};

typedef CUT_LIST(cut_column_id) cut_column_ids;

static inline bool cut_ids_hold(const cut_column_ids *ids, cut_column_id id) {
    CUT_EACH(held, *ids) {
        if (*held == id) return true;
    }
    return false;
}

/* Adds id, to a list that lives in arena, unless it is there already or is CUT_NO_COLUMN. */
static inline void cut_ids_add(cut_column_ids *ids, cut_column_id id, cut_arena *arena) {
    if (id != CUT_NO_COLUMN && !cut_ids_hold(ids, id)) CUT_ARENA_PUSH(arena, *ids, id);
}

/* What makes a column. A condition has one too, which says what it reads and is never computed. */
typedef enum {
    CUT_KIND_SYSTEM,
    CUT_KIND_FIELD,
    CUT_KIND_KEY, /* A composite one. */
    CUT_KIND_ANNOTATION,
    CUT_KIND_FILTER,
    CUT_KIND_POST_JOIN_ANNOTATION,
    CUT_KIND_POST_JOIN_FILTER,
    CUT_KIND_AGGREGATE,
    CUT_KIND_FEATURE,
    CUT_KIND_LABEL,
} cut_column_kind;

typedef struct {
    const char *name;     /* Prefixed, as exported. */
    const cut_node *node; /* The node that makes it; NULL for the system's. */
    cut_type type;
    bool is_label;   /* A label, or computed from one. */
    bool is_delayed; /* It has a known_at, or is an annotation that reads such a column. */
    /* The parent's label that it copies through `rows`, or is computed from such a copy of, with
     * nothing to say when that became known. Else 0. */
    cut_column_id copied_label;
    cut_column_id known_at; /* The timestamp before which features read it as NULL. Else 0. */
    cut_column_kind kind;
    int line;
    const cut_expression *expression; /* NULL for a field, a key or an aggregate. */
    int64_t window_us;                /* The one that all its aggregates have; or 0. */
    int64_t offset_us;                /* By which a feature's windows are moved back. */
    cut_window_frame frame;           /* Of a feature. */
    cut_column_ids inputs;            /* Earlier columns, with aggregates seen through. */
    cut_name_set tags, readers;
} cut_plan_column;

typedef struct {
    cut_column_id id;
    const cut_expression *expression;
} cut_computed;
typedef CUT_LIST(cut_computed) cut_computed_list;
typedef CUT_LIST(const cut_expression *) cut_filter_list;

/* A key of one part is that column. A composite key is a string column of its own, which holds the
 * parts' key text (base/key_text.h); keys with the same parts in the same order share its id. */
typedef struct {
    cut_column_id id; /* CUT_NO_COLUMN when there is no key. */
    cut_column_ids parts;
} cut_key;

typedef struct {
    CUT_LIST(cut_aggregate) aggregates; /* No two alike. */
    cut_computed_list outputs;          /* Each reads only aggregates' columns and the cut. */
} cut_reductions;

typedef enum { CUT_PARENT, CUT_REDUCED, CUT_LOOKED_UP, CUT_EXPANDED } cut_role;

/* A step of the physical plan, in words. */
typedef struct {
    bool is_at_ingest; /* Else it is done at each cut. */
    const char *kind, *text;
} cut_plan_step;

static inline const char *cut_step_stage(const cut_plan_step *step) {
    return step->is_at_ingest ? "ingest" : "cut";
}

/* How a node with `rows` stands to its base: the node whose source gives those rows. It has copies
 * of the base's fields, annotations and filters, and then its own. */
typedef struct {
    const char *name;     /* Of the base; NULL if the node has no `rows`. */
    const cut_node *base; /* NULL too in a query's plan that has left the base out. */
    size_t filter_count;  /* Of the base's. */
    bool has_versions;    /* The base's records replace each other, so its own do too. */
    bool ranks_by_known, drops_repeats;
} cut_shared_rows;

struct cut_node {
    const char *name, *prefix;
    size_t index; /* In cut_plan.nodes. */
    int line;

    cut_role role;
    bool as_of_event;
    bool is_static; /* The graph states that its rows hold at all times. */
    const cut_node *above;
    CUT_LIST(const cut_node *) below; /* In the order of the edges. */
    cut_key above_key;                /* The edge's `from`. */
    cut_key key;                      /* The edge's `to`; for the parent, its primary key. */
    cut_column_ids key_inputs;        /* All the columns that `key` is computed from. */
    cut_key primary_key;
    cut_column_id date_key, known_key, version_key; /* Or CUT_NO_COLUMN. */
    /* With `date_key: races.date`, the date is borrowed: these are that lookup and its column, and
     * date_key is a column that is not stored, and is filled in at each cut. Else NULL and 0. */
    const cut_node *date_lookup;
    cut_column_id date_in_lookup;
    /* When a version takes effect. That is its version_key, but in a change stream it is a column
     * that is not stored, and that readers work out from the log's order. */
    cut_column_id effective_time;
    bool has_default_version; /* It is a change stream whose versions are its connector's times. */

    cut_shared_rows shares;
    CUT_LIST(const cut_node *) sharers; /* The nodes whose base it is. */
    /* It is the parent of a graph with `grain: event`, or shares that parent's rows. Such a node
     * has one row for each event, however many records the event has had. */
    bool holds_events;
    bool is_on_every_worker; /* It is in an event graph that has `workers`. */
    cut_key entity;          /* Of the parent: what slices go by. */
    /* Of an event parent, whose STREAM and POSITION are those of an event's first record: the same
     * of the record that gave its values, if that is another. */
    cut_column_id latest_stream, latest_position;
    cut_column_id item_number; /* With `unnest`, a row's place in its array; else CUT_NO_COLUMN. */

    /* At ingest. Keys may be fields or annotations. */
    cut_source_spec source;
    cut_computed_list annotations;
    cut_filter_list filters;
    const cut_expression *deleted; /* Or NULL. */
    /* The columns of a stored row, none twice: the fields, the annotations, the ids of key and of
     * primary_key where composite, STREAM and POSITION; GONE if it replaces; and CHANGE if it
     * replaces or holds events. An index of events has only the columns that are read. */
    cut_column_ids stored;
    cut_bytes definition;      /* Changes when the same records could give other stored rows. */
    uint64_t stored_signature; /* A hash of that, for names. It proves nothing. */

    /* At a cut. */
    cut_column_ids delayed;          /* Its delayed columns, in their order. */
    cut_filter_list delayed_filters; /* The filters that read one, and so cannot run at ingest. */
    cut_column_id revealed_at;       /* When a row's latest delayed value became known; or 0. */
    /* The edge's `from` is not stored with the rows above, but is made at each cut: from the nodes
     * in joined_after, by the post-join annotations in key_annotations. */
    bool has_computed_key;
    CUT_LIST(const cut_node *) joined_after;
    cut_computed_list key_annotations;
    cut_computed_list post_join_annotations;
    cut_filter_list post_join_filters;
    cut_reductions features; /* Only on a reduced node. */
    cut_reductions labels;

    cut_name_set readers;          /* The roles that may see what it passes up. */
    CUT_LIST(cut_plan_step) steps; /* Only in a plan that was certified, and not recalled. */
};

typedef enum { CUT_CLOSED_NEITHER, CUT_CLOSED_LEFT, CUT_CLOSED_RIGHT } cut_closed;

/* A hash of all of a plan's facts. */
typedef struct {
    char text[33];
} cut_digest;

/* A slice, as flags would give it. Zeroed, it is no slice. */
typedef struct {
    bool is_given;
    const char *percent; /* NULL for a list of keys. */
    cut_names keys;
} cut_written_slice;

/* What else a plan has if it was read from a saved one. */
typedef struct {
    const char *release; /* That saved it; NULL if the plan is from a graph file. */
    cut_names differences;
    cut_written_slice slice;
} cut_replay;

typedef struct {
    const char *path;   /* The graph file as the user named it, for messages. */
    const char *folder; /* What relative sources are relative to. */
    const char *text;   /* The file, with its variables' values written in, but for addresses. */

    const char *timezone; /* The graph's own key; or NULL. */
    /* For cut_plan_cut_zone: the zone, or else two dated nodes that disagree, in words. */
    const char *cut_zone, *zone_conflict;

    bool has_cut_date;
    int64_t cut_date_us;
    cut_duration compute_period, label_period; /* us is 0 when not given. */
    cut_closed closed;
    bool has_no_decimals; /* It is from a store of format 1, whose casts to one gave floats. */
    cut_sink_spec sink;
    cut_schedule_spec snapshots;
    cut_log_spec log;
    cut_group_spec group;
    cut_names tags, roles;

    CUT_LIST(cut_node *) nodes; /* Depth first; the parent is the first. */
    CUT_LIST(cut_plan_column) columns;
    cut_column_ids outputs; /* The cut, the parts of the parent's key, then the rest. */

    cut_bytes facts; /* The SQLite database of its phases. */
    cut_digest digest;
    cut_replay replay;
    cut_arena arena;
} cut_plan;

/* Every fault in a graph is CUT_BAD_REQUEST, with a line of the message for each, which starts
 * with file:line. The caller owns *out; it is NULL on failure. */
cut_status cut_plan_load(const char *path, cut_plan **out, cut_error *err); /* Or a saved plan. */
cut_status cut_plan_parse(const char *text, const char *path, const char *folder, cut_plan **out,
                          cut_error *err);
/* Whether this text of a graph file gives the plan's, once its variables are replaced. */
bool cut_plan_is_from_text(const cut_plan *plan, const char *text);
/* For a graph that was certified before. It runs no rule, so that no new one locks an old store. */
typedef struct {
    char *path, *folder, *text;
    cut_digest digest;
    cut_buffer facts;
    bool has_no_decimals;
} cut_kept_plan;
cut_status cut_plan_recall(const cut_kept_plan *kept, cut_plan **out, cut_error *err);
void cut_plan_free(cut_plan *plan);

/* The zone of a cut that is written with no offset: the graph's, or else the one that the dated
 * nodes share. *zone is NULL for UTC. It is CUT_BAD_REQUEST if they differ. */
cut_status cut_plan_cut_zone(const cut_plan *plan, const char **zone, cut_error *err);

static inline bool cut_node_has_source(const cut_node *node) {
    return node->source.addresses.count > 0;
}

#define CUT_PUSH_SCHEME "push://"

static inline bool cut_address_is_pushed(const cut_source_address *address) {
    return strncmp(address->uri, CUT_PUSH_SCHEME, strlen(CUT_PUSH_SCHEME)) == 0;
}

/* Whether its rows come only through a service's HTTP API. */
static inline bool cut_node_is_pushed(const cut_node *node) {
    return cut_node_has_source(node) && cut_address_is_pushed(node->source.addresses.items);
}

static inline bool cut_node_has_rows(const cut_node *node) {
    return cut_node_has_source(node) || node->shares.name;
}

/* How far before a cut the features of a node, and of those that have the same rows, may read: the
 * compute period, unless a `since` reaches further. 0 for no limit. */
int64_t cut_node_lookback_us(const cut_plan *plan, const cut_node *node);

/* The node whose streams and watermark are this one's. */
static inline const cut_node *cut_node_base(const cut_node *node) {
    return node->shares.base ? node->shares.base : node;
}

/* Whether it is a parent with no source, whose entities are the keys of the nodes below it. */
static inline bool cut_node_is_only_keys(const cut_node *node) {
    return !cut_node_has_rows(node) && !node->holds_events;
}

static inline bool cut_node_is_event_parent(const cut_node *node) {
    return node->holds_events && !node->above;
}

/* Whether a later record takes the place of an earlier one with the same primary key. */
static inline bool cut_node_replaces(const cut_node *node) {
    return node->role == CUT_PARENT || node->role == CUT_LOOKED_UP ||
           node->version_key != CUT_NO_COLUMN || node->shares.has_versions;
}

/* The date that its records themselves have, or CUT_NO_COLUMN. */
static inline cut_column_id cut_node_stored_date(const cut_node *node) {
    return node->date_lookup ? CUT_NO_COLUMN : node->date_key;
}

/* The timestamp that orders a node's records, or CUT_NO_COLUMN. */
static inline cut_column_id cut_node_clock(const cut_node *node) {
    return node->version_key != CUT_NO_COLUMN ? node->version_key : cut_node_stored_date(node);
}

/* The same for those who read its versions. */
static inline cut_column_id cut_node_effective_clock(const cut_node *node) {
    return node->version_key != CUT_NO_COLUMN ? node->effective_time : cut_node_stored_date(node);
}

/* Whether a row of it may give way to another version at some time, and so leave its key. */
static inline bool cut_node_has_timed_versions(const cut_node *node) {
    return node->version_key != CUT_NO_COLUMN ||
           (node->shares.has_versions && cut_node_stored_date(node) != CUT_NO_COLUMN);
}

/* Whether its records may stand for a value by a placeholder (placeholder.h). */
static inline bool cut_node_may_have_placeholders(const cut_node *node) {
    if (!node->source.debezium) return false;
    CUT_EACH(field, node->source.fields) {
        if (field->type == CUT_STRING) return true;
    }
    return false;
}

/* Whether it is a parent or a lookup whose records count only once they are known. */
static inline bool cut_node_ranks_by_known(const cut_node *node) {
    return node->known_key != CUT_NO_COLUMN && !cut_node_is_event_parent(node) &&
           (node->role == CUT_PARENT || node->role == CUT_LOOKED_UP || node->shares.ranks_by_known);
}

/* Whether its records that are equal in every column count once. Where records replace each other,
 * they do so without help, but a lookup has no more of its base's records than the base has. */
static inline bool cut_node_drops_repeats(const cut_node *node) {
    if (node->shares.drops_repeats) return true;
    return !cut_node_replaces(node) && !node->holds_events && node->primary_key.id != CUT_NO_COLUMN;
}

/* Whether its source is a table as it stands now, with no history, so that streams may retire. */
static inline bool cut_node_is_snapshot(const cut_node *node) {
    return cut_node_replaces(node) && cut_node_clock(node) == CUT_NO_COLUMN &&
           node->known_key == CUT_NO_COLUMN;
}

/* The stored timestamp that its watermark follows, or CUT_NO_COLUMN. */
static inline cut_column_id cut_node_event_time(const cut_node *node) {
    if (node->date_lookup) return CUT_NO_COLUMN;
    return node->date_key != CUT_NO_COLUMN ? node->date_key : node->version_key;
}

/* Whether its watermark follows the dates that its stored rows look up instead. */
static inline bool cut_node_borrows_watermark(const cut_node *node) {
    return node->date_lookup && !node->shares.name;
}

/* The key that a node's records are stored under. */
static inline const cut_key *cut_node_stored_key(const cut_node *node) {
    return cut_node_replaces(node) ? &node->primary_key : &node->key;
}

/* Whether its key is the whole of the entity's, so that each of its rows belongs to one entity. */
static inline bool cut_node_is_keyed_by_entity(const cut_node *node) {
    if (!node->above) return node->key.id == node->entity.id;
    return !node->above->above && node->above_key.id == node->above->entity.id;
}

/* Whether its keys are the entities of a parent that has no source. */
static inline bool cut_node_names_entities(const cut_node *node) {
    return cut_node_is_keyed_by_entity(node) &&
           (node->role == CUT_REDUCED || node->role == CUT_EXPANDED);
}

const char *cut_role_name(cut_role role);
const char *cut_column_kind_name(cut_column_kind kind);
/* Whether one row of the node above may become several through it. */
bool cut_node_multiplies(const cut_node *node);
/* The child of `node` that is `lower`, or has it below; NULL if there is none. */
const cut_node *cut_node_child_towards(const cut_node *node, const cut_node *lower);
/* Whether the nodes that make its edge's key are no longer among those left to join (by index). */
bool cut_node_can_be_joined(const cut_node *node, const bool *is_left);
/* Which child to join next, of those that are left (by index), to rows in the order of a key; or
 * NULL. Those that need no sorting go first; those that repeat rows go last, in the graph's order.
 */
const cut_node *cut_node_next_join(const cut_node *node, cut_column_id order, const bool *is_left);
/* Whether it is on the way to a label that is dated below it, which reads its rows of any age. */
bool cut_node_leads_to_labels(const cut_node *node);
/* NULL if rows that were stored under an earlier definition will do for the node; else what has
 * changed: "columns", "filters" or the like. */
const char *cut_node_difference(const cut_node *node, cut_bytes earlier);
const cut_node *cut_plan_find(const cut_plan *plan, const char *name); /* Or NULL. */

static inline cut_type cut_plan_type(const cut_plan *plan, cut_column_id id) {
    return plan->columns.items[id].type;
}
static inline const char *cut_plan_name(const cut_plan *plan, cut_column_id id) {
    return plan->columns.items[id].name;
}
static inline const cut_node *cut_plan_parent(const cut_plan *plan) { return plan->nodes.items[0]; }
/* Whether it has `grain: event`. */
static inline bool cut_plan_has_events(const cut_plan *plan) {
    return cut_plan_parent(plan)->holds_events;
}
static inline const cut_key *cut_plan_entity(const cut_plan *plan) {
    return &cut_plan_parent(plan)->entity;
}

/* Adds a composite key's column to rows that have its parts, unless they have it already. */
void cut_key_add_column(const cut_key *key, cut_batch *rows, cut_arena *arena);
/* The reverse: adds the parts. */
void cut_key_add_parts(const cut_plan *plan, const cut_key *key, cut_batch *rows, cut_arena *arena);

/* The node whose date key the label window of `node` applies to: itself, or the nearest dated
 * node above it but the parent. A plan has one for every node with labels. */
const cut_node *cut_node_label_clock(const cut_node *node);

/* NULL when a slice decides the node's records by their key; else why it is kept whole. */
const char *cut_node_why_whole(const cut_node *node);

/* How the records of one of a node's sources reach their shard, in a group of workers. */
typedef enum {
    CUT_ROUTE_COPIED,        /* Each worker keeps them all. */
    CUT_ROUTE_IN_PLACE,      /* Each shard reads the partition of its number. */
    CUT_ROUTE_REPARTITIONED, /* Each shard reads some partitions, and passes their rows on. */
    CUT_ROUTE_SIFTED,        /* Each shard reads them all, and keeps its own. */
} cut_route_kind;
cut_route_kind cut_source_route(const cut_plan *plan, const cut_node *node, size_t address);

/* The zone of a time with no offset in a key's text: that of its column's source. NULL for UTC. */
const char *cut_key_zone(const cut_plan *plan, const cut_key *key);
/* Reads a value of a key as a user types it; a composite one is brought to its key text. */
cut_status cut_key_parse(const cut_plan *plan, const cut_key *key, cut_bytes text, cut_arena *arena,
                         cut_cell *out, cut_error *err);
static inline cut_status cut_plan_parse_key(const cut_plan *plan, cut_bytes text, cut_arena *arena,
                                            cut_cell *out, cut_error *err) {
    return cut_key_parse(plan, &cut_plan_parent(plan)->key, text, arena, out, err);
}

/* Whether some part of a key is delayed. */
bool cut_key_is_delayed(const cut_plan *plan, const cut_key *key);

/* is_marked has a flag for each column. Marks all those that the marked ones are computed from. */
void cut_plan_mark_inputs(const cut_plan *plan, bool *is_marked);

#endif
