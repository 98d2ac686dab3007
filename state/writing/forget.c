/* Erases the rows that entities own, leaving those that they share; or the quarantined records. */
#include "base/timestamp.h"
#include "graph/ownership.h"
#include "state/writing/parts.h"

/* What to take out of one node. Each is a list of keys, or NULL for none. */
typedef struct {
    const cut_node *node;
    const cut_slice *keys;  /* Of its edge. */
    cut_slice *own_rows;    /* The primary keys that only those have had. */
    cut_slice *shared_rows; /* Those that others have had too. */
    int64_t row_count;
} erasure;

static bool is_listed(const cut_slice *list, const cut_column *column, size_t row) {
    return list && !cut_is_null(column, row) &&
           cut_slice_holds(list, column->type, column->cells[row]);
}

typedef struct {
    erasure *work;
    bool seeks_shared;
    cut_builder found;
    cut_arena arena;
} search;

static cut_status find_rows(void *context, const cut_batch *given, const uint8_t *is_first,
                            cut_error *err) {
    (void)is_first, (void)err;
    search *at = context;
    const cut_node *node = at->work->node;
    const cut_key *primary =
        node->primary_key.id == CUT_NO_COLUMN ? &node->key : &node->primary_key;
    cut_arena_reset(&at->arena);
    cut_batch rows = *given;
    cut_key_add_column(primary, &rows, &at->arena);
    const cut_column *keys = cut_batch_column(&rows, node->key.id);
    cut_column *ids = cut_batch_column(&rows, primary->id);
    uint32_t *found = CUT_ARRAY(&at->arena, uint32_t, rows.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows.rows; row++) {
        bool is_theirs = is_listed(at->work->keys, keys, row);
        at->work->row_count += is_theirs && !at->seeks_shared;
        bool is_found = at->seeks_shared ? !is_theirs && !cut_is_null(keys, row) &&
                                               is_listed(at->work->own_rows, ids, row)
                                         : is_theirs && !cut_is_null(ids, row);
        if (is_found) found[count++] = row;
    }
    cut_batch listed = cut_batch_gather(&(cut_batch){rows.rows, 1, ids}, found, count, &at->arena);
    cut_builder_append(&at->found, &listed);
    return CUT_OK;
}

static cut_status search_table(const cut_store *view, erasure *work, bool seeks_shared,
                               cut_slice **out, cut_error *err) {
    cut_arena arena = {0};
    search at = {.work = work, .seeks_shared = seeks_shared};
    cut_table table = cut_table_as_stored(
        cut_store_table(view, cut_store_plan(view), work->node, CUT_TABLE_ROWS, &arena));
    cut_scan scan = {cut_store_limits(view), work->node->stored, &at, find_rows};
    bool can_fetch = !seeks_shared && table.layout.key == work->node->key.id;
    cut_status status = cut_table_scan(&table, can_fetch ? work->keys : NULL, &scan, err);
    const cut_batch *found = &at.found.batch;
    if (status == CUT_OK && found->rows > 0)
        status =
            cut_slice_of_keys(found->columns->type, found->columns->cells, found->rows, out, err);
    cut_builder_free(&at.found);
    cut_arena_free(&at.arena);
    cut_arena_free(&arena);
    return status;
}

static cut_status find_erasure(const cut_store *view, erasure *work, cut_error *err) {
    const cut_node *node = work->node;
    cut_status status = search_table(view, work, false, &work->own_rows, err);
    bool may_share = node->primary_key.id != CUT_NO_COLUMN && node->primary_key.id != node->key.id;
    if (status == CUT_OK && work->own_rows && may_share)
        status = search_table(view, work, true, &work->shared_rows, err);
    if (!work->own_rows || !work->shared_rows) return status;
    cut_slice *own = work->own_rows;
    size_t count = 0;
    for (size_t i = 0; i < own->key_count; i++) {
        if (cut_slice_holds(work->shared_rows, own->key_type, own->keys[i])) continue;
        own->keys[count] = own->keys[i];
        own->places[count++] = own->places[i];
    }
    own->key_count = count;
    return status;
}

/* The version stays as a deletion with no values, lest an older one come back to another entity. */
static void blank_versions(const cut_node *node, cut_batch *rows, const uint8_t *marks,
                           cut_arena *arena) {
    CUT_EACH(id, node->stored) {
        if (*id == node->primary_key.id || cut_ids_hold(&node->primary_key.parts, *id) ||
            *id == node->version_key || *id == CUT_COLUMN_STREAM || *id == CUT_COLUMN_POSITION)
            continue;
        bool is_flag = *id == CUT_COLUMN_GONE || *id == CUT_COLUMN_CHANGE;
        const cut_column *old = cut_batch_column(rows, *id);
        cut_column column = cut_column_of_nulls(arena, *id, old->type, rows->rows);
        for (size_t row = 0; row < rows->rows; row++) {
            column.cells[row] = marks[row] ? (cut_cell){.integer = is_flag} : old->cells[row];
            column.nulls[row] = marks[row] ? !is_flag : cut_is_null(old, row);
        }
        cut_batch_put(rows, column, arena);
    }
}

static void sift_out(void *context, cut_batch *rows, const uint8_t *is_first, uint8_t *keeps,
                     cut_arena *arena) {
    (void)is_first;
    const erasure *work = context;
    const cut_node *node = work->node;
    const cut_column *keys = cut_batch_column(rows, node->key.id);
    bool has_versions =
        cut_node_has_table(node, CUT_TABLE_INDEX) && cut_batch_find(rows, CUT_COLUMN_GONE);
    const cut_column *ids = has_versions ? cut_batch_column(rows, node->primary_key.id) : NULL;
    uint8_t *blanks = cut_arena_zeroed(arena, rows->rows);
    for (size_t row = 0; row < rows->rows; row++) {
        bool is_theirs = is_listed(work->keys, keys, row);
        keeps[row] = ids ? !is_listed(work->own_rows, ids, row) : !is_theirs;
        blanks[row] = keeps[row] && is_theirs;
    }
    if (memchr(blanks, 1, rows->rows)) blank_versions(node, rows, blanks, arena);
}

static cut_status plan_erasures(cut_writer *writer, const cut_slice *entities, erasure *works,
                                cut_error *err) {
    cut_store *view = cut_writer_view(writer);
    cut_status status = CUT_OK;
    CUT_EACH(each, writer->plan->nodes) {
        const cut_node *node = *each;
        erasure *work = &works[node->index];
        *work = (erasure){.node = node, .keys = node->above ? NULL : entities};
        if (node->above && cut_node_is_owned(node)) {
            const erasure *above = &works[node->above->index];
            work->keys = node->above_key.id == node->above->key.id ? above->keys : above->own_rows;
        }
        if (status == CUT_OK && work->keys) status = find_erasure(view, work, err);
        for (int kind = 0; work->row_count > 0 && kind <= CUT_TABLE_INDEX; kind++) {
            if (!cut_node_has_table(node, kind)) continue;
            cut_writer_add_rewrite(writer, &writer->merge, cut_writer_table(writer, node, kind))
                ->input.sieve = (cut_sieve){work, sift_out};
        }
    }
    cut_store_free(view);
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

/* A bad record cannot be read, so only its message's key can say whose it is. */
static cut_status erase_rejects(cut_writer *writer, cut_erasure *what, cut_buffer *report,
                                cut_error *err) {
    reject_search at = {.writer = writer, .entities = what->entities};
    int64_t left = 0;
    cut_status status = CUT_OK;
    CUT_EACH(node, writer->plan->nodes) {
        at.node = *node;
        if (status == CUT_OK && cut_node_is_keyed_by_entity(*node))
            status = cut_writer_rejects(writer, *node, erase_if_keyed, &at, err);
        left += cut_writer_node_state(writer, *node)->rejects;
    }
    what->has_erased |= at.count > 0;
    if (at.count + left > 0)
        cut_buffer_printf(report, "quarantine: erased %ld, and kept %ld whose owner is not known\n",
                          (long)at.count, (long)left);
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
    for (size_t i = 0; i < entities->key_count; i++) {
        cut_cell key = entities->keys[i];
        text.size = 0;
        entities->key_type == CUT_STRING
            ? cut_buffer_add(&text, key.string->bytes, key.string->size)
            : cut_buffer_printf(&text, "%ld", (long)key.integer);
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

static void describe(const erasure *work, cut_buffer *report) {
    if (!cut_node_has_source(work->node)) return;
    cut_buffer_printf(report, "%s: ", work->node->name);
    if (cut_node_is_owned(work->node)) {
        cut_buffer_printf(report, "erased %ld row%s\n", (long)work->row_count,
                          work->row_count == 1 ? "" : "s");
    } else {
        cut_buffer_add_text(report,
                            "kept, since no primary_key of the entity's rows leads to it\n");
    }
}

static cut_status flush_all(cut_writer *writer, cut_error *err) {
    return (writer->is_live ? cut_writer_flush_memtables : cut_writer_flush_all)(writer, err);
}

static cut_status erase_entities(cut_writer *writer, cut_erasure *what, cut_buffer *report,
                                 cut_error *err) {
    size_t count = writer->plan->nodes.count;
    erasure *works = cut_alloc(count, sizeof *works);
    /* A merge under way would be rewritten anyway. */
    writer->merge.must_stop = true;
    CUT_EACH(part, writer->merge.parts)
        CUT_PUSH(writer->retired, cut_generation_hold(part->generation));
    cut_job_clear(&writer->merge);
    cut_status status = flush_all(writer, err);
    if (status == CUT_OK) status = plan_erasures(writer, what->entities, works, err);
    if (status == CUT_OK) status = rewrite_tables(writer, err);
    cut_job_clear(&writer->merge);
    for (size_t i = 0; i < count; i++) {
        if (status == CUT_OK) describe(&works[i], report);
        what->has_erased |= works[i].row_count > 0;
        cut_slice_free(works[i].own_rows);
        cut_slice_free(works[i].shared_rows);
    }
    free(works);
    if (status == CUT_OK) status = erase_rejects(writer, what, report, err);
    if (status != CUT_OK) return status;
    clear_former_nodes(writer, what, report);
    leave_word_for_sink(writer, what->entities);
    return CUT_OK;
}

/* Those of nodes that are no longer in the graph go too. */
static cut_status erase_all_rejects(cut_writer *writer, cut_buffer *report, cut_error *err) {
    /* A flush that is under way commits the counts that it was started with. */
    cut_status status = flush_all(writer, err);
    if (status != CUT_OK) return status;
    int64_t count = 0;
    CUT_EACH(record, writer->catalog.nodes) {
        count += (*record)->state.rejects;
        cut_catalog_clear_rejects(*record, writer->pending);
    }
    cut_buffer_printf(report, "erased %ld quarantined record%s\n", (long)count,
                      count == 1 ? "" : "s");
    return CUT_OK;
}

cut_status cut_writer_erase(cut_writer *writer, cut_erasure *what, cut_buffer *report,
                            cut_error *err) {
    cut_status status = what->kind == CUT_ERASE_REJECTS ? erase_all_rejects(writer, report, err)
                                                        : erase_entities(writer, what, report, err);
    if (status == CUT_OK) status = cut_writer_save_tail(writer, err);
    if (status == CUT_OK) status = cut_writer_drop_retired(writer, err);
    return status == CUT_OK ? cut_database_purge(writer->database, err) : status;
}
