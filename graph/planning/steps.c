/* The physical plan: what is done to each node's records at ingest, and to its rows at a cut. */
#include "base/timestamp.h"
#include "graph/conditions.h"
#include "graph/explain/formula.h"
#include "graph/planning/planner.h"
#include "graph/secrets.h"

#include <fnmatch.h>

typedef struct {
    const cut_plan *plan;
    cut_arena *arena;
    cut_node *node;
    bool is_at_ingest;
    cut_buffer text; /* Of the step being written. */
} step_writer;

static void end_step(step_writer *writer, const char *kind) {
    const char *text = cut_arena_printf(writer->arena, "%s", cut_buffer_text(&writer->text));
    CUT_ARENA_PUSH(writer->arena, writer->node->steps,
                   (cut_plan_step){writer->is_at_ingest, kind, text});
    writer->text.size = 0;
}

static void add_computed(step_writer *writer, const char *kind, const cut_computed_list *list) {
    CUT_EACH(computed, *list) {
        const cut_plan_column *column = &writer->plan->columns.items[computed->id];
        cut_buffer_printf(&writer->text, "%s = ", column->name);
        cut_column_describe(writer->plan, column, &writer->text);
        end_step(writer, kind);
    }
}

static void add_filter(step_writer *writer, const char *kind, const cut_expression *filter) {
    cut_expression_describe(writer->plan, filter, &writer->text);
    end_step(writer, kind);
}

/* Planning looks in no folder, so it goes by what the address says. */
static bool names_connector(const char *uri) {
    return fnmatch("@(!(kafka|file|arrow|push)://*|*[.=]@(parquet|arrow|feather|delta)?([?&]*))",
                   uri, FNM_EXTMATCH) == 0 &&
           fnmatch("kafka://*", uri, 0) != 0;
}

static void add_conditions(step_writer *writer, const cut_node *node,
                           const cut_source_address *address) {
    cut_conditions conditions = cut_source_conditions(writer->plan, node, address, writer->arena);
    CUT_EACH(condition, conditions) {
        cut_buffer_add_text(&writer->text,
                            condition == conditions.items ? ", asking only for " : " and ");
        cut_condition_describe(condition, &writer->text);
    }
}

static void add_reading(step_writer *writer, const cut_node *node) {
    const cut_source_spec *source = &node->source;
    CUT_EACH(address, source->addresses) {
        cut_buffer_add_text(&writer->text, cut_shown_address(address->uri, writer->arena));
        if (address->until_us != INT64_MAX)
            cut_buffer_printf(&writer->text, " until %s", cut_time_text_of(address->until_us).text);
        if (names_connector(address->uri)) add_conditions(writer, node, address);
        end_step(writer, "read");
    }
    CUT_EACH(field, source->fields)
        cut_buffer_printf(&writer->text, "%s %s", field == source->fields.items ? "only" : ",",
                          cut_field_path(field, writer->arena));
    end_step(writer, "decode");
}

static void add_slice(step_writer *writer, const cut_node *node) {
    const char *why = cut_node_why_whole(node);
    cut_buffer_printf(&writer->text, "%s %s", why ? "kept whole:" : "by",
                      why ? why : cut_plan_name(writer->plan, node->key.id));
    end_step(writer, "slice");
}

static void add_route(step_writer *writer, const cut_node *node, size_t address) {
    const cut_group_spec *group = &writer->plan->group;
    cut_buffer *text = &writer->text;
    if (node->source.addresses.count > 1) cut_buffer_printf(text, "source %zu is ", address + 1);
    switch (cut_source_route(writer->plan, node, address)) {
    case CUT_ROUTE_COPIED:
        cut_buffer_add_text(text, "copied to each worker, which reads and stores all of it");
        break;
    case CUT_ROUTE_IN_PLACE:
        cut_buffer_printf(text, "read in place from %u partitions, by %s, at no further cost",
                          group->shards, cut_partitioner_names[group->partitioner]);
        break;
    case CUT_ROUTE_REPARTITIONED:
        cut_buffer_add_text(text, "repartitioned through a topic of the group's, so each row that "
                                  "is kept passes through Kafka once more");
        break;
    case CUT_ROUTE_SIFTED:
        cut_buffer_printf(text, "read %u times, once by each shard, which stores only its own rows",
                          group->shards);
        break;
    }
    end_step(writer, "shard");
}

static void add_fold(step_writer *writer, const cut_node *node) {
    const cut_plan *plan = writer->plan;
    cut_buffer_printf(&writer->text, "into the store by %s",
                      cut_plan_name(plan, cut_node_stored_key(node)->id));
    if (cut_node_clock(node) != CUT_NO_COLUMN)
        cut_buffer_printf(&writer->text, " and %s", cut_plan_name(plan, cut_node_clock(node)));
    if (node->source.retention.us > 0)
        cut_buffer_printf(&writer->text, ", for %s", node->source.retention.spelling);
    end_step(writer, "fold");
}

static void add_ingest(step_writer *writer, const cut_node *node) {
    add_reading(writer, node);
    add_slice(writer, node);
    add_computed(writer, "annotate", &node->annotations);
    if (node->deleted) add_filter(writer, "deleted", node->deleted);
    CUT_EACH(filter, node->filters) add_filter(writer, "filter", *filter);
    for (size_t i = 0; writer->plan->group.uri && i < node->source.addresses.count; i++)
        add_route(writer, node, i);
    add_fold(writer, node);
}

static void add_sharing(step_writer *writer, const cut_node *node) {
    const cut_node *base = node->shares.base;
    cut_buffer_printf(&writer->text, "the rows of %s", base->name);
    end_step(writer, "share");
    add_slice(writer, node);
    cut_computed_list own = {.items = node->annotations.items + base->annotations.count,
                             .count = node->annotations.count - base->annotations.count};
    add_computed(writer, "annotate", &own);
    for (size_t i = node->shares.filter_count; i < node->filters.count; i++)
        add_filter(writer, "filter", node->filters.items[i]);
    add_fold(writer, node);
}

static void add_events(step_writer *writer, const cut_node *node) {
    const cut_plan *plan = writer->plan;
    if (cut_node_has_source(node))
        cut_buffer_printf(&writer->text, "the last record of each %s, or ",
                          cut_plan_name(plan, node->primary_key.id));
    cut_buffer_printf(&writer->text, "a request, with its %s as the cut",
                      cut_plan_name(plan, node->date_key));
    end_step(writer, "choose");
}

static void add_time(step_writer *writer, const cut_node *node) {
    const cut_plan *plan = writer->plan;
    const char *before = plan->closed == CUT_CLOSED_RIGHT ? "<=" : "<";
    bool is_windowed = node->role == CUT_REDUCED || node->role == CUT_EXPANDED;
    if (cut_node_has_rows(node) && cut_node_replaces(node)) {
        cut_buffer_printf(&writer->text, "the latest record of each %s",
                          cut_plan_name(plan, node->primary_key.id));
        bool is_at_cut = node->as_of_event && cut_node_is_event_parent(node->above);
        if (cut_node_clock(node) != CUT_NO_COLUMN)
            cut_buffer_printf(&writer->text, " with %s %s cut",
                              cut_plan_name(plan, cut_node_clock(node)), is_at_cut ? "<=" : before);
        if (node->above && node->as_of_event && !is_at_cut)
            cut_buffer_printf(&writer->text, " and <= %s",
                              cut_plan_name(plan, node->above->date_key));
        if (cut_node_ranks_by_known(node))
            cut_buffer_printf(&writer->text, ", of those that are known, and then by %s",
                              cut_plan_name(plan, node->known_key));
        end_step(writer, "choose");
    }
    if (node->date_lookup) {
        cut_buffer_printf(&writer->text, "%s of %s; a row with none is dropped",
                          cut_plan_name(plan, node->date_key), node->date_lookup->name);
        end_step(writer, "date");
    }
    if (node->date_key != CUT_NO_COLUMN && (is_windowed || node->version_key != CUT_NO_COLUMN)) {
        if (is_windowed && plan->compute_period.us) {
            cut_duration reach = cut_duration_of(cut_node_lookback_us(plan, node));
            if (node->role != CUT_REDUCED || reach.us == plan->compute_period.us)
                reach = plan->compute_period;
            cut_buffer_printf(&writer->text, "cut - %s %s ", reach.spelling,
                              plan->closed == CUT_CLOSED_LEFT ? "<=" : "<");
        }
        cut_buffer_printf(&writer->text, "%s %s cut", cut_plan_name(plan, node->date_key), before);
        end_step(writer, "window");
    }
    if (node->known_key == CUT_NO_COLUMN) return;
    cut_buffer_printf(&writer->text, "%s %s cut", cut_plan_name(plan, node->known_key), before);
    if (node->above && node->as_of_event)
        cut_buffer_printf(&writer->text, " and <= %s", cut_plan_name(plan, node->above->date_key));
    end_step(writer, "known");
}

static void add_delayed(step_writer *writer, const cut_node *node) {
    const cut_plan *plan = writer->plan;
    bool is_at_event = node->as_of_event || cut_node_is_event_parent(node);
    CUT_EACH(id, node->delayed) {
        const cut_plan_column *column = &plan->columns.items[*id];
        if (column->known_at) {
            cut_buffer_printf(&writer->text, "%s, unless %s %s %s", column->name,
                              cut_plan_name(plan, column->known_at),
                              is_at_event || plan->closed == CUT_CLOSED_RIGHT ? "<=" : "<",
                              node->as_of_event ? cut_plan_name(plan, node->above->date_key)
                                                : "cut");
        } else {
            cut_buffer_printf(&writer->text, "%s = ", column->name);
            cut_column_describe(plan, column, &writer->text);
        }
        end_step(writer, column->known_at ? "hide" : "annotate");
    }
    CUT_EACH(filter, node->delayed_filters) add_filter(writer, "filter", *filter);
}

static void add_label_window(step_writer *writer, const cut_node *node) {
    const cut_plan *plan = writer->plan;
    cut_buffer_printf(&writer->text, "cut %s %s %s cut + %s",
                      plan->closed == CUT_CLOSED_LEFT ? "<=" : "<",
                      cut_plan_name(plan, cut_node_label_clock(node)->date_key),
                      plan->closed == CUT_CLOSED_RIGHT ? "<=" : "<", plan->label_period.spelling);
    end_step(writer, "label window");
}

/* Rows that must change their order are sorted, on disk where they pass the memory budget. */
static void add_spill(step_writer *writer, const cut_key *key, const cut_node *lookup) {
    cut_buffer_printf(&writer->text, "sorted by %s", cut_plan_name(writer->plan, key->id));
    if (lookup) cut_buffer_printf(&writer->text, ", unless %s fits in memory", lookup->name);
    end_step(writer, "spill");
}

static void add_join(step_writer *writer, const cut_node *child) {
    const cut_plan *plan = writer->plan;
    cut_buffer_printf(&writer->text, "%s (%s) on %s = %s", child->name, cut_role_name(child->role),
                      cut_plan_name(plan, child->above_key.id), cut_plan_name(plan, child->key.id));
    end_step(writer, "join");
}

/* In the evaluator's order: first those that need no sorting, and last those that repeat rows. */
static void add_joins(step_writer *writer, const cut_node *node) {
    cut_column_id order = cut_node_stored_key(node)->id;
    const cut_node *spared_by = NULL;
    bool is_always_sorted = order != node->key.id;
    bool is_left[CUT_MOST_NODES];
    memset(is_left, true, sizeof is_left);
    for (const cut_node *child = NULL; (child = cut_node_next_join(node, order, is_left));) {
        is_left[child->index] = false;
        if (child->above_key.id != order) {
            const cut_node *lookup = child->role == CUT_LOOKED_UP ? child : NULL;
            add_spill(writer, &child->above_key, lookup);
            is_always_sorted |= !lookup || spared_by;
            spared_by = lookup;
            order = child->above_key.id;
        }
        add_join(writer, child);
    }
    if (order != node->key.id && node->role != CUT_LOOKED_UP)
        add_spill(writer, &node->key, is_always_sorted ? NULL : spared_by);
}

static void add_outlet(step_writer *writer, const char *kind, const char *uri, cut_duration every) {
    if (!uri) return;
    cut_buffer_printf(&writer->text, "%s, every %s", cut_shown_address(uri, writer->arena),
                      every.spelling);
    end_step(writer, kind);
}

static void add_cut(step_writer *writer, const cut_node *node) {
    const cut_plan *plan = writer->plan;
    if (cut_node_is_only_keys(node)) {
        cut_buffer_add_text(&writer->text, "the keys that the nodes below have before the cut");
        end_step(writer, "choose");
    }
    (cut_node_is_event_parent(node) ? add_events : add_time)(writer, node);
    add_delayed(writer, node);
    add_joins(writer, node);
    add_computed(writer, "then annotate", &node->post_join_annotations);
    CUT_EACH(filter, node->post_join_filters) add_filter(writer, "then filter", *filter);
    add_computed(writer, "reduce", &node->features.outputs);
    if (node->labels.outputs.count > 0) add_label_window(writer, node);
    add_computed(writer, "label", &node->labels.outputs);
    if (node->above) return;
    add_outlet(writer, "sink", plan->sink.uri, cut_duration_of(plan->sink.every_us));
    const cut_cadence *every = &plan->snapshots.every;
    add_outlet(writer, "snapshots", plan->snapshots.folder,
               every->months > 0 ? every->duration : cut_duration_of(every->duration.us));
    add_outlet(writer, "checkpoints", plan->group.checkpoints,
               cut_duration_of(plan->group.checkpoint_every_us));
}

void cut_plan_steps(cut_plan *plan) {
    step_writer writer = {.plan = plan, .arena = &plan->arena};
    CUT_EACH(node, plan->nodes) {
        writer.node = *node;
        writer.is_at_ingest = true;
        if (cut_node_has_source(*node)) add_ingest(&writer, *node);
        if ((*node)->shares.name) add_sharing(&writer, *node);
        writer.is_at_ingest = false;
        add_cut(&writer, *node);
    }
    cut_buffer_free(&writer.text);
}
