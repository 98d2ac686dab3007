/* The graph loader with its rules, and the binder with the expressions that it makes. */
#include "targets.h"

#include "base/timestamp.h"
#include "graph/file/substitution.h"

#include <float.h>
#include <math.h>

/* Rule files are left out, so that no input names a file to be read. */
static cut_plan *try_to_plan(const char *text, bool certifies) {
    cut_draft draft;
    cut_plan *plan = NULL;
    cut_error err = {0};
    cut_status status = certifies
                            ? cut_draft_substitute(text, "graph.yaml", ".", true, &draft, &err)
                            : cut_draft_read(text, "graph.yaml", ".", &draft, &err);
    draft.rules.count = 0;
    if (status == CUT_OK)
        status = cut_plan_make(&draft, certifies ? CUT_CERTIFY : CUT_TRUST, &plan, &err);
    cut_arena_free(&draft.settings.arena);
    CUT_ASSERT(status == CUT_OK || strstr(err.message, "graph.yaml"));
    return plan;
}

/* A store opens its graph without the rules, so what passes them must pass there too. */
bool fuzz_graph(cut_bytes input) {
    cut_arena arena = {0};
    const char *text = take_part(&input, &arena).bytes;
    cut_plan *plan = try_to_plan(text, true);
    bool is_sound = plan != NULL;
    cut_plan *recalled = is_sound ? try_to_plan(plan->text, false) : NULL;
    CUT_ASSERT(!is_sound || (recalled && recalled->outputs.count == plan->outputs.count));
    cut_plan_free(recalled);
    cut_plan_free(plan);
    cut_arena_free(&arena);
    return is_sound;
}

enum { EXTREMES = 6, ROWS = EXTREMES * EXTREMES };

static cut_cell extreme(cut_type type, size_t which, cut_arena *arena) {
    static const int64_t ints[EXTREMES] = {0, -1, 3, INT64_MIN, INT64_MAX};
    static const double floats[EXTREMES] = {0, -1.5, DBL_MIN, DBL_MAX, -INFINITY};
    static const int64_t times[EXTREMES] = {0, -1, CUT_DAY_US, CUT_EARLIEST_US, CUT_LATEST_US};
    static const char *const texts[EXTREMES] = {
        "", "-12", "2024-02-29", "a \xC3\x9F%\\", "{\"a\": [1, \"b\"]}", ""};
    switch (type) {
    case CUT_INT: return (cut_cell){.integer = ints[which]};
    case CUT_FLOAT: return (cut_cell){.real = floats[which]};
    case CUT_TIMESTAMP: return (cut_cell){.integer = times[which]};
    case CUT_BOOL: return (cut_cell){.integer = (int64_t)which % 2};
    default: return (cut_cell){.string = cut_string_new(arena, texts[which], strlen(texts[which]))};
    }
}

/* Neighbouring columns meet in every pair of extremes, of which the last is NULL. */
static cut_batch extreme_rows(const cut_node *node, cut_arena *arena) {
    cut_batch rows = {.rows = ROWS};
    CUT_EACH(field, node->source.fields) {
        cut_column column = cut_column_of_nulls(arena, field->id, field->type, ROWS);
        for (size_t row = 0; row < ROWS; row++) {
            size_t which = rows.width % 2 ? row / EXTREMES : row % EXTREMES;
            column.nulls[row] = which == EXTREMES - 1;
            if (!column.nulls[row]) column.cells[row] = extreme(field->type, which, arena);
        }
        cut_batch_put(&rows, column, arena);
    }
    return rows;
}

static void annotate(const cut_node *node, cut_arena *arena) {
    cut_batch rows = extreme_rows(node, arena);
    CUT_EACH(annotation, node->annotations) {
        cut_column column;
        cut_expression_try(annotation->expression, &rows, arena, &column);
        touch_strings(&column, ROWS);
        for (size_t row = 0; row < ROWS; row++) {
            cut_cell value = column.cells[row];
            CUT_ASSERT(!cut_is_null(&column, row) || value.integer == 0);
            CUT_ASSERT(column.type != CUT_TIMESTAMP || cut_timestamp_fits(value.integer));
            CUT_ASSERT(column.type != CUT_FLOAT || !isnan(value.real));
        }
        column.id = annotation->id;
        cut_batch_put(&rows, column, arena);
    }
}

static void add_setting(cut_buffer *graph, const char *name, cut_bytes value) {
    if (value.size == 0) return;
    cut_buffer_printf(graph, "    %s: '", name);
    for (size_t i = 0; i < value.size; i++) {
        if (value.bytes[i] == '\'') cut_buffer_add_byte(graph, '\'');
        cut_buffer_add_byte(graph, value.bytes[i]);
    }
    cut_buffer_add_text(graph, "'\n");
}

/* Annotations, a NUL, and reductions. */
bool fuzz_fragments(cut_bytes input) {
    cut_arena arena = {0};
    cut_buffer graph = {0};
    cut_buffer_add_text(&graph,
                        "parent: things\n"
                        "edges: [{from: things.id, to: events.i}]\n"
                        "nodes:\n"
                        "  things: {prefix: p, primary_key: id, columns: {id: int}}\n"
                        "  events:\n"
                        "    source: a.csv\n"
                        "    prefix: e\n"
                        "    date_key: t\n"
                        "    columns: {i: int, j: int, f: float, g: float, s: string, r: string,\n"
                        "      t: timestamp, u: timestamp, b: bool}\n");
    add_setting(&graph, "annotations", take_part(&input, &arena));
    add_setting(&graph, "reduce", take_part(&input, &arena));
    cut_plan *plan = try_to_plan(cut_buffer_text(&graph), false);
    bool is_sound = plan != NULL;
    if (is_sound) annotate(cut_plan_find(plan, "events"), &arena);
    cut_plan_free(plan);
    cut_buffer_free(&graph);
    cut_arena_free(&arena);
    return is_sound;
}
