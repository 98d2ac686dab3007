/* Erases the rows that entities own, leaving those that they share; or the quarantined records. */
#include "base/timestamp.h"
#include "graph/ownership.h"
#include "state/writing/erased_rows.h"
#include "state/writing/parts.h"

/* A row that was corrected stays on disk until it meets its retraction in a merge. */
static bool must_rewrite(cut_writer *writer, const cut_erased_rows *work) {
    return work->base->has_any ||
           (work->base->values && cut_writer_node_state(writer, work->node)->retractions > 0);
}

static cut_status plan_rewrites(cut_writer *writer, const cut_erasure *what, cut_erased_rows **out,
                                cut_error *err) {
    cut_store *view = cut_writer_view(writer);
    cut_status status = cut_erased_rows_find(view, what, out, err);
    cut_store_free(view);
    CUT_EACH(node, writer->plan->nodes) {
        cut_erased_rows *work = &(*out)[(*node)->index];
        for (int kind = 0; must_rewrite(writer, work) && kind <= CUT_TABLE_INDEX; kind++) {
            if (!cut_node_has_table(*node, kind)) continue;
            cut_writer_add_rewrite(writer, &writer->merge, cut_writer_table(writer, *node, kind))
                ->input.sieve = (cut_sieve){work, cut_erased_rows_sift};
        }
    }
    return status;
}

typedef struct {
    cut_writer *writer;
    const cut_node *node;
    const cut_slice *entities;
    int64_t count;
    cut_arena arena;
} reject_search;

static cut_status erase_if_keyed(void *context, const cut_reject *reject, cut_error *err) {
    (void)err;
    reject_search *at = context;
    cut_arena_reset(&at->arena);
    cut_cell key;
    cut_error ignored;
    if (reject->key &&
        cut_plan_parse_key(at->writer->plan, (cut_bytes){reject->key, reject->key_size}, &at->arena,
                           &key, &ignored) == CUT_OK &&
        cut_slice_holds(at->entities, at->entities->key_type, key)) {
        cut_writer_release_reject(at->writer, at->node, reject);
        at->count++;
    }
    return CUT_OK;
}

/* Unless a column is named, only its message's key says whose a bad record is. */
static cut_status erase_rejects(cut_writer *writer, cut_erasure *what, cut_error *err) {
    reject_search at = {writer, .entities = what->entities, .count = (int64_t)what->rejects.count};
    CUT_EACH(reject, what->rejects) cut_writer_release_reject(writer, what->node, reject);
    int64_t left = -what->other_rejects;
    cut_status status = CUT_OK;
    CUT_EACH(node, writer->plan->nodes) {
        at.node = *node;
        if (status == CUT_OK && !what->node && !cut_plan_has_events(writer->plan) &&
            cut_node_is_keyed_by_entity(*node))
            status = cut_writer_rejects(writer, *node, erase_if_keyed, &at, err);
        left += cut_writer_node_state(writer, *node)->rejects;
    }
    what->has_erased |= at.count > 0;
    what->erased_rejects = at.count;
    what->kept_rejects = left;
    cut_arena_free(&at.arena);
    return status;
}

/* Without its place in a graph, nothing says whose a node's rows are. */
static void clear_former_nodes(cut_writer *writer, cut_erasure *what, cut_buffer *report) {
    CUT_EACH(record, writer->catalog.nodes) {
        if (!*(*record)->name || cut_plan_find(writer->plan, (*record)->name)) continue;
        cut_buffer_printf(report, "%s: erased whole, since it is no longer in the graph\n",
                          (*record)->name);
        cut_writer_clear_record(writer, *record);
        what->has_erased = true;
    }
}

static void leave_word_for_sink(cut_writer *writer, const cut_slice *entities) {
    uint64_t number = (uint64_t)cut_clock_now(writer->clock) << 12;
    cut_buffer text = {0};
    const cut_slice *held = writer->catalog.slice;
    for (size_t i = 0; entities && i < entities->key_count; i++) {
        /* In a group, only the key's own shard sends its tombstone. */
        if (cut_slice_is_partition(held) &&
            !cut_slice_holds(held, entities->key_type, entities->keys[i]))
            continue;
        char room[CUT_VALUE_TEXT_BYTES];
        cut_bytes key = cut_value_text(entities->key_type, entities->keys[i], room);
        text.size = 0;
        cut_buffer_add(&text, key.bytes, key.size);
        cut_sent_rows_change(writer, &(cut_sent_row){.key = {cut_buffer_text(&text), text.size}},
                             writer->pending);
        cut_buffer_add_byte(&text, '\0');
        if (writer->plan->sink.uri)
            cut_catalog_put_note(CUT_NOTE_FORGOTTEN, number + i, cut_bytes_of(&text),
                                 writer->pending);
    }
    cut_buffer_free(&text);
}

static cut_status rewrite_tables(cut_writer *writer, cut_error *err) {
    if (writer->merge.parts.count == 0) return CUT_OK;
    cut_job_start(&writer->merge, writer->limits.threads);
    cut_status status = cut_job_wait(&writer->merge, err);
    CUT_EACH(part, writer->merge.parts) {
        if (status == CUT_OK) cut_writer_replace_merged(writer, part, writer->pending);
    }
    return status;
}

static int64_t count_erased(const cut_writer *writer, const cut_erasure *what,
                            const cut_erased_rows *work) {
    bool is_reached = what->node || work->base->has_any || cut_node_is_owned(work->node) ||
                      cut_node_is_owned(work->base->node);
    return is_reached && cut_slice_stores_node(writer->catalog.slice, work->node) ? work->count
                                                                                  : CUT_ROWS_KEPT;
}

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

void cut_erasure_describe(const cut_plan *plan, const cut_erasure *done, cut_buffer *report) {
    long rejects = (long)done->erased_rejects;
    if (done->kind == CUT_ERASE_REJECTS) {
        cut_buffer_printf(report, "erased %ld quarantined record%s\n", rejects, plural(rejects));
        return;
    }
    CUT_EACH(node, plan->nodes) {
        if (!cut_node_has_rows(*node)) continue;
        long rows = (long)done->erased_rows[(*node)->index];
        cut_buffer_printf(report, "%s: ", (*node)->name);
        rows == CUT_ROWS_KEPT
            ? cut_buffer_add_text(report,
                                  "kept, since no primary_key of the entity's rows leads to it\n")
            : cut_buffer_printf(report, "erased %ld row%s\n", rows, plural(rows));
    }
    if (rejects + done->kept_rejects > 0)
        cut_buffer_printf(report, "quarantine: erased %ld, and kept %ld whose owner is not known\n",
                          rejects, (long)done->kept_rejects);
    if (done->kept_rejects > 0)
        cut_buffer_add_text(report, "to look inside those, use `forget --by NODE.COLUMN`; to erase "
                                    "them all, `rejects --clear`\n");
}

static cut_status flush_all(cut_writer *writer, cut_error *err) {
    if (writer->is_live) return cut_writer_flush_memtables(writer, err);
    cut_status status = cut_writer_settle_events(writer, err);
    return status == CUT_OK ? cut_writer_flush_all(writer, err) : status;
}

/* Whether entities that stay may have lost rows. */
static bool changes_others(const cut_erasure *what, const cut_erased_rows *work) {
    return work->has_any && (what->node || work->node->sharers.count > 0);
}

/* Another copy of a group's store may have had rows under these keys when this one had none. */
static void journal_erasure(cut_writer *writer, cut_erased_rows *work) {
    bool is_for_copies = cut_slice_is_partition(writer->catalog.slice) && work->values &&
                         work->column == cut_node_stored_key(work->node)->id;
    for (size_t i = 0; is_for_copies && i < work->values->key_count; i++)
        cut_place_ranges_add(&work->ranges,
                             cut_key_place(work->values->key_type, work->values->keys[i]));
    if (is_for_copies || must_rewrite(writer, work))
        cut_writer_journal_erasure(writer, work->node, &work->ranges);
}

static cut_status erase_entities(cut_writer *writer, cut_erasure *what, cut_buffer *report,
                                 cut_error *err) {
    size_t count = writer->plan->nodes.count;
    cut_writer_abandon_merge(writer); /* It would be rewritten anyway. */
    cut_status status = flush_all(writer, err);
    if (status != CUT_OK) return status;
    what->erased_rows = cut_alloc(count, sizeof(int64_t));
    cut_erased_rows *works = NULL;
    status = plan_rewrites(writer, what, &works, err);
    if (status == CUT_OK) status = rewrite_tables(writer, err);
    cut_job_clear(&writer->merge);
    for (size_t i = 0; status == CUT_OK && i < count; i++) {
        what->erased_rows[i] = count_erased(writer, what, &works[i]);
        if (works[i].base->has_any) status = cut_writer_drop_latest(writer, works[i].node, err);
        what->has_erased |= works[i].has_any;
        journal_erasure(writer, &works[i]);
        /* The sink sends an event only once. */
        if (changes_others(what, &works[i]) && !cut_plan_has_events(writer->plan))
            cut_writer_raise_epoch(writer);
    }
    if (status == CUT_OK) status = erase_rejects(writer, what, err);
    if (status == CUT_OK) {
        cut_erasure_describe(writer->plan, what, report);
        clear_former_nodes(writer, what, report);
        what->parent_keys =
            cut_slice_copy(what->reach ? what->reach[0] : cut_erased_parent_keys(works));
        leave_word_for_sink(writer, what->parent_keys);
    }
    cut_erased_rows_free(works, count);
    return status;
}

/* Those of nodes that are no longer in the graph go too. */
static cut_status erase_all_rejects(cut_writer *writer, cut_erasure *what, cut_buffer *report,
                                    cut_error *err) {
    /* A flush that is under way commits the counts that it was started with. */
    cut_status status = flush_all(writer, err);
    if (status != CUT_OK) return status;
    CUT_EACH(record, writer->catalog.nodes) {
        what->erased_rejects += (*record)->state.rejects;
        cut_catalog_clear_rejects(*record, writer->pending);
    }
    cut_erasure_describe(writer->plan, what, report);
    return CUT_OK;
}

cut_status cut_writer_erase(cut_writer *writer, cut_erasure *what, cut_buffer *report,
                            cut_error *err) {
    cut_status status = what->kind == CUT_ERASE_REJECTS
                            ? erase_all_rejects(writer, what, report, err)
                            : erase_entities(writer, what, report, err);
    if (status == CUT_OK) status = cut_writer_save_tail(writer, err);
    if (status == CUT_OK) status = cut_writer_drop_retired(writer, err);
    return status == CUT_OK ? cut_database_purge(writer->database, err) : status;
}
