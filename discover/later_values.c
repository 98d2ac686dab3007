/* discover/later_values.c: the values that a row gained after its date. Those that were filled in
 * once, at a time that the row records, get a known_at. Those that may have been overwritten are
 * withheld: a known_at would hide them just where a change is still to come, which is a leak too.
 */
#include "discover/profile.h"
#include "discover/steps.h"
#include "discover/tree.h"
#include "discover/words.h"

#include <math.h>

#define LEAST_CHANCE 0.001
enum { STEM_BYTES = 4, FEWEST_ROWS = 20 };

static const char overwritten_times[] = "updat* modif* chang* edited last latest next recent";
static const char planned_times[] =
    "due deadline expir* estimated expected sched* planned promised required limit";
static const char words_of_any_time[] =
    "at on ts dt date* time* day epoch unix* utc gmt local ms actual";
static const char outcomes[] = "status stage outcome resolution churn* cancel* deleted refund* "
                               "returned resolved closed active inactive";
/* What a table of customers or products keeps up to date about their events. */
static const char tallies[] = "total lifetime ltv clv balance latest current recency tenure ytd "
                              "count stock sold";

static bool is_other_time(const cut_found_table *table, const cut_found_column *column) {
    return column->type == CUT_TIMESTAMP && column != table->date && !cut_is_birth_date(column) &&
           !cut_is_message_time(column) && !column->is_linked &&
           !(table->keys.count > 0 && cut_parts_hold(&table->keys.items->parts, column));
}

static bool read_sampled_time(const cut_found_column *column, size_t row, int64_t *out_us) {
    const char *text = column->sampled_times.items[row];
    return text && cut_read_found_time(column, cut_bytes_of_text(text), out_us);
}

/* A time that the sample cannot compare with the date is taken to follow it. */
static bool may_follow_date(const cut_found_table *table, const cut_found_column *time) {
    size_t compared = 0;
    for (size_t row = 0; table->date && row < time->sampled_times.count; row++) {
        int64_t time_us = 0;
        int64_t date_us = 0;
        if (!read_sampled_time(time, row, &time_us) ||
            !read_sampled_time(table->date, row, &date_us))
            continue;
        if (time_us > date_us) return true;
        compared++;
    }
    return compared == 0;
}

/* Whether the rows that lack the time all have one value in the column, and not by chance. */
static bool waits_for(const cut_found_column *column, const cut_found_column *time) {
    size_t waiting = 0;
    uint64_t value = 0;
    for (size_t row = 0; row < time->kept.count; row++) {
        if (time->kept.items[row]) continue;
        if (waiting++ > 0 && column->kept.items[row] != value) return false;
        value = column->kept.items[row];
    }
    if (time->nulls > 0 && time->values > 0 && column->nulls == time->nulls && value == 0)
        return true;
    size_t alike = 0;
    CUT_EACH(hash, column->kept) alike += *hash == value;
    /* Where the time is rare, the chance is that of the other rows' differing. */
    size_t rows = column->kept.count;
    return waiting > 0 && alike < rows &&
           (pow((double)alike / (double)rows, (double)waiting) < LEAST_CHANCE ||
            (alike == waiting && rows >= FEWEST_ROWS));
}

/* return_reason goes with returned_at. */
static bool is_named_after(const cut_found_column *column, const cut_found_column *time,
                           cut_arena *arena) {
    const char *word = cut_arena_copy(arena, time->name, strcspn(time->name, "_"));
    return strlen(word) >= STEM_BYTES && cut_name_is_sequel(word) &&
           cut_name_has(column->name, cut_arena_printf(arena, "%.*s*", STEM_BYTES, word));
}

/* What happened at a time: "arrival" for actual_arrival_time. It is empty if the name has only
 * words that any time might have. */
static const char *name_event(const cut_found_column *time, cut_arena *arena) {
    const char *event = "";
    for (const char *rest = time->name; *rest;) {
        size_t size = strcspn(rest, "_");
        if (!cut_word_is_among((cut_bytes){rest, size}, words_of_any_time))
            event = cut_arena_copy(arena, rest, size);
        rest += size + (rest[size] == '_');
    }
    return event;
}

/* arr_delay tells of arrived_at, but sched_arr_time is known beforehand. */
static bool tells_of_event(const cut_found_table *table, const cut_found_column *column,
                           const cut_found_column *time, cut_arena *arena) {
    const char *event = name_event(time, arena);
    return *event && !column->is_linked && !cut_name_has(column->name, planned_times) &&
           !cut_name_has_form_of(arena, table->name, event) &&
           !(table->date && cut_name_has_form_of(arena, table->date->name, event)) &&
           cut_name_has_form_of(arena, column->name, event);
}

static bool is_null_with(const cut_found_column *column, const cut_found_column *time) {
    CUT_EACH(each, column->null_with) {
        if (*each == time) return true;
    }
    return false;
}

static void find_known_time(const cut_found_table *table, cut_found_column *column,
                            cut_arena *arena) {
    CUT_EACH(time, table->columns) {
        if (time->known_at == time &&
            (waits_for(column, time) || is_null_with(column, time) ||
             is_named_after(column, time, arena) || tells_of_event(table, column, time, arena)) &&
            (!column->known_at || time->range.middle > column->known_at->range.middle))
            column->known_at = time;
    }
}

void cut_find_known_times(cut_found_table *table, cut_arena *arena) {
    if (cut_table_has_versions(table)) return;
    CUT_EACH(column, table->columns) {
        if (is_other_time(table, column) && !cut_name_has(column->name, overwritten_times) &&
            !cut_name_has(column->name, planned_times) && may_follow_date(table, column))
            column->known_at = column;
    }
    const char *names = "";
    CUT_EACH(column, table->columns) {
        bool is_key = table->keys.count > 0 && cut_parts_hold(&table->keys.items->parts, column);
        if (column->type != CUT_TIMESTAMP && !is_key && !column->is_secret)
            find_known_time(table, column, arena);
        if (column->known_at) names = cut_list_with(arena, names, column->name);
    }
    if (*names)
        CUT_DOUBT(arena, table->remarks,
                  "these seem to be filled in later, so each is hidden until its known_at: %s. "
                  "Every other column is taken as known %s, so give a known_at to any that is not",
                  names, cut_table_date(table) ? "at the row's date" : "as soon as its row is");
}

static bool has_later_times(const cut_found_table *table) {
    CUT_EACH(column, table->columns) {
        if (column->known_at ||
            (column->type == CUT_TIMESTAMP && cut_name_has(column->name, overwritten_times)))
            return true;
    }
    return false;
}

static bool has_an_address(const cut_found_table *table) {
    CUT_EACH(column, table->columns) {
        if (cut_name_has(column->name, "city zip* postal postcode country address street"))
            return true;
    }
    return false;
}

static bool names_an_outcome(const cut_found_table *table, const cut_found_column *column) {
    if (cut_name_has(column->name, "marital civil")) return false;
    return cut_name_has(column->name, outcomes) ||
           (cut_name_has(column->name, "state") && !has_an_address(table));
}

static bool names_a_tally(const cut_found_column *column) {
    const char *name = column->name;
    return (cut_name_has(name, tallies) && column->type != CUT_STRING &&
            !cut_name_has(name, "kid* child* household")) ||
           (cut_name_has(name, "last since") && !cut_name_has(name, "name")) ||
           (cut_name_has(name, "n num number") &&
            cut_name_has(name, "orders purchases visits logins sessions transactions reviews"));
}

/* Whether each value of one goes with just one value of the other. */
static bool mirrors(const cut_found_column *column, const cut_found_column *label) {
    size_t rows = label->kept.count;
    for (size_t row = 0; row < rows; row++) {
        for (size_t other = 0; other < row; other++) {
            if ((column->kept.items[row] == column->kept.items[other]) !=
                (label->kept.items[row] == label->kept.items[other]))
                return false;
        }
    }
    return rows >= FEWEST_ROWS && label->distinct > 1 && label->distinct * 2 <= rows;
}

/* Features are then taken after all the data, when a known_at hides nothing. */
static bool gives_away_fixed_label(const cut_tree *tree, const cut_found_table *table,
                                   const cut_found_column *column) {
    if (!tree->fixed_label || table != tree->target.table) return false;
    CUT_EACH(label, table->columns) {
        if (label->is_read_by_label && (column == label || mirrors(column, label))) return true;
    }
    return column->known_at || names_an_outcome(table, column);
}

static bool may_be_overwritten(const cut_tree *tree, const cut_tree_node *node,
                               const cut_found_column *column, cut_arena *arena) {
    const cut_found_table *table = node->table;
    if (tree->label_period.us == 0 || cut_table_has_versions(table)) return false;
    /* It lists the statuses, and has none of its own. */
    if (strcmp(column->name, cut_table_subject(arena, table->name)) == 0 ||
        cut_name_has(cut_last_word(cut_table_subject(arena, table->name)), outcomes))
        return false;
    bool lasts = !cut_tree_node_is_dated(node)
                     ? !cut_tree_node_is_reduced(node) || cut_tree_node_is_static(node)
                     : !cut_tree_node_is_reduced(node);
    lasts = lasts && !table->dated_by && !cut_table_holds_events(table, arena);
    if (column->known_at) return cut_name_has(column->name, "status state stage");
    return (names_an_outcome(table, column) && (lasts || has_later_times(table))) ||
           (lasts && names_a_tally(column));
}

static void withhold(cut_found_schema *schema, const cut_tree *tree, cut_tree_node *node) {
    const char *names = "";
    CUT_EACH(column, node->table->columns) {
        bool is_the_label = !node->above && tree->fixed_label && column == tree->target.column;
        if (is_the_label || column->is_secret || column->type == CUT_TIMESTAMP ||
            cut_tree_node_rests_on(node, column) ||
            !(gives_away_fixed_label(tree, node->table, column) ||
              may_be_overwritten(tree, node, column, schema->arena)))
            continue;
        CUT_ARENA_PUSH(schema->arena, node->withheld, column->name);
        names = cut_list_with(schema->arena, names, column->name);
    }
    if (*names && cut_tree_find(tree, node->table) == node)
        CUT_DOUBT_GRAVELY(schema->arena, schema->remarks,
                          "%s: no feature reads %s, which may tell of what came after a cut; look "
                          "for other such columns",
                          node->table->name, names);
}

/* Whether the way to it follows a withheld key, as to the name of an order's status. */
static bool lies_past_withheld(const cut_tree_node *node) {
    for (; node->above; node = node->above) {
        const cut_tree_node *owner = node->chooser ? node->chooser : node->above;
        if (node->goes_to_key && cut_texts_hold(&owner->withheld, node->link->parts.items[0]->name))
            return true;
    }
    return false;
}

void cut_withhold_columns(cut_found_schema *schema, cut_tree *tree) {
    size_t kept = 0;
    CUT_EACH(node, tree->nodes) {
        if (!(*node)->only_dates && !lies_past_withheld(*node)) withhold(schema, tree, *node);
    }
    CUT_EACH(node, tree->nodes) {
        if (!lies_past_withheld(*node)) tree->nodes.items[kept++] = *node;
    }
    tree->nodes.count = kept;
}
