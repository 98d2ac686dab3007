/* An event is one row, however often its primary key comes. Nearly all come once, so each record is
 * added as if it were the first. Before readers see it, its key is looked up. Where there are
 * several rows, all are retracted, from every index, and one takes their place. That has the values
 * of the last record and the place in the source of the first, so it stays where it was among ties.
 * A source's record counts as later than any that was recorded over HTTP. */
#include "graph/change.h"
#include "state/tables/key_bag.h"
#include "state/tables/retractions.h"
#include "state/writing/parts.h"

/* Looking a key up costs about as much as scanning this many. */
enum { ROWS_PER_LOOKUP = 16 };

void cut_writer_note_events(cut_writer *writer, const cut_batch *rows) {
    const cut_node *parent = cut_plan_parent(writer->plan);
    cut_node_state *state = cut_writer_node_state(writer, parent);
    cut_unsettled_events *unsettled = &writer->unsettled;
    state->is_unsettled = true;
    if (unsettled->are_all) return;
    cut_arena_reset(&writer->scratch);
    cut_column *keys = cut_batch_column(rows, parent->key.id);
    uint32_t *listed = CUT_ARRAY(&writer->scratch, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (cut_key_filter_add(&unsettled->stored, keys->type, keys->cells[row]))
            listed[count++] = row;
    }
    cut_batch old =
        cut_batch_gather(&(cut_batch){rows->rows, 1, keys}, listed, count, &writer->scratch);
    cut_builder_append(&unsettled->keys, &old);
    unsettled->are_all =
        !writer->is_live && (unsettled->keys.batch.rows > (size_t)state->rows / ROWS_PER_LOOKUP ||
                             cut_builder_bytes(&unsettled->keys) > writer->limits.sort_bytes / 4);
}

/* Where a record stands in some order. */
typedef struct {
    int64_t group, stream_rank, position, stream;
} standing;

static bool is_before(standing a, standing b) {
    if (a.group != b.group) return a.group < b.group;
    return a.stream_rank != b.stream_rank ? a.stream_rank < b.stream_rank : a.position < b.position;
}

typedef struct {
    cut_writer *writer;
    const cut_node *node;
    cut_table table;
    cut_key_bag repeated;

    /* Of the event at hand. */
    cut_builder last; /* The row of its last record; none between events. */
    standing first_place, last_place;
    int64_t revision;

    cut_builder settled;
    cut_builder revisions; /* For the journal, if there is one. */
    cut_arena arena;
} settling;

static int64_t value_at(const cut_batch *rows, cut_column_id id, size_t row) {
    return cut_batch_column(rows, id)->cells[row].integer;
}

static standing place_at(const settling *at, const cut_batch *rows, size_t row,
                         cut_column_id stream_id, cut_column_id position_id) {
    int64_t stream = value_at(rows, stream_id, row);
    return (standing){0, cut_rank(&at->table.layout.stream_ranks, stream),
                      value_at(rows, position_id, row), stream};
}

/* A group's workers meet the two in any order, so a row is recorded there only if it is first. */
static bool was_first(const settling *at, int64_t recorded_position) {
    return recorded_position < at->writer->unsettled.recorded ||
           cut_slice_is_partition(at->writer->catalog.slice);
}

/* A recorded row gives an event its place only if it was there before any other. */
static standing first_place_at(const settling *at, const cut_batch *rows, size_t row) {
    standing place = place_at(at, rows, row, CUT_COLUMN_STREAM, CUT_COLUMN_POSITION);
    if (place.stream == CUT_RECORDED_STREAM) place.group = was_first(at, place.position) ? -1 : 1;
    return place;
}

static standing last_place_at(const settling *at, const cut_batch *rows, size_t row) {
    standing place =
        value_at(rows, CUT_COLUMN_CHANGE, row) > 0
            ? place_at(at, rows, row, at->node->latest_stream, at->node->latest_position)
            : place_at(at, rows, row, CUT_COLUMN_STREAM, CUT_COLUMN_POSITION);
    place.group = place.stream != CUT_RECORDED_STREAM;
    return place;
}

static void set_value(cut_builder *row, cut_column_id id, int64_t value) {
    cut_batch_column(&row->batch, id)->cells[0].integer = value;
}

static void end_event(settling *at) {
    if (at->last.batch.rows == 0) return;
    set_value(&at->last, CUT_COLUMN_STREAM, at->first_place.stream);
    set_value(&at->last, CUT_COLUMN_POSITION, at->first_place.position);
    set_value(&at->last, at->node->latest_stream, at->last_place.stream);
    set_value(&at->last, at->node->latest_position, at->last_place.position);
    set_value(&at->last, CUT_COLUMN_CHANGE, at->revision + CUT_CHANGE_NEXT_REVISION);
    cut_builder_append(&at->settled, &at->last.batch);
    if (at->writer->plan->log.folder) {
        cut_batch retraction = cut_retractions_of(&at->last.batch, &at->arena);
        cut_builder_append(&at->revisions, &retraction);
    }
    cut_builder_clear(&at->last);
}

static void consider_row(settling *at, const cut_batch *rows, size_t row) {
    bool is_first = at->last.batch.rows == 0;
    standing first = first_place_at(at, rows, row);
    standing last = last_place_at(at, rows, row);
    at->revision = CUT_MAX(is_first ? 0 : at->revision, value_at(rows, CUT_COLUMN_CHANGE, row));
    if (is_first || is_before(first, at->first_place)) at->first_place = first;
    cut_batch one = cut_batch_slice(rows, row, 1, &at->arena);
    if (at->writer->plan->log.folder) cut_builder_append(&at->revisions, &one);
    if (!is_first && is_before(last, at->last_place)) return;
    at->last_place = last;
    cut_builder_clear(&at->last);
    cut_builder_append(&at->last, &one);
}

static cut_status add_settled(settling *at, cut_error *err) {
    cut_batch rows = cut_builder_view(&at->settled, &at->arena);
    cut_status status = cut_writer_add_shared(at->writer, at->node, &rows, false, err);
    cut_builder_clear(&at->settled);
    return status;
}

static cut_status replace_rows(void *context, const cut_batch *rows, const uint8_t *is_first,
                               cut_error *err) {
    settling *at = context;
    cut_arena_reset(&at->arena);
    for (size_t row = 0; row < rows->rows; row++) {
        if (is_first[row]) end_event(at);
        if (!(value_at(rows, CUT_COLUMN_CHANGE, row) & CUT_CHANGE_RETRACTS))
            consider_row(at, rows, row);
    }
    cut_batch live = cut_without_retractions(rows, &at->arena);
    cut_batch retractions = cut_retractions_of(&live, &at->arena);
    cut_status status = cut_writer_add_shared(at->writer, at->node, &retractions, true, err);
    return status == CUT_OK ? add_settled(at, err) : status;
}

/* A commit falls between two events, so one that is cut short leaves each as it was or settled. */
static cut_status settle_keys(void *context, const cut_slice *keys, cut_error *err) {
    settling *at = context;
    cut_writer *writer = at->writer;
    cut_scan scan = {&writer->limits, at->node->stored, at, replace_rows};
    int64_t retractions = cut_writer_node_state(writer, at->node)->retractions;
    cut_status status = cut_table_scan(&at->table, keys, &scan, err);
    end_event(at);
    if (status == CUT_OK) status = add_settled(at, err);
    cut_batch revisions = cut_builder_view(&at->revisions, &at->arena);
    cut_writer_journal_revisions(writer, retractions, &revisions);
    cut_builder_clear(&at->revisions);
    return status == CUT_OK && !writer->is_live && cut_writer_wants_commit(writer)
               ? cut_writer_commit(writer, &(bool){false}, err)
               : status;
}

static cut_status note_repeated(void *context, const cut_batch *rows, const uint8_t *is_first,
                                cut_error *err) {
    settling *at = context;
    if (!memchr(is_first, 0, rows->rows)) return CUT_OK;
    cut_arena_reset(&at->arena);
    uint32_t *listed = CUT_ARRAY(&at->arena, uint32_t, rows->rows);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (!is_first[row]) listed[count++] = row;
    }
    return cut_key_bag_add(&at->repeated, cut_batch_column(rows, at->node->key.id), listed, count,
                           err);
}

static cut_status find_repeated(settling *at, cut_error *err) {
    const cut_unsettled_events *unsettled = &at->writer->unsettled;
    const cut_batch *listed = &unsettled->keys.batch;
    cut_slice *keys = NULL;
    cut_status status = unsettled->are_all
                            ? CUT_OK
                            : cut_slice_of_keys(listed->columns->type, listed->columns->cells,
                                                listed->rows, &keys, err);
    cut_scan scan = {&at->writer->limits, {&at->table.layout.key, 1, 1}, at, note_repeated};
    if (status == CUT_OK) status = cut_table_scan(&at->table, keys, &scan, err);
    cut_slice_free(keys);
    return status;
}

static cut_status settle(cut_writer *writer, const cut_node *parent, cut_error *err) {
    cut_store *view = cut_writer_view(writer);
    cut_arena layout = {0};
    settling at = {.writer = writer,
                   .node = parent,
                   .table = cut_store_table(view, writer->plan, parent, CUT_TABLE_ROWS, &layout)};
    at.repeated = cut_key_bag_empty(at.table.layout.key_type, writer->spill, &writer->limits);
    cut_status status = find_repeated(&at, err);
    if (status == CUT_OK)
        status =
            cut_key_bag_drain(&at.repeated, writer->limits.sort_bytes / 16, settle_keys, &at, err);
    cut_key_bag_clear(&at.repeated);
    cut_builder_free(&at.last);
    cut_builder_free(&at.settled);
    cut_builder_free(&at.revisions);
    cut_arena_free(&at.arena);
    cut_arena_free(&layout);
    cut_store_free(view);
    return status;
}

cut_status cut_writer_settle_events(cut_writer *writer, cut_error *err) {
    const cut_node *parent = cut_plan_parent(writer->plan);
    cut_node_state *state = cut_writer_node_state(writer, parent);
    cut_unsettled_events *unsettled = &writer->unsettled;
    if (!state->is_unsettled) return CUT_OK;
    if (!writer->is_live) unsettled->recorded = state->recorded;
    cut_status status = writer->is_live ? CUT_OK : cut_writer_flush_all(writer, err);
    if (status == CUT_OK && (unsettled->are_all || unsettled->keys.batch.rows > 0))
        status = settle(writer, parent, err);
    if (status != CUT_OK) return status;
    cut_builder_clear(&unsettled->keys);
    unsettled->are_all = state->is_unsettled = false;
    unsettled->recorded = state->recorded;
    return CUT_OK;
}

static cut_status add_to_filter(void *filter, const cut_batch *rows, const uint8_t *is_first,
                                cut_error *err) {
    (void)is_first, (void)err;
    for (size_t row = 0; row < rows->rows; row++)
        cut_key_filter_add(filter, rows->columns->type, rows->columns->cells[row]);
    return CUT_OK;
}

/* With under four bits for each key, a filter would spare too few lookups to be worth filling. */
cut_status cut_writer_filter_events(cut_writer *writer, cut_error *err) {
    const cut_node *parent = cut_plan_parent(writer->plan);
    const cut_node_state *state = cut_writer_node_state(writer, parent);
    size_t bytes = writer->limits.flush_bytes / 2;
    writer->unsettled.recorded = state->recorded;
    if (!parent->holds_events || (size_t)cut_count_rows(state) / 2 > bytes) return CUT_OK;
    writer->unsettled.stored = cut_key_filter_new(bytes);
    cut_column_id key = parent->key.id;
    cut_scan scan = {&writer->limits, {&key, 1, 1}, &writer->unsettled.stored, add_to_filter};
    return cut_writer_scan(writer, parent, CUT_TABLE_ROWS, &scan, err);
}
