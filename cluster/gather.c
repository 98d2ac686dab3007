#include "cluster/gather.h"

#include "base/builder.h"
#include "base/order.h"
#include "cluster/fan_out.h"
#include "cluster/packed_rows.h"
#include "cluster/shard_request.h"

/* A spine is asked for in stretches whose answers take about this much of the memory for spills. */
enum { STRETCH_SHARE = 4, FEWEST_STRETCH_ROWS = 256, MOST_STRETCH_ROWS = 1 << 20 };

typedef struct {
    const cut_snapshot_run *what;
    const cut_group_spec *group;
    const cut_limits *limits;
    /* The stores to ask: the shards, or the one that has all of an event graph. */
    uint32_t first_store, end_store;
    cut_slice **slices; /* For each store, its part of the request's slice; NULL for nothing. */
    cut_buffer *questions;
    cut_column_ids
        request_ids; /* Of a spine's columns after the passed ones, if it has requests. */
    cut_shared_observer shared;
    cut_builder stretch, answers; /* Of a spine. */
    cut_buffer encoded;
    cut_arena arena, scratch;
} gathering;

static cut_slice *slice_of(const gathering *at, uint32_t shard) {
    const cut_slice *asked = at->what->request->slice;
    if (!asked || shard == at->group->shards) return cut_slice_copy(asked);
    if (cut_slice_is_partition(asked) && asked->partition.index != shard) return NULL;
    cut_slice *slice = cut_slice_in_partition(asked, (cut_shard){shard, at->group->shards},
                                              at->group->partitioner);
    if (!cut_slice_is_list(slice) || slice->key_count > 0) return slice;
    cut_slice_free(slice);
    return NULL;
}

static void write_question(gathering *at, uint32_t shard, const cut_batch *spine) {
    const cut_snapshot_request *request = at->what->request;
    cut_buffer *question = &at->questions[shard];
    question->size = 0;
    if ((request->slice && !at->slices[shard]) || (spine && spine->rows == 0)) return;
    cut_wire_add_part_head(question, cut_store_plan(request->view->store),
                           (cut_part_head){CUT_PART_ROWS, shard, request->need});
    cut_wire_add_request(question, request,
                         &(cut_shard_request){at->what->last_cut_us, at->slices[shard], spine});
}

static cut_status ask(gathering *at, cut_batch shape, cut_rows_visitor visit, cut_error *err) {
    const cut_snapshot_request *request = at->what->request;
    return cut_fan_out(&(cut_fan){cut_shard_map_of(request->view), at->questions, shape, visit, at,
                                  &at->shared.observer, request->need, request->outcome,
                                  .pieces = {0}},
                       err);
}

static cut_status deliver(void *context, const cut_batch *rows, cut_error *err) {
    gathering *at = context;
    const cut_row_consumer *consumer = at->what->consumer;
    at->encoded.size = 0;
    at->shared.rows += (int64_t)rows->rows;
    cut_status status = consumer->encode(consumer->context, rows, &at->encoded, err);
    return status == CUT_OK && at->encoded.size > 0
               ? consumer->write(consumer->context, &at->encoded, err)
               : status;
}

static cut_status gather_cuts(gathering *at, cut_error *err) {
    const cut_headings *headings = at->what->headings;
    for (uint32_t shard = at->first_store; shard < at->end_store; shard++)
        write_question(at, shard, NULL);
    return ask(at, cut_shape_of(headings->items, headings->count, &at->arena), deliver, err);
}

/* The passed columns are not sent, and the rows' numbers take their place. */
static cut_batch columns_to_send(gathering *at, const cut_batch *stretch) {
    size_t width = 3 + at->request_ids.count;
    cut_batch sent = {stretch->rows, width, CUT_ARRAY(&at->scratch, cut_column, width)};
    memcpy(sent.columns, stretch->columns, 2 * sizeof(cut_column));
    sent.columns[2] = cut_column_new(&at->scratch, 2, CUT_INT, stretch->rows);
    for (size_t row = 0; row < stretch->rows; row++)
        sent.columns[2].cells[row].integer = (int64_t)row;
    for (size_t i = 0; i < at->request_ids.count; i++) {
        sent.columns[3 + i] = stretch->columns[2 + at->what->spine->passed_count + i];
        sent.columns[3 + i].id = at->request_ids.items[i];
    }
    return sent;
}

static void split_stretch(gathering *at, const cut_batch *stretch) {
    typedef CUT_LIST(uint32_t) row_list;
    const cut_shard_map *map = cut_shard_map_of(at->what->request->view);
    row_list *lists = CUT_ZEROED(&at->scratch, row_list, at->end_store);
    const cut_column *keys = &stretch->columns[0];
    cut_batch sent = columns_to_send(at, stretch);
    for (uint32_t row = 0; row < stretch->rows; row++) {
        uint32_t shard = cut_is_null(keys, row)
                             ? at->first_store
                             : cut_shard_map_store_of_key(map, keys->type, keys->cells[row]);
        CUT_ARENA_PUSH(&at->scratch, lists[shard], row);
    }
    for (uint32_t shard = at->first_store; shard < at->end_store; shard++) {
        cut_batch part =
            cut_batch_gather(&sent, lists[shard].items, lists[shard].count, &at->scratch);
        write_question(at, shard, &part);
    }
}

static cut_status keep_answer(void *context, const cut_batch *rows, cut_error *err) {
    (void)err;
    cut_builder_append(&((gathering *)context)->answers, rows);
    return CUT_OK;
}

/* Gives some of the answers, with the passed columns in the place of their rows' numbers. */
static cut_status deliver_answers(gathering *at, const cut_batch *stretch, const cut_batch *answers,
                                  const uint32_t *order, size_t count, cut_error *err) {
    cut_arena arena = {0};
    cut_batch computed = cut_batch_gather(answers, order, count, &arena);
    const cut_cell *numbers = computed.columns[--computed.width].cells;
    uint32_t *asked = CUT_ARRAY(&arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        asked[i] = (uint64_t)numbers[i].integer < stretch->rows ? (uint32_t)numbers[i].integer
                                                                : CUT_NO_ROW;
    cut_batch rows = {count, at->what->headings->count,
                      CUT_ARRAY(&arena, cut_column, at->what->headings->count)};
    for (size_t i = 0; i < rows.width; i++)
        rows.columns[i] = i < computed.width
                              ? computed.columns[i]
                              : cut_column_gather(&stretch->columns[2 + i - computed.width], asked,
                                                  count, &arena);
    cut_status status = deliver(at, &rows, err);
    cut_arena_free(&arena);
    return status;
}

static cut_status answer_stretch(gathering *at, cut_batch shape, cut_error *err) {
    cut_arena_reset(&at->scratch);
    cut_builder_clear(&at->answers);
    cut_batch stretch = cut_builder_view(&at->stretch, &at->scratch);
    split_stretch(at, &stretch);
    cut_status status = ask(at, shape, keep_answer, err);
    cut_batch answers = cut_builder_view(&at->answers, &at->scratch);
    if (status != CUT_OK || answers.rows == 0) return status;
    uint32_t *order = CUT_ARRAY(&at->scratch, uint32_t, 2 * answers.rows);
    for (uint32_t row = 0; row < answers.rows; row++) order[row] = row;
    cut_order_sort(&(cut_order){1, {{CUT_INT, answers.columns[answers.width - 1].cells, NULL}}},
                   order, answers.rows, order + answers.rows);
    for (size_t first = 0, step = at->limits->batch_rows; status == CUT_OK && first < answers.rows;
         first += step)
        status = deliver_answers(at, &stretch, &answers, order + first,
                                 CUT_MIN(step, answers.rows - first), err);
    return status;
}

static cut_status read_stretch(gathering *at, bool *is_at_end, cut_error *err) {
    const cut_spine *spine = at->what->spine;
    size_t most_bytes = at->limits->spill_bytes / STRETCH_SHARE;
    size_t most_rows = CUT_MIN(
        CUT_MAX(most_bytes / sizeof(cut_cell) / at->what->headings->count, FEWEST_STRETCH_ROWS),
        MOST_STRETCH_ROWS);
    cut_builder_clear(&at->stretch);
    while (at->stretch.batch.rows < most_rows && at->stretch.strings.used_bytes <= most_bytes) {
        cut_batch rows;
        cut_status status = spine->read(spine->context, &rows, err);
        *is_at_end = status != CUT_OK || rows.rows == 0;
        if (*is_at_end) return status;
        at->request_ids.count = 0;
        for (size_t i = 2 + spine->passed_count; spine->has_requests && i < rows.width; i++)
            CUT_ARENA_PUSH(&at->arena, at->request_ids, rows.columns[i].id);
        cut_batch numbered = cut_batch_slice(&rows, 0, rows.rows, &at->scratch);
        for (size_t i = 0; i < numbered.width; i++) numbered.columns[i].id = (cut_column_id)i;
        cut_builder_append(&at->stretch, &numbered);
    }
    return CUT_OK;
}

static cut_status gather_spine(gathering *at, cut_error *err) {
    cut_batch shape =
        cut_shape_of(at->what->headings->items,
                     at->what->headings->count - at->what->spine->passed_count, &at->arena);
    cut_batch_put(&shape, (cut_column){.id = (cut_column_id)shape.width, .type = CUT_INT},
                  &at->arena);
    cut_status status = CUT_OK;
    for (bool is_at_end = false; status == CUT_OK && !is_at_end;) {
        status = read_stretch(at, &is_at_end, err);
        if (status == CUT_OK && at->stretch.batch.rows > 0) status = answer_stretch(at, shape, err);
    }
    return status;
}

cut_status cut_gather(const cut_snapshot_run *what, cut_error *err) {
    const cut_store *metadata = what->request->view->store;
    gathering at = {.what = what,
                    .group = &cut_store_plan(metadata)->group,
                    .limits = cut_store_limits(metadata)};
    cut_shared_observer_open(&at.shared, what->observer);
    bool has_events = cut_plan_has_events(cut_store_plan(metadata));
    at.first_store = has_events ? at.group->shards : 0;
    at.end_store = at.group->shards + has_events;
    at.slices = CUT_ZEROED(&at.arena, cut_slice *, at.end_store);
    at.questions = CUT_ZEROED(&at.arena, cut_buffer, at.group->shards + 1);
    for (uint32_t shard = at.first_store; shard < at.end_store; shard++)
        at.slices[shard] = slice_of(&at, shard);
    /* Each shard makes its own spine of a history. */
    bool sends_spine = what->spine && !what->request->query.history;
    cut_status status = (sends_spine ? gather_spine : gather_cuts)(&at, err);
    for (uint32_t shard = at.first_store; shard < at.end_store; shard++) {
        cut_slice_free(at.slices[shard]);
        cut_buffer_free(&at.questions[shard]);
    }
    cut_shared_observer_close(&at.shared);
    cut_builder_free(&at.stretch);
    cut_builder_free(&at.answers);
    cut_buffer_free(&at.encoded);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}
