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
    cut_windows windows; /* These two are for each member that is added. */
    cut_window_frames frames;
    cut_fragments *members;
} writer;

static const cut_syntax star = {.kind = CUT_SYNTAX_STAR};

static void add(writer *out, const char *stem, const char *suffix, const cut_syntax *value) {
    cut_fragment member = {.value = value,
                           .name = cut_arena_printf(out->arena, "%s_%s", stem, suffix),
                           .is_prefixed = true,
                           .windows = out->windows,
                           .frames = out->frames,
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

static cut_type type_of(const writer *out, const cut_syntax *value) {
    return cut_plan_type(out->planner->plan, value->column);
}

static void distinct(writer *out, const cut_syntax *value) {
    cut_syntax *count = call(out, "count", value);
    count->distinct = true;
    add(out, value->name, "nunique", count);
}

/* Returns whether the column's type has any features. */
static bool summary(writer *out, const cut_syntax *value) {
    cut_type type = type_of(out, value);
    bool is_number = cut_type_is_number(type);
    size_t size = strlen(value->name);
    if (type == CUT_STRING ||
        (is_number && size >= 3 && strcmp(value->name + size - 3, "_id") == 0)) {
        distinct(out, value);
    } else if (is_number) {
        add_each(out, value->name, value, (const char *const[]){"sum", "avg", "min", "max", NULL});
    } else if (type == CUT_BOOL) {
        add_each(out, value->name, value, (const char *const[]){"sum", "avg", NULL});
    } else {
        return false;
    }
    return true;
}

static const cut_syntax *seconds_since(const writer *out, const char *function,
                                       const cut_syntax *date) {
    return seconds_between(out, call(out, function, date),
                           cut_syntax_column(out->arena, "cut_date"));
}

static void automatic_for_date(writer *out, const cut_node *node) {
    static const int days[] = {1, 7, 30, 90, 365};
    const cut_syntax *date = column(out, node->date_key);
    if (!cut_ids_hold(&out->planned->excluded, node->date_key))
        add_each(out, date->name, date, (const char *const[]){"min", "max", NULL});
    add(out, node->prefix, "seconds_since_last", seconds_since(out, "max", date));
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
        if (!is_skipped(out->planned, *id) && !would_leak) summary(out, column(out, *id));
    }
    if (is_dated(out)) automatic_for_date(out, node);
}

static bool require_date(const writer *out, const char *family) {
    const cut_node *node = out->planned->node;
    if (node->date_key == CUT_NO_COLUMN)
        cut_planner_object(out->planner, out->fragment->line,
                           "the family %s needs a date_key on %s", family, node->name);
    return is_dated(out);
}

/* An aggregate in each window, and its ratio to the same in the next. */
static void trends(writer *out, const char *stem, const cut_syntax *value, const char *function) {
    const cut_syntax *previous = NULL;
    CUT_EACH(window, out->fragment->windows) {
        cut_syntax *current = call(out, function, value);
        current->window_us = window->us;
        add(out, stem, cut_arena_printf(out->arena, "%s_%s", function, window->spelling), current);
        if (previous) {
            add(out, stem,
                cut_arena_printf(out->arena, "%s_%s_over_%s", function, window[-1].spelling,
                                 window->spelling),
                divide(out, previous, current));
        }
        previous = current;
    }
}

static void activity(writer *out) {
    const cut_node *node = out->planned->node;
    add(out, node->prefix, "count", call(out, "count", &star));
    if (!is_dated(out)) return;
    const cut_syntax *date = column(out, node->date_key);
    add(out, node->prefix, "seconds_since_first", seconds_since(out, "min", date));
    add(out, node->prefix, "seconds_since_last", seconds_since(out, "max", date));
    trends(out, node->prefix, &star, "count");
}

/* The slope is over the most rows, since a few give a noisy one. */
static void recent(writer *out, const cut_syntax *value) {
    cut_window_frames frames = out->fragment->frames;
    cut_type type = type_of(out, value);
    out->frames = (cut_window_frames){0};
    add(out, value->name, "last", call(out, "last", value));
    if (frames.count == 0) return;
    out->frames = frames;
    bool has_mean = cut_type_is_number(type) || type == CUT_BOOL;
    add(out, value->name, has_mean ? "avg" : "mode", call(out, has_mean ? "avg" : "mode", value));
    if (!cut_type_is_number(type)) return;
    out->frames.count = 1;
    CUT_EACH(frame, frames) {
        if (frame->rows > out->frames.items->rows) out->frames.items = frame;
    }
    const cut_syntax *days =
        divide(out, call(out, "epoch", column(out, out->planned->node->date_key)),
               integer(out, CUT_DAY_US / CUT_SECOND_US));
    add(out, value->name, "slope", cut_syntax_call(out->arena, "regr_slope", value, days, NULL));
}

static const cut_syntax *count_missing(const writer *out, const cut_syntax *value) {
    return cut_syntax_call(out->arena, "-", call(out, "count", &star), call(out, "count", value),
                           NULL);
}

static void missing(writer *out, const cut_syntax *value) {
    add(out, value->name, "missing_share",
        divide(out, count_missing(out, value), call(out, "count", &star)));
}

static void delays(writer *out, const cut_syntax *value) {
    add(out, value->name, "pending", count_missing(out, value));
    add_each(out, cut_arena_printf(out->arena, "%s_delay", value->name),
             seconds_between(out, column(out, out->planned->node->date_key), value),
             (const char *const[]){"avg", "max", NULL});
}

static void gaps(writer *out) {
    const cut_node *node = out->planned->node;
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
    cut_type type = type_of(out, value);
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

static void expand_for_column(writer *out, const cut_syntax *value) {
    const cut_family *family = out->fragment->family;
    if (family->kind == CUT_FAMILY_SUMMARY && !summary(out, value))
        cut_planner_object(out->planner, out->fragment->line,
                           "the family summary takes numbers, bools and strings; remove %s",
                           value->name);
    if (family->kind == CUT_FAMILY_TEXT) text(out, value);
    if (family->kind == CUT_FAMILY_RECENT) recent(out, value);
    if (family->kind == CUT_FAMILY_DISTINCT) distinct(out, value);
    if (family->kind == CUT_FAMILY_MISSING) missing(out, value);
    if (family->kind == CUT_FAMILY_DELAYS) delays(out, value);
    if (family->kind == CUT_FAMILY_TRENDS) {
        trends(out, value->name, value, "sum");
        trends(out, value->name, value, "avg");
    }
    CUT_EACH(wanted, family->values) category(out, value, wanted->text);
}

void cut_expand_family(cut_planner *planner, const cut_planned *planned,
                       const cut_fragment *fragment, cut_fragments *members) {
    cut_family_kind kind = fragment->family->kind;
    writer out = {planner,           planner->arena, planned, fragment, .frames = fragment->frames,
                  .members = members};
    /* These two compare windows, so their aggregates have their own. */
    if (kind != CUT_FAMILY_TRENDS && kind != CUT_FAMILY_ACTIVITY) out.windows = fragment->windows;
    if (kind == CUT_FAMILY_AUTO) automatic(&out);
    if (kind == CUT_FAMILY_ACTIVITY) activity(&out);
    if (kind == CUT_FAMILY_GAPS && require_date(&out, "gaps")) gaps(&out);
    if (kind == CUT_FAMILY_RECENT && !require_date(&out, "recent")) return;
    if (kind == CUT_FAMILY_DELAYS && !require_date(&out, "delays")) return;
    CUT_EACH(name, fragment->family->columns)
        expand_for_column(
            &out, column(&out, cut_planner_find(planner, planned, &planned->visible, *name)));
}
