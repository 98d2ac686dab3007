/* The automatic features, and the families that a node opts into. Each is written as the syntax
 * that a user could have typed, so it is checked and computed like any other reduction. */
#include "base/timestamp.h"
#include "graph/planning/planner.h"

#include <ctype.h>

typedef struct {
    cut_planner *planner;
    cut_arena *arena;
    const cut_planned *planned;
    const cut_fragment *fragment;
    cut_windows windows; /* For each member that is added. */
    cut_fragments *members;
} writer;

static const cut_syntax star = {.kind = CUT_SYNTAX_STAR};

static void add(writer *out, const char *stem, const char *suffix, const cut_syntax *value) {
    cut_fragment member = {.value = value,
                           .name = cut_arena_printf(out->arena, "%s_%s", stem, suffix),
                           .is_prefixed = true,
                           .windows = out->windows,
                           .offset = out->fragment->offset,
                           .line = out->fragment->line};
    CUT_ARENA_PUSH(out->arena, *out->members, member);
}

static const cut_syntax *column(const writer *out, cut_column_id id) {
    cut_syntax *syntax = cut_syntax_column(out->arena, cut_plan_name(out->planner->plan, id));
    syntax->column = id;
    return syntax;
}

static cut_syntax *call(const writer *out, const char *name, const cut_syntax *argument) {
    return cut_syntax_call(out->arena, name, argument, NULL, NULL);
}

static const cut_syntax *divide(const writer *out, const cut_syntax *dividend,
                                const cut_syntax *divisor) {
    return cut_syntax_call(out->arena, "/", dividend, divisor, NULL);
}

static const cut_syntax *integer(const writer *out, int64_t value) {
    return cut_syntax_literal(out->arena, CUT_INT, (cut_cell){.integer = value});
}

static const cut_syntax *seconds_between(const writer *out, const cut_syntax *earlier,
                                         const cut_syntax *later) {
    return divide(out,
                  cut_syntax_call(out->arena, "datediff",
                                  cut_syntax_text(out->arena, "microsecond"), earlier, later),
                  integer(out, CUT_SECOND_US));
}

/* One member for each function, with the function as its suffix. They end with NULL. */
static void add_each(writer *out, const char *stem, const cut_syntax *value,
                     const char *const *functions) {
    for (; *functions; functions++) add(out, stem, *functions, call(out, *functions, value));
}

static bool is_skipped(const cut_planned *planned, cut_column_id id) {
    const cut_node *node = planned->node;
    CUT_EACH(child, node->below) {
        if (cut_ids_hold(&(*child)->above_key.parts, id) || cut_ids_hold(&(*child)->key.parts, id))
            return true;
    }
    return cut_ids_hold(&node->primary_key.parts, id) || cut_ids_hold(&node->key.parts, id) ||
           cut_ids_hold(&planned->excluded, id);
}

static void automatic_for_column(writer *out, cut_column_id id) {
    const cut_syntax *value = column(out, id);
    cut_type type = cut_plan_type(out->planner->plan, id);
    bool is_number = cut_type_is_number(type);
    size_t size = strlen(value->name);
    if (type == CUT_STRING ||
        (is_number && size >= 3 && strcmp(value->name + size - 3, "_id") == 0)) {
        cut_syntax *count = call(out, "count", value);
        count->distinct = true;
        add(out, value->name, "nunique", count);
    } else if (is_number) {
        add_each(out, value->name, value, (const char *const[]){"sum", "avg", "min", "max", NULL});
    } else if (type == CUT_BOOL) {
        add_each(out, value->name, value, (const char *const[]){"sum", "avg", NULL});
    }
}

static void automatic_for_date(writer *out, const cut_node *node) {
    static const int days[] = {1, 7, 30, 90, 365};
    const cut_syntax *date = column(out, node->date_key);
    if (!cut_ids_hold(&out->planned->excluded, node->date_key))
        add_each(out, date->name, date, (const char *const[]){"min", "max", NULL});
    add(out, node->prefix, "seconds_since_last",
        seconds_between(out, call(out, "max", date), cut_syntax_column(out->arena, "cut_date")));
    int64_t period_us = out->planner->plan->compute_period.us;
    for (size_t i = 0;
         i < CUT_COUNT_OF(days) && (period_us == 0 || days[i] * CUT_DAY_US < period_us); i++) {
        cut_syntax *count = call(out, "count", &star);
        count->window_us = days[i] * CUT_DAY_US;
        add(out, node->prefix, cut_arena_printf(out->arena, "count_%dd", days[i]), count);
    }
}

/* A date key of another type is reported once, and not by each feature that would read it. */
static bool is_dated(const writer *out) {
    cut_column_id id = out->planned->node->date_key;
    return id != CUT_NO_COLUMN && cut_plan_type(out->planner->plan, id) == CUT_TIMESTAMP;
}

static void automatic(writer *out) {
    const cut_node *node = out->planned->node;
    add(out, node->prefix, "count", call(out, "count", &star));
    CUT_EACH(id, out->planned->visible) {
        bool would_leak =
            out->planner->plan->columns.items[*id].copied_label && out->fragment->offset.us == 0;
        if (!is_skipped(out->planned, *id) && !would_leak) automatic_for_column(out, *id);
    }
    if (is_dated(out)) automatic_for_date(out, node);
}

static void trends(writer *out, const cut_syntax *value, const char *function) {
    const cut_syntax *previous = NULL;
    CUT_EACH(window, out->fragment->windows) {
        cut_syntax *current = call(out, function, value);
        current->window_us = window->us;
        add(out, value->name, cut_arena_printf(out->arena, "%s_%s", function, window->spelling),
            current);
        if (previous) {
            add(out, value->name,
                cut_arena_printf(out->arena, "%s_%s_over_%s", function, window[-1].spelling,
                                 window->spelling),
                divide(out, previous, current));
        }
        previous = current;
    }
}

static void gaps(writer *out) {
    const cut_node *node = out->planned->node;
    if (node->date_key == CUT_NO_COLUMN) {
        cut_planner_object(out->planner, out->fragment->line,
                           "the family gaps needs a date_key on %s", node->name);
    }
    if (!is_dated(out)) return;
    const cut_syntax *date = column(out, node->date_key);
    const cut_syntax *count =
        cut_syntax_call(out->arena, "-", call(out, "count", &star), integer(out, 1), NULL);
    add(out, node->prefix, "gap_avg",
        divide(out, seconds_between(out, call(out, "min", date), call(out, "max", date)), count));
    add(out, node->prefix, "gap_min", call(out, "min_gap", date));
    add(out, node->prefix, "gap_max", call(out, "max_gap", date));
    add(out, node->prefix, "gap_stddev", call(out, "stddev_gap", date));
}

static void category(writer *out, const cut_syntax *value, const char *wanted) {
    char *stem = cut_arena_printf(out->arena, "%s_%s", value->name, wanted);
    for (char *at = stem + strlen(value->name); *at; at++) {
        unsigned char byte = (unsigned char)*at;
        *at = (char)(byte >= 0x80 ? byte : isalnum(byte) ? tolower(byte) : '_');
    }
    cut_type type = cut_plan_type(out->planner->plan, value->column);
    cut_syntax *count = call(out, "count", &star);
    count->filter = cut_syntax_call(
        out->arena, "=", value,
        cut_syntax_cast(out->arena, cut_syntax_text(out->arena, wanted), type), NULL);
    add(out, stem, "count", count);
    add(out, stem, "share", divide(out, count, call(out, "count", &star)));
}

static void text(writer *out, const cut_syntax *value) {
    const char *const functions[] = {"sum", "avg", "max", NULL};
    add_each(out, cut_arena_printf(out->arena, "%s_length", value->name),
             call(out, "length", value), functions);
    add_each(out, cut_arena_printf(out->arena, "%s_words", value->name),
             call(out, "word_count", value), functions);
}

void cut_expand_family(cut_planner *planner, const cut_planned *planned,
                       const cut_fragment *fragment, cut_fragments *members) {
    const cut_family *family = fragment->family;
    writer out = {planner, planner->arena, planned, fragment, .members = members};
    if (family->kind != CUT_FAMILY_TRENDS) out.windows = fragment->windows;
    if (family->kind == CUT_FAMILY_AUTO) automatic(&out);
    if (family->kind == CUT_FAMILY_GAPS) gaps(&out);
    CUT_EACH(name, family->columns) {
        cut_column_id id = cut_planner_find(planner, planned, &planned->visible, *name);
        if (family->kind == CUT_FAMILY_TEXT) text(&out, column(&out, id));
        if (family->kind == CUT_FAMILY_TRENDS) {
            trends(&out, column(&out, id), "sum");
            trends(&out, column(&out, id), "avg");
        }
        CUT_EACH(wanted, family->values) category(&out, column(&out, id), wanted->text);
    }
}
