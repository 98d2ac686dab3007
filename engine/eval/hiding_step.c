/* engine/eval/hiding_step.c: blanks the values that are not known at a cut, works out again the
 * annotations that read them, and applies the filters that do. */
#include "engine/eval/eval_thread.h"
#include "engine/eval/failure.h"
#include "engine/eval/rows.h"

/* The pieces of some rows. In each piece, the same values are known at every cut. */
typedef struct {
    const cut_program *program;
    const cut_step *step;
    cut_batch rows;
    cut_cell *from, *to;
    uint8_t *is_changed; /* It has had a value hidden. */
    uint8_t *is_out;     /* It is absent, or has failed a filter. */
    cut_arena *arena;
} pieces;

/* A delayed field, as it is stored. */
typedef struct {
    cut_column values, times;
} delayed_field;

static delayed_field *find_fields(const pieces *at, const cut_batch *rows) {
    const cut_column_ids *ids = &at->step->hiding.fields;
    delayed_field *fields = CUT_ARRAY(at->arena, delayed_field, ids->count);
    for (size_t i = 0; i < ids->count; i++) {
        cut_column_id time = at->program->plan->columns.items[ids->items[i]].known_at;
        fields[i] =
            (delayed_field){*cut_batch_column(rows, ids->items[i]), *cut_batch_column(rows, time)};
    }
    return fields;
}

/* The first position after `from` at which a value of the row becomes known, or else `to`. */
static int64_t next_change(const pieces *at, const delayed_field *fields, size_t row, int64_t from,
                           int64_t to) {
    const cut_hiding *hiding = &at->step->hiding;
    for (size_t i = 0; at->step->splits && i < hiding->fields.count; i++) {
        if (cut_is_null(&fields[i].values, row) || cut_is_null(&fields[i].times, row)) continue;
        int64_t known = cut_axis_position(&at->program->axis,
                                          fields[i].times.cells[row].integer - hiding->as_of);
        if (known > from) to = CUT_MIN(to, known);
    }
    return to;
}

static void split_rows(pieces *at, const cut_batch *rows) {
    const delayed_field *fields = find_fields(at, rows);
    cut_extents extents = cut_extents_of(at->program, rows);
    size_t room = rows->rows * (at->step->splits ? at->step->hiding.fields.count + 1 : 1);
    uint32_t *listed = CUT_ARRAY(at->arena, uint32_t, room);
    at->from = CUT_ARRAY(at->arena, cut_cell, room);
    at->to = CUT_ARRAY(at->arena, cut_cell, room);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        int64_t end = cut_extent_to(&extents, row);
        for (int64_t from = cut_extent_from(&extents, row); from < end; count++) {
            listed[count] = row;
            at->from[count].integer = from;
            at->to[count].integer = next_change(at, fields, row, from, end);
            from = cut_extent_next_asked(&extents, row, at->to[count].integer);
        }
    }
    at->rows = count == rows->rows ? cut_batch_slice(rows, 0, count, at->arena)
                                   : cut_batch_gather(rows, listed, count, at->arena);
    if (!at->step->splits) return;
    cut_batch_put(&at->rows, cut_int_column(at->program->from, at->from), at->arena);
    cut_batch_put(&at->rows, cut_int_column(at->program->to, at->to), at->arena);
}

static int64_t cut_of(const pieces *at, size_t row) {
    return cut_axis_time(&at->program->axis, at->from[row].integer);
}

static void keep_only(pieces *at, cut_column_id id, const uint32_t *kept) {
    const cut_column *column = cut_batch_find(&at->rows, id);
    if (column)
        cut_batch_put(&at->rows, cut_column_gather(column, kept, at->rows.rows, at->arena),
                      at->arena);
}

static void hide_fields(pieces *at) {
    const cut_hiding *hiding = &at->step->hiding;
    size_t count = at->rows.rows;
    const delayed_field *fields = find_fields(at, &at->rows);
    const cut_column *events = cut_batch_find(&at->rows, hiding->at);
    const cut_cell *event_times = events ? events->cells : NULL;
    cut_column revealed =
        cut_column_of_nulls(at->arena, at->step->node->revealed_at, CUT_TIMESTAMP, count);
    uint32_t *kept = CUT_ARRAY(at->arena, uint32_t, count);
    for (const delayed_field *field = fields; field < fields + hiding->fields.count; field++) {
        for (uint32_t row = 0; row < count; row++) {
            int64_t time_us = field->times.cells[row].integer;
            int64_t now_us =
                event_times ? event_times[row].integer : cut_of(at, row) + hiding->as_of;
            bool has_value = !cut_is_null(&field->values, row);
            bool is_shown = has_value && !cut_is_null(&field->times, row) && time_us <= now_us;
            kept[row] = is_shown ? row : CUT_NO_ROW;
            at->is_changed[row] |= has_value && !is_shown;
            if (!is_shown || (!revealed.nulls[row] && revealed.cells[row].integer > time_us))
                continue;
            revealed.cells[row].integer = time_us;
            revealed.nulls[row] = 0;
        }
        keep_only(at, field->values.id, kept);
    }
    cut_batch_put(&at->rows, revealed, at->arena);
}

static cut_status fail(const pieces *at, size_t row, const char *what, const char *reason,
                       cut_error *err) {
    cut_error_set(err, "cannot compute %s of %s from the values that are known: %s", what,
                  at->step->node->name, reason);
    cut_error_name_row(at->program->plan, &at->rows, row, at->step->node->key.id, cut_of(at, row),
                       err);
    return CUT_BAD_DATA;
}

/* A row in which nothing was hidden keeps what is stored, so an absent one keeps its NULL. */
static cut_status annotate_again(pieces *at, const cut_computed *annotation, cut_error *err) {
    cut_column stored = *cut_batch_column(&at->rows, annotation->id);
    cut_column fresh;
    const char *const *reasons =
        cut_expression_try(annotation->expression, &at->rows, at->arena, &fresh);
    cut_column merged = cut_column_of_nulls(at->arena, stored.id, stored.type, at->rows.rows);
    for (size_t row = 0; row < at->rows.rows; row++) {
        if (at->is_changed[row] && reasons && reasons[row])
            return fail(at, row, cut_plan_name(at->program->plan, stored.id), reasons[row], err);
        const cut_column *chosen = at->is_changed[row] ? &fresh : &stored;
        merged.cells[row] = chosen->cells[row];
        merged.nulls[row] = cut_is_null(chosen, row);
    }
    cut_batch_put(&at->rows, merged, at->arena);
    return CUT_OK;
}

static cut_status apply_filter(pieces *at, const cut_expression *filter, cut_error *err) {
    cut_column passes;
    const char *const *reasons = cut_expression_try(filter, &at->rows, at->arena, &passes);
    for (size_t row = 0; row < at->rows.rows; row++) {
        if (!at->is_out[row] && reasons && reasons[row])
            return fail(at, row, "a filter", reasons[row], err);
        at->is_out[row] |= passes.cells[row].integer == 0;
    }
    return CUT_OK;
}

static void mark_absent(pieces *at) {
    const cut_column *marker = cut_batch_find(&at->rows, at->step->hiding.marker);
    for (size_t row = 0; marker && row < at->rows.rows; row++)
        at->is_out[row] = marker->cells[row].integer == 0;
}

/* The parent keeps its key, which is the one that was asked for. */
static void blank_rows_that_are_out(pieces *at) {
    const cut_node *node = at->step->node;
    uint32_t *kept = CUT_ARRAY(at->arena, uint32_t, at->rows.rows);
    cut_column marker = cut_column_new(at->arena, at->step->hiding.marker, CUT_BOOL, at->rows.rows);
    for (uint32_t row = 0; row < at->rows.rows; row++) {
        kept[row] = at->is_out[row] ? CUT_NO_ROW : row;
        marker.cells[row].integer = !at->is_out[row];
    }
    CUT_EACH(id, node->stored) {
        bool is_asked =
            !node->above && (*id == node->key.id || cut_ids_hold(&node->key.parts, *id));
        if (*id >= CUT_FIRST_PLAN_COLUMN && !is_asked) keep_only(at, *id, kept);
    }
    const cut_trace *trace = at->program->trace;
    if (trace) keep_only(at, cut_trace_place(trace, node, CUT_JOINED_ROW), kept);
    cut_batch_put(&at->rows, marker, at->arena);
}

static cut_batch take_kept(pieces *at) {
    const cut_hiding *hiding = &at->step->hiding;
    bool drops = hiding->marker == CUT_NO_COLUMN;
    if (!drops && hiding->filters.count > 0) blank_rows_that_are_out(at);
    uint32_t *kept = CUT_ARRAY(at->arena, uint32_t, at->rows.rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < at->rows.rows; row++) {
        kept[count] = row;
        count += !(drops && at->is_out[row]);
    }
    return cut_take_live(&at->rows, at->step->live, kept, count, 0, at->arena);
}

static cut_status hide_in(cut_eval_thread *eval_thread, const cut_step *step, const cut_batch *rows,
                          cut_error *err) {
    pieces at = {.program = eval_thread->program,
                 .step = step,
                 .arena = &eval_thread->states[step->index].arena};
    split_rows(&at, rows);
    at.is_changed = cut_arena_zeroed(at.arena, at.rows.rows);
    at.is_out = cut_arena_zeroed(at.arena, at.rows.rows);
    cut_batch in_full = at.rows;
    hide_fields(&at);
    mark_absent(&at);
    cut_status status = CUT_OK;
    CUT_EACH(annotation, step->hiding.annotations) {
        if (status == CUT_OK) status = annotate_again(&at, annotation, err);
    }
    CUT_EACH(filter, step->hiding.filters) {
        if (status == CUT_OK) status = apply_filter(&at, *filter, err);
    }
    if (step->hiding.only_filters) at.rows = in_full;
    return status == CUT_OK ? cut_push(eval_thread, step->next, take_kept(&at), err) : status;
}

/* It takes so few rows at a time that their pieces make a batch of the usual size. */
cut_status cut_run_hiding(cut_eval_thread *eval_thread, const cut_step *step, cut_batch rows,
                          cut_error *err) {
    cut_arena *arena = &eval_thread->states[step->index].arena;
    size_t most_pieces = step->splits ? step->hiding.fields.count + 1 : 1;
    size_t most_rows = CUT_MAX(2 * eval_thread->program->limits.batch_rows / most_pieces, 1);
    cut_status status = CUT_OK;
    for (size_t first = 0; status == CUT_OK && first < rows.rows; first += most_rows) {
        cut_arena_reset(arena);
        cut_batch some =
            cut_batch_slice(&rows, first, CUT_MIN(most_rows, rows.rows - first), arena);
        status = hide_in(eval_thread, step, &some, err);
    }
    return status;
}
