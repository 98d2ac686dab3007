/* Lays out the query's named steps. */
#include "graph/pushdown/writer.h"

static void add_clause(cut_sql_writer *at, cut_texts *clauses, const char *word,
                       const cut_texts *parts, const char *between) {
    if (parts->count > 0) CUT_SQL_ADD(at, *clauses, "%s%s", word, cut_sql_join(at, parts, between));
}

const char *cut_sql_order(cut_sql_writer *at, const cut_texts *columns, bool is_descending) {
    cut_texts terms = {0};
    CUT_EACH(column, *columns)
        CUT_ARENA_PUSH(at->arena, terms,
                       cut_sql_bare(at, CUT_SQL_SAY(at, is_descending ? "descending" : "ascending",
                                                    CUT_INT, *column)));
    return cut_sql_join(at, &terms, ", ");
}

const char *cut_sql_select_text(cut_sql_writer *at, const cut_sql_select *select) {
    cut_texts clauses = {0};
    const cut_texts *columns = &select->columns;
    CUT_SQL_ADD(at, clauses, "select%s%s%s", select->is_distinct ? " distinct" : "",
                columns->count > 1 ? "\n        " : " ",
                columns->count > 0 ? cut_sql_join(at, columns, ",\n        ") : "*");
    CUT_SQL_ADD(at, clauses, "from %s", select->from);
    if (select->conditions.count == 1)
        CUT_SQL_ADD(at, clauses, "where %s", cut_sql_bare(at, select->conditions.items[0]));
    if (select->conditions.count > 1)
        add_clause(at, &clauses, "where ", &select->conditions, "\n        and ");
    add_clause(at, &clauses, "group by ", &select->groups, ", ");
    if (select->order.count > 0)
        CUT_SQL_ADD(at, clauses, "order by %s", cut_sql_order(at, &select->order, false));
    return cut_sql_join(at, &clauses, "\n    ");
}

void cut_sql_add_column(cut_sql_writer *at, cut_sql_select *select, const char *value,
                        const char *name) {
    CUT_SQL_ADD(at, select->columns, "%s as %s", cut_sql_bare(at, value), name);
}

const char *cut_sql_step_of_text(cut_sql_writer *at, const cut_node *node, const char *stage,
                                 const char *as, const char *text) {
    const char *name =
        cut_sql_new_name(at, node ? CUT_SQL_TEXT(at, "%s_%s", node->name, stage) : stage);
    cut_buffer_printf(at->out, "%s%s %s (\n    %s\n)", at->step_count++ ? ",\n" : "with ", name, as,
                      text);
    return name;
}

const char *cut_sql_step(cut_sql_writer *at, const cut_node *node, const char *stage,
                         const cut_sql_select *select) {
    const char *as =
        select->is_computed_once ? cut_sql_bare(at, CUT_SQL_SAY(at, "as_once", CUT_INT, "")) : "as";
    return cut_sql_step_of_text(at, node, stage, as, cut_sql_select_text(at, select));
}

static const char *write_row(cut_sql_writer *at, const cut_batch *rows, size_t row,
                             const cut_texts *names) {
    cut_texts values = {0};
    for (size_t i = 0; i < rows->width; i++) {
        const cut_column *column = &rows->columns[i];
        bool is_null = row == rows->rows || cut_is_null(column, row);
        const char *value = cut_sql_literal(at, column->type, is_null ? NULL : &column->cells[row]);
        /* The first row settles the types. */
        if (row == 0 && !is_null && (column->type == CUT_INT || column->type == CUT_STRING))
            value = cut_sql_cast(at, value, column->type);
        CUT_SQL_ADD(at, values, "%s%s%s", cut_sql_bare(at, value), names ? " as " : "",
                    names ? names->items[i] : "");
    }
    return cut_sql_join(at, &values, ", ");
}

const char *cut_sql_listed_rows(cut_sql_writer *at, const char *stage, const cut_batch *rows,
                                const cut_texts *names) {
    if (rows->rows == 0)
        return cut_sql_step_of_text(
            at, NULL, stage, "as",
            CUT_SQL_TEXT(at, "select %s where false", write_row(at, rows, 0, names)));
    bool is_list = at->rules->has_values_lists && rows->rows > 1;
    cut_texts lines = {0};
    for (size_t row = 0; row < rows->rows; row++)
        CUT_SQL_ADD(at, lines, is_list ? "(%s)" : "select %s",
                    write_row(at, rows, row, is_list || row > 0 ? NULL : names));
    const char *text =
        is_list
            ? CUT_SQL_TEXT(at, "select * from (values\n        %s\n    ) as listed (%s)",
                           cut_sql_join(at, &lines, ",\n        "), cut_sql_join(at, names, ", "))
            : cut_sql_join(at, &lines, "\n    union all ");
    return cut_sql_step_of_text(at, NULL, stage, "as", text);
}

void cut_sql_blame(cut_sql_writer *at, cut_column_id id) {
    at->node = at->plan->columns.items[id].node;
    at->line = at->plan->columns.items[id].line;
}

static bool reads_any(const cut_expression *expression, const cut_column_ids *ids) {
    CUT_EACH(id, *ids) {
        if (cut_expression_reads(expression, *id)) return true;
    }
    return false;
}

/* An annotation that reads another needs a later step. */
const char *cut_sql_annotate(cut_sql_writer *at, const cut_node *node, const char *stage,
                             const char *from, const cut_computed_list *annotations,
                             const bool *wanted) {
    cut_column_ids left = {0};
    CUT_EACH(annotation, *annotations) {
        if (!wanted || wanted[annotation->id]) CUT_ARENA_PUSH(at->arena, left, annotation->id);
    }
    while (left.count > 0) {
        cut_sql_select select = {.from = from};
        cut_column_ids later = {0};
        CUT_ARENA_PUSH(at->arena, select.columns, "*");
        CUT_EACH(id, left) {
            const cut_expression *expression = at->plan->columns.items[*id].expression;
            if (reads_any(expression, &left)) {
                CUT_ARENA_PUSH(at->arena, later, *id);
                continue;
            }
            cut_sql_blame(at, *id);
            const char *value = cut_sql_column_value(at, expression);
            /* So that it cannot fail on a label that is not final. */
            const char *is_final = cut_sql_column_is_final(at, *id);
            if (is_final)
                value =
                    CUT_SQL_TEXT(at, "case when %s then %s end", is_final, cut_sql_bare(at, value));
            cut_sql_add_column(at, &select, value, cut_sql_name(at, *id));
        }
        from = cut_sql_step(at, node, stage, &select);
        left = later;
    }
    return from;
}
