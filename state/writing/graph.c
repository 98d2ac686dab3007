#include "graph/conversion.h"
#include "state/writing/parts.h"

void cut_writer_clear_record(cut_writer *writer, cut_node_record *record) {
    for (int kind = 0; kind < CUT_TABLE_KINDS; kind++) {
        CUT_EACH(generation, record->generations[kind]) CUT_PUSH(writer->retired, *generation);
        free((void *)record->generations[kind].items);
    }
    cut_catalog_clear_node(record, writer->pending);
}

static const cut_node *earlier_node(const cut_writer *writer, const cut_node *node) {
    return writer->stored_plan ? cut_plan_find(writer->stored_plan, node->name) : NULL;
}

void cut_writer_note_holdings(cut_writer *writer, const cut_plan *plan) {
    bool is_sliced = !cut_slice_within(NULL, writer->catalog.slice);
    CUT_EACH(node, plan->nodes) {
        cut_node_record *record = cut_catalog_find(&writer->catalog, (*node)->name);
        record->state.upkeep.holds =
            is_sliced && !cut_node_why_whole(*node) ? CUT_HOLDS_SLICE : CUT_HOLDS_ALL;
        cut_catalog_put_upkeep(record, writer->pending);
    }
}

/* Format 1 kept no definitions. The store's own graph gives them, and a node that has left that has
 * only its signature to go by. */
static void define_older_records(cut_writer *writer) {
    CUT_EACH(each, writer->catalog.nodes) {
        cut_node_record *record = *each;
        const cut_node *node = cut_plan_find(writer->stored_plan, record->name);
        const cut_node *returning = cut_plan_find(writer->plan, record->name);
        if (!node && returning && returning->stored_signature == record->signature)
            node = returning;
        if (!node || record->definition.size > 0) continue;
        cut_catalog_put_definition(record, node, writer->pending);
        if (returning) writer->nodes[returning->index].is_of_format_1 = true;
    }
}

static const char *changed_facet(const cut_node *node, const cut_node_record *record) {
    return cut_node_difference(node, cut_bytes_of(&record->definition));
}

/* Only the store's own graph says what its columns hold. The workers of a group pass each other
 * rows in their stored form, so theirs cannot change. */
static const char *why_not_converted(cut_writer *writer, const cut_node *node, const char *facet) {
    const cut_node *earlier = earlier_node(writer, node);
    if (!earlier || cut_slice_is_partition(writer->catalog.slice))
        return cut_arena_printf(&writer->arena, "its %s changed", facet);
    return cut_why_not_convertible(
        &(cut_node_change){writer->plan, writer->stored_plan, node, earlier}, &writer->arena);
}

/* NULL if the record's rows will do for the node, as they are or once they are converted. */
static const char *why_rows_differ(cut_writer *writer, const cut_node *node,
                                   const cut_node_record *record) {
    const char *facet = changed_facet(node, record);
    const char *why = facet ? why_not_converted(writer, node, facet) : NULL;
    if (why) return why;
    if (record->state.upkeep.holds == CUT_HOLDS_LESS)
        return "the store's slice was widened while it was out of the graph";
    if (record->state.upkeep.holds != CUT_HOLDS_ALL && cut_node_why_whole(node) &&
        !cut_slice_within(NULL, writer->catalog.slice))
        return "the store has only a slice of its rows, and its new place in the graph needs all";
    if (record->state.upkeep.repeats > 0 && !cut_node_drops_repeats(node) && !node->holds_events)
        return "it has lost its primary_key, under which equal records were stored once";
    if (record->state.upkeep.has_lost_keys && cut_node_names_entities(node) &&
        cut_node_is_only_keys(cut_plan_parent(writer->plan)))
        return "its keys are now the entities, and retention has dropped some of them";
    return NULL;
}

/* A sharer that was out of the graph has missed the rows that came meanwhile. One that stores only
 * some columns is built from its base when those change. */
static bool is_sharer_current(cut_writer *writer, const cut_node *sharer) {
    const cut_node_record *record = cut_catalog_find(&writer->catalog, sharer->name);
    return record && earlier_node(writer, sharer) && !why_rows_differ(writer, sharer, record) &&
           !(sharer->holds_events && changed_facet(sharer, record));
}

/* Sharers that are not current are built from the node's stored rows. */
static const char *why_sharers_lack_rows(cut_writer *writer, const cut_node *node,
                                         const cut_node_state *state, const bool *rebuilds) {
    bool lacks_keyless =
        !cut_node_replaces(node) && (state->keyless > 0 || state->may_have_uncounted_keyless);
    CUT_EACH(each, node->sharers) {
        const cut_node *sharer = *each;
        if (is_sharer_current(writer, sharer) && !(rebuilds && rebuilds[sharer->index])) continue;
        if (lacks_keyless)
            return cut_arena_printf(&writer->arena,
                                    "%s needs its records with no %s too, which were not stored",
                                    sharer->name, cut_plan_name(writer->plan, node->key.id));
        bool needs_old_rows =
            cut_node_replaces(sharer) || (cut_node_names_entities(sharer) &&
                                          cut_node_is_only_keys(cut_plan_parent(writer->plan)));
        if (needs_old_rows && state->upkeep.dropped_us != INT64_MIN)
            return cut_arena_printf(&writer->arena, "%s needs rows that retention has dropped",
                                    sharer->name);
    }
    return NULL;
}

static const char *why_read_again(cut_writer *writer, const cut_node *node,
                                  const cut_node_record *record, const bool *rebuilds) {
    const char *why = why_rows_differ(writer, node, record);
    return why ? why : why_sharers_lack_rows(writer, node, &record->state, rebuilds);
}

static cut_bytes table_in(const char *uri) {
    const char *option = strstr(uri, "?table=");
    if (!option) option = strstr(uri, "&table=");
    return option ? (cut_bytes){option + 1, strcspn(option + 1, "&")} : (cut_bytes){0};
}

static bool have_same_sources(const cut_node *node, const cut_node *other) {
    if (!other || node->source.addresses.count != other->source.addresses.count) return false;
    for (size_t i = 0; i < node->source.addresses.count; i++) {
        const char *uri = node->source.addresses.items[i].uri;
        const char *other_uri = other->source.addresses.items[i].uri;
        size_t size = strcspn(uri, "?"); /* Its other options say only how to read it. */
        if (size != strcspn(other_uri, "?") || strncmp(uri, other_uri, size) != 0) return false;
        if (!cut_bytes_equal(table_in(uri), table_in(other_uri))) return false;
    }
    return true;
}

/* A shard has no records of a repartitioned node whose filter dropped them all. */
static bool has_read(const cut_node_state *state) {
    CUT_EACH(stream, state->streams) {
        if (stream->next > 0) return true;
    }
    return state->records > 0;
}

static cut_status match_node(cut_writer *writer, const cut_node *node, const bool *rebuilds,
                             cut_error *err) {
    cut_node_record *record = cut_catalog_find(&writer->catalog, node->name);
    const char *why = record ? why_read_again(writer, node, record, rebuilds) : NULL;
    bool is_asked = rebuilds && rebuilds[node->index];
    if (why && cut_slice_is_partition(writer->catalog.slice) && has_read(&record->state))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s:%d: the node %s has to be read from its source again, since %s; give "
                        "the group a new name, or undo the change",
                        writer->plan->path, node->line, node->name, why);
    if (why && !is_asked && record->state.records > 0) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s:%d: the node %s has to be read from its source again, since %s; add "
                        "--rebuild %s to do that, or undo the change",
                        writer->plan->path, node->line, node->name, why, node->name);
    }
    cut_open_node *opened = &writer->nodes[node->index];
    /* Even an empty record has to suit the old graph, for as long as readers see that. */
    opened->is_converted = record && !is_asked && !why && changed_facet(node, record);
    if (opened->is_converted || (record && rebuilds && (is_asked || why))) {
        opened->replaced = record;
        opened->has_same_sources =
            !opened->is_converted && have_same_sources(node, earlier_node(writer, node));
    }
    opened->record =
        record && !opened->replaced ? record : cut_catalog_add(&writer->catalog, node->name);
    opened->record->is_rebuild = opened->replaced != NULL;
    cut_catalog_put_definition(opened->record, node, writer->pending);
    return CUT_OK;
}

/* Its base has been matched. It is built beside its old rows, if any, unless those will do. */
static cut_status match_sharer(cut_writer *writer, const cut_node *node, const bool *rebuilds,
                               cut_error *err) {
    cut_node_record *record = cut_catalog_find(&writer->catalog, node->name);
    bool is_asked = rebuilds && rebuilds[node->index];
    if (record && !is_asked && (record->state.streams.count > 0 || record->state.recorded > 0))
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s:%d: the node %s has stored rows from a source of its own; add --rebuild "
            "%s to put those of %s in their place, or undo the change",
            writer->plan->path, node->line, node->name, node->name, node->shares.name);
    bool is_stale = is_asked || cut_writer_reads_again(writer, node->shares.base) ||
                    !is_sharer_current(writer, node);
    cut_open_node *opened = &writer->nodes[node->index];
    opened->record = record ? record : cut_catalog_add(&writer->catalog, node->name);
    opened->is_converted = !is_stale && changed_facet(node, opened->record);
    if ((is_stale || opened->is_converted) && writer->stored_plan) {
        opened->replaced = opened->record;
        opened->record = cut_catalog_add(&writer->catalog, node->name);
        opened->record->is_rebuild = true;
    }
    cut_catalog_put_definition(opened->record, node, writer->pending);
    return CUT_OK;
}

/* Its rows are all its base's, so one that comes back is built again. */
static void clear_former_sharers(cut_writer *writer) {
    if (!writer->stored_plan) return;
    CUT_EACH(node, writer->stored_plan->nodes) {
        if ((*node)->shares.name && !cut_plan_find(writer->plan, (*node)->name))
            cut_writer_clear_record(writer, cut_catalog_find(&writer->catalog, (*node)->name));
    }
}

static void take_on_graph(cut_writer *writer) {
    clear_former_sharers(writer);
    writer->was_finished = writer->catalog.is_finished;
    writer->catalog.is_finished = false;
    if (writer->stored_plan && strcmp(writer->stored_plan->text, writer->plan->text) != 0)
        cut_writer_raise_epoch(writer);
    cut_catalog_put_graph(writer->plan, writer->pending);
    cut_writer_note_holdings(writer, writer->plan);
}

static bool has_rebuilds(const cut_writer *writer) {
    CUT_EACH(node, writer->plan->nodes) {
        if (cut_writer_is_rebuilding(writer, *node)) return true;
    }
    return false;
}

/* With the store's own graph, a writer reads no source, and leaves nothing half done. It also
 * leaves a node of format 1 with no definition, so that the next ingest still knows it for one. */
static void keep_graph(cut_writer *writer) {
    CUT_EACH(node, writer->plan->nodes) {
        cut_node_record *record = cut_catalog_find(&writer->catalog, (*node)->name);
        writer->nodes[(*node)->index].record =
            record ? record : cut_catalog_add(&writer->catalog, (*node)->name);
    }
}

/* A node that is renamed is read from its source again, which lacks those rows. */
static cut_status check_recorded_stay(const cut_writer *writer, cut_error *err) {
    CUT_EACH(node, writer->stored_plan->nodes) {
        const char *name = (*node)->name;
        int64_t recorded = cut_catalog_find(&writer->catalog, name)->state.recorded;
        if (recorded == 0 || cut_plan_find(writer->plan, name)) continue;
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "%s has no node %s, and the store has the only copy of the rows that were "
            "recorded in it; keep the node under that name, or add --rebuild %s to go on "
            "without them",
            writer->plan->path, name, name);
    }
    return CUT_OK;
}

cut_status cut_writer_match_nodes(cut_writer *writer, const cut_writer_request *request,
                                  cut_error *err) {
    const bool *rebuilds = request->rebuilds;
    CUT_EACH(record, writer->catalog.nodes) {
        if ((*record)->is_rebuild) cut_writer_clear_record(writer, *record); /* It never ended. */
    }
    writer->nodes = CUT_ZEROED(&writer->arena, cut_open_node, writer->plan->nodes.count);
    if (writer->plan == writer->stored_plan) {
        keep_graph(writer);
        return CUT_OK;
    }
    if (writer->stored_plan) {
        define_older_records(writer);
        cut_writer_note_holdings(writer, writer->stored_plan);
    }
    cut_status status =
        writer->stored_plan && !request->drops_recorded ? check_recorded_stay(writer, err) : CUT_OK;
    CUT_EACH(node, writer->plan->nodes) {
        if (status == CUT_OK && !(*node)->shares.name)
            status = match_node(writer, *node, rebuilds, err);
    }
    CUT_EACH(node, writer->plan->nodes) {
        if (status == CUT_OK && (*node)->shares.name)
            status = match_sharer(writer, *node, rebuilds, err);
    }
    if (status == CUT_OK && !has_rebuilds(writer)) take_on_graph(writer);
    return status;
}

bool cut_writer_is_rebuilding(const cut_writer *writer, const cut_node *node) {
    return writer->nodes[node->index].replaced != NULL;
}

bool cut_writer_is_converting(const cut_writer *writer, const cut_node *node) {
    return cut_writer_is_rebuilding(writer, node) && writer->nodes[node->index].is_converted;
}

bool cut_writer_has_format_1_rows(const cut_writer *writer, const cut_node *node) {
    return writer->nodes[node->index].is_of_format_1;
}

const cut_plan *cut_writer_stored_plan(const cut_writer *writer) { return writer->stored_plan; }

const cut_node_state *cut_writer_replaced_state(const cut_writer *writer, const cut_node *node) {
    const cut_open_node *opened = &writer->nodes[node->index];
    return opened->replaced && opened->has_same_sources ? &opened->replaced->state : NULL;
}

int64_t cut_writer_replaced_recorded(const cut_writer *writer, const cut_node *node) {
    const cut_node_record *replaced = writer->nodes[node->index].replaced;
    return replaced ? replaced->state.recorded : 0;
}

void cut_writer_keep_dropped(cut_writer *writer, const cut_node *node) {
    const cut_upkeep *before = &writer->nodes[node->index].replaced->state.upkeep;
    CUT_EACH(each, writer->plan->nodes) {
        cut_node_record *record = writer->nodes[(*each)->index].record;
        if (cut_node_base(*each) != node) continue;
        record->state.upkeep.dropped_us = before->dropped_us;
        record->state.upkeep.has_lost_keys = before->has_lost_keys;
        cut_catalog_put_upkeep(record, writer->pending);
    }
}

cut_status cut_writer_end_rebuild(cut_writer *writer, cut_error *err) {
    if (!has_rebuilds(writer)) return CUT_OK;
    cut_status status = cut_writer_flush_all(writer, err);
    if (status != CUT_OK) return status;
    for (size_t i = 0; i < writer->plan->nodes.count; i++) {
        cut_open_node *opened = &writer->nodes[i];
        if (opened->replaced) cut_writer_clear_record(writer, opened->replaced);
        opened->replaced = NULL;
        opened->record->is_rebuild = false;
    }
    take_on_graph(writer);
    cut_writer_raise_epoch(writer);
    status = cut_writer_save_tail(writer, err);
    return status == CUT_OK ? cut_writer_drop_retired(writer, err) : status;
}
