#include "graph/aggregates/state.h"

#include "graph/plan.h"

static const cut_state_type *type_of(const cut_aggregate_state *state) {
    return state->aggregate->function->mergeable.state;
}

cut_bytes cut_aggregate_state_define(const cut_aggregate *aggregate, cut_arena *arena) {
    cut_buffer text = {0};
    cut_buffer_printf(&text, "%d", aggregate->function->mergeable.state->stored_id);
    if (aggregate->argument) cut_expression_define(aggregate->argument, &text);
    if (aggregate->parameter != 0 && aggregate->function->form != CUT_WITH_FRACTION)
        cut_buffer_add(&text, &aggregate->parameter, sizeof(double));
    if (aggregate->inner) {
        cut_bytes inner = cut_aggregate_state_define(aggregate->inner, arena);
        cut_buffer_add(&text, inner.bytes, inner.size);
    }
    cut_bytes definition = {cut_arena_copy(arena, text.bytes, text.size), text.size};
    cut_buffer_free(&text);
    return definition;
}

/* Makes it the state of these values alone. It may borrow one of them. */
static inline void set(cut_aggregate_state *state, const cut_value_range *range) {
    const uint8_t *nulls = range->values ? range->values->nulls : NULL;
    size_t count = range->end - range->first;
    for (size_t row = range->first; nulls && row < range->end; row++) count -= nulls[row];
    state->count = (int64_t)count;
    state->bytes = NULL;
    memset(state->fields, 0, sizeof state->fields);
    if (count > 0) type_of(state)->add(state, range);
}

void cut_aggregate_state_add(cut_aggregate_state *state, const cut_value_range *range) {
    cut_aggregate_state added = {.aggregate = state->aggregate};
    set(&added, range);
    cut_aggregate_state_merge(state, &added);
    free(added.room.bytes);
}

cut_status cut_aggregate_state_add_rows(cut_aggregate_state *state, const cut_batch *rows,
                                        cut_column_id time, cut_arena *arena, cut_error *err) {
    const cut_expression *argument = state->aggregate->argument;
    cut_column values = {0};
    cut_status status =
        argument ? cut_expression_evaluate(argument, rows, arena, &values, err) : CUT_OK;
    if (status == CUT_OK) {
        cut_value_range all = {argument ? &values : NULL, 0, rows->rows, rows, time};
        cut_aggregate_state_add(state, &all);
    } else {
        cut_aggregate_state_clear(state, CUT_UNKNOWN_COUNT);
        cut_error_prefix(err, "cannot compute %s", state->aggregate->where);
    }
    return status;
}

void cut_aggregate_state_merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    if (into->count > 0 && from->count > 0) {
        int64_t count = into->count + from->count;
        type_of(into)->merge(into, from);
        into->count = count;
    } else if (into->count == 0 || from->count == CUT_UNKNOWN_COUNT) {
        cut_aggregate_state_copy(into, from);
    }
}

/* A result may point into the state's own bytes, which do not last, so it is then copied. */
static inline cut_status finish(const cut_aggregate_state *state, cut_column *out, size_t row,
                                cut_arena *arena, cut_error *err) {
    const cut_aggregate *aggregate = state->aggregate;
    if (aggregate->inner)
        return aggregate->function->mergeable.finish_map(state, out, row, arena, err);
    cut_aggregate_result result = state->count > 0 ? aggregate->function->mergeable.finish(state)
                                                   : cut_aggregate_of_nothing(aggregate);
    if (state->room.bytes && !result.is_null)
        result.value = cut_cell_copy(aggregate->type, result.value, arena);
    return cut_aggregate_set_result(aggregate, &result, out, row, arena, err);
}

cut_status cut_aggregate_state_finish(const cut_aggregate_state *state, cut_column *out, size_t row,
                                      cut_arena *arena, cut_error *err) {
    return finish(state, out, row, arena, err);
}

void cut_aggregate_state_clear(cut_aggregate_state *state, int64_t count) {
    free(state->room.bytes);
    *state = (cut_aggregate_state){state->aggregate, state->stream_ranks, .count = count};
}

void cut_aggregate_state_encode(const cut_aggregate_state *state, cut_buffer *out,
                                cut_buffer *heap) {
    cut_cell encoded[1 + CUT_STATE_FIELDS] = {{.integer = state->count}};
    _Static_assert(sizeof encoded == CUT_ENCODED_STATE_BYTES, "this is stored");
    memcpy(encoded + 1, state->fields, sizeof state->fields);
    CUT_ASSERT(type_of(state)->encode || !state->bytes);
    if (state->count > 0 && type_of(state)->encode)
        type_of(state)->encode(state, encoded + 1, heap);
    cut_buffer_add(out, encoded, sizeof encoded);
}

bool cut_aggregate_state_decode(const char *encoded, cut_bytes heap, cut_aggregate_state *out) {
    memcpy(&out->count, encoded, sizeof out->count);
    memcpy(out->fields, encoded + sizeof out->count, sizeof out->fields);
    out->bytes = NULL;
    if (out->count <= 0) return out->count == 0;
    return !type_of(out)->decode || type_of(out)->decode(out, heap);
}

cut_status cut_ranges_by_states(const cut_aggregate *aggregate, const cut_column *values,
                                const cut_ranges *ranges, cut_column *out, cut_arena *arena,
                                cut_error *err) {
    cut_aggregate_state state = {.aggregate = aggregate};
    cut_value_range range = {.values = values};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < ranges->count; i++) {
        range.first = ranges->first[i];
        range.end = ranges->end[i];
        set(&state, &range);
        state.cut_us = ranges->cuts[i].integer;
        status = finish(&state, out, i, arena, err);
    }
    free(state.room.bytes);
    return status;
}

void cut_aggregate_state_copy(cut_aggregate_state *to, const cut_aggregate_state *from) {
    to->count = from->count;
    memcpy(to->fields, from->fields, sizeof to->fields);
    to->bytes = NULL;
    const cut_string *bytes = from->bytes;
    if (bytes) memcpy(cut_aggregate_state_resize(to, bytes->size), bytes->bytes, bytes->size);
}

char *cut_aggregate_state_resize(cut_aggregate_state *state, size_t size) {
    CUT_ASSERT(size <= UINT32_MAX);
    cut_string *bytes = (cut_string *)cut_buffer_room(&state->room, sizeof *bytes + size);
    bytes->size = (uint32_t)size;
    state->bytes = bytes;
    return bytes->bytes;
}

void cut_encode_state_bytes(const cut_aggregate_state *state, cut_cell *fields, cut_buffer *heap) {
    fields[0].integer = (int64_t)heap->size;
    cut_buffer_add(heap, state->bytes, sizeof *state->bytes + state->bytes->size);
}

bool cut_decode_state_bytes(cut_aggregate_state *state, cut_bytes heap) {
    uint64_t offset = (uint64_t)state->fields[0].integer;
    if (offset > heap.size || heap.size - offset < sizeof(cut_string)) return false;
    state->fields[0].integer = 0;
    state->bytes = (const cut_string *)(heap.bytes + offset);
    return state->bytes->size <= heap.size - offset - sizeof(cut_string);
}
