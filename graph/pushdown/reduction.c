/* Reduces a node's rows to one for each cut and key. An aggregate is the phrase of its name, given:
 *
 *   $1 its values       $3 the group's columns    $5 the rows' order, newest first
 *   $2 its parameter    $4 the rows' order        $6 and $7 its helpers
 *
 * The helpers are the phrases "name.1" and "name.2", if it has them: window functions, which are
 * computed in turn before it. An aggregate that has no phrase is refused by its name. */
#include "graph/aggregates/function.h"
#include "graph/pushdown/writer.h"
#include "graph/sql/function.h"

enum { VALUES, PARAMETER, GROUP, OLDEST_FIRST, NEWEST_FIRST, FIRST_HELPER, HELPERS = 2 };

typedef struct {
    cut_sql_writer *at;
    const cut_sql_reduction *reduction;
    const char *arguments[FIRST_HELPER + HELPERS + 1];
    cut_sql_select values, helpers[HELPERS], result;
} reducer;

static bool has_own_window(const cut_aggregate *aggregate) {
    return aggregate->window_us > 0 || aggregate->offset_us > 0;
}

/* A window narrows the rows, which already lie within the compute or label period. */
static const char *is_in_window(const reducer *self, const cut_aggregate *aggregate) {
    cut_sql_writer *at = self->at;
    const cut_node *node = self->reduction->node;
    const char *cut = cut_sql_name(at, CUT_COLUMN_CUT);
    if (self->reduction->is_labels)
        return cut_sql_before(at, cut_sql_name(at, cut_node_label_clock(node)->date_key), cut,
                              aggregate->window_us);
    const char *date = cut_sql_name(at, node->date_key);
    cut_texts ends = {0};
    if (aggregate->window_us > 0)
        CUT_ARENA_PUSH(at->arena, ends,
                       cut_sql_after(at, date, cut, -aggregate->window_us - aggregate->offset_us));
    if (aggregate->offset_us > 0)
        CUT_ARENA_PUSH(at->arena, ends, cut_sql_before(at, date, cut, -aggregate->offset_us));
    return cut_sql_join(at, &ends, " and ");
}

static const char *values_of(const reducer *self, const cut_aggregate *aggregate) {
    cut_sql_writer *at = self->at;
    const char *value = aggregate->argument ? cut_sql_column_value(at, aggregate->argument) : NULL;
    if (!has_own_window(aggregate)) return value ? value : "*";
    return CUT_SQL_TEXT(at, "case when %s then %s end", is_in_window(self, aggregate),
                        value ? cut_sql_bare(at, value) : "1");
}

/* Makes a value a column of one of the steps before the result. */
static const char *add_input(reducer *self, cut_sql_select *step, const char *value,
                             const cut_aggregate *aggregate, const char *suffix) {
    cut_sql_writer *at = self->at;
    const char *name = cut_sql_new_name(at, CUT_SQL_TEXT(at, "%s_%s", aggregate->where, suffix));
    if (step->columns.count == 0) CUT_ARENA_PUSH(at->arena, step->columns, "*");
    cut_sql_add_column(at, step, value, name);
    return name;
}

/* An aggregate that is all of a reduction goes by that reduction's name. */
static const char *name_of(cut_sql_writer *at, const cut_reductions *reductions,
                           const cut_aggregate *aggregate) {
    CUT_EACH(output, reductions->outputs) {
        if (output->expression->id == aggregate->id) return cut_sql_name(at, output->id);
    }
    return cut_sql_new_name(at,
                            CUT_SQL_TEXT(at, "%s_%s", aggregate->where, aggregate->function->name));
}

static void blame_reader(cut_sql_writer *at, const cut_reductions *reductions,
                         const cut_aggregate *aggregate) {
    CUT_EACH(output, reductions->outputs) {
        if (!at->request->wanted_columns[output->id] ||
            !cut_expression_reads(output->expression, aggregate->id))
            continue;
        cut_sql_blame(at, output->id);
        return;
    }
}

/* A bare number, since some dialects take nothing else there. */
static const char *parameter_of(cut_sql_writer *at, const cut_aggregate *aggregate) {
    if (aggregate->function->form == CUT_WITH_K)
        return CUT_SQL_TEXT(at, "%d", (int)aggregate->parameter);
    char room[CUT_VALUE_TEXT_BYTES];
    return cut_arena_copy(
        at->arena, room,
        cut_value_format(CUT_FLOAT, (cut_cell){.real = aggregate->parameter}, room));
}

/* The other phrases may repeat their values, which therefore get a column of their own. */
static bool has_short_phrase(const char *name) {
    static const char *const names[] = {"count", "sum", "avg", "min", "max"};
    for (size_t i = 0; i < CUT_COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) return true;
    }
    return false;
}

static cut_aggregate in_plain_form(cut_aggregate aggregate) {
    if (!aggregate.plain) return aggregate;
    aggregate.function = aggregate.plain->function;
    aggregate.argument = aggregate.plain->argument;
    aggregate.parameter = aggregate.plain->parameter;
    return aggregate;
}

static void add_aggregate(reducer *self, const cut_aggregate *aggregate) {
    cut_sql_writer *at = self->at;
    const char *name = aggregate->function->name;
    cut_type type = aggregate->argument ? aggregate->argument->type : CUT_INT;
    const char **arguments = self->arguments;

    if (aggregate->frame.kind != CUT_NO_FRAME || aggregate->inner) {
        at->construct = CUT_SQL_TEXT(
            at, "`%s`", aggregate->inner ? "by" : cut_window_frame_key(&aggregate->frame));
        cut_sql_refuse(at, NULL);
        return;
    }
    at->construct = name;
    /* No dialect has a pair, so this refuses the aggregate by its name. */
    if (cut_aggregate_takes_pairs(aggregate->function)) {
        cut_sql_phrase(at, name, type, arguments);
        return;
    }
    arguments[VALUES] = values_of(self, aggregate);
    bool is_column = !has_own_window(aggregate) &&
                     (!aggregate->argument || aggregate->argument->id != CUT_NO_COLUMN);
    if (!is_column && !has_short_phrase(name))
        arguments[VALUES] = add_input(self, &self->values, arguments[VALUES], aggregate, "value");
    arguments[PARAMETER] = parameter_of(at, aggregate);
    at->construct = name;
    for (int i = 0; i < HELPERS; i++) {
        const char *helper = CUT_SQL_TEXT(at, "%s.%d", name, i + 1);
        if (!cut_sql_has_phrase(at, helper, type)) break;
        arguments[FIRST_HELPER + i] =
            add_input(self, &self->helpers[i], cut_sql_phrase(at, helper, type, arguments),
                      aggregate, "helper");
    }
    cut_sql_add_column(at, &self->result, cut_sql_phrase(at, name, type, arguments),
                       at->names[aggregate->id]);
}

const char *cut_sql_reduce(cut_sql_writer *at, const cut_sql_reduction *reduction) {
    const cut_node *node = reduction->node;
    const cut_reductions *all = reduction->is_labels ? &node->labels : &node->features;
    reducer self = {.at = at, .reduction = reduction};
    cut_texts *group = &self.result.groups;
    CUT_ARENA_PUSH(at->arena, *group, cut_sql_name(at, CUT_COLUMN_CUT));
    CUT_EACH(part, reduction->key->parts)
        CUT_ARENA_PUSH(at->arena, *group, cut_sql_name(at, *part));
    CUT_EACH(column, *group) CUT_ARENA_PUSH(at->arena, self.result.columns, *column);
    self.arguments[GROUP] = cut_sql_join(at, group, ", ");
    self.arguments[OLDEST_FIRST] = cut_sql_order(at, &reduction->order, false);
    self.arguments[NEWEST_FIRST] = cut_sql_order(at, &reduction->order, true);
    CUT_EACH(aggregate, all->aggregates) {
        if (!at->request->wanted_columns[aggregate->id]) continue;
        cut_aggregate plain = in_plain_form(*aggregate);
        at->names[aggregate->id] = name_of(at, all, &plain);
        blame_reader(at, all, aggregate);
        add_aggregate(&self, &plain);
    }
    const char *from = reduction->rows;
    for (int i = -1; i < HELPERS; i++) {
        cut_sql_select *step = i < 0 ? &self.values : &self.helpers[i];
        step->from = from;
        if (step->columns.count > 0)
            from = cut_sql_step(at, node, i < 0 ? "values" : "windowed", step);
    }
    self.result.from = from;
    return cut_sql_step(at, node, reduction->is_labels ? "labels" : "reduced", &self.result);
}

/* Reductions are computed after the join, so that a key with no rows gets those of the empty set.
 */
void cut_sql_add_reductions(cut_sql_writer *at, const cut_reductions *reductions, const char *step,
                            cut_sql_select *select) {
    const bool *wanted = at->request->wanted_columns;
    CUT_EACH(aggregate, reductions->aggregates) {
        if (!wanted[aggregate->id]) continue;
        bool counts = aggregate->function->output == CUT_TO_COUNT;
        at->stand_ins[aggregate->id] = CUT_SQL_TEXT(at, counts ? "coalesce(%s.%s, 0)" : "%s.%s",
                                                    step, at->names[aggregate->id]);
    }
    at->stand_ins[CUT_COLUMN_CUT] = CUT_SQL_TEXT(at, "own.%s", cut_sql_name(at, CUT_COLUMN_CUT));
    CUT_EACH(output, reductions->outputs) {
        if (!wanted[output->id]) continue;
        cut_sql_blame(at, output->id);
        cut_sql_add_column(at, select, cut_sql_column_value(at, output->expression),
                           cut_sql_name(at, output->id));
    }
    at->stand_ins[CUT_COLUMN_CUT] = NULL;
}
