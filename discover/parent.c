/* discover/parent.c: whose rows the training set has. They are a table's, or else the values
 * of a column that no table lists, such as the user_id in a lone table of events. */
#include "base/suggest.h"
#include "discover/tree.h"
#include "discover/words.h"

static const char people[] = "customer* cust user* account* client* member* subscriber* patient* "
                             "player* visitor* student* buyer* person people";

/* It can list no entities, though a topic may yet do so. */
static bool is_empty_file(const cut_found_table *table) {
    return table->rows == 0 && !table->is_topic;
}

static bool is_foreign_key(const cut_found_schema *schema, const cut_found_column *column) {
    CUT_EACH(link, schema->links) {
        if (link->parts.count == 1 && link->parts.items[0] == column && !is_empty_file(link->to))
            return true;
    }
    return false;
}

static bool may_name_entities(const cut_found_table *table, cut_found_column *column) {
    return (column->type == CUT_INT || column->type == CUT_STRING) &&
           (column->values > 0 || table->is_topic) &&
           (cut_table_date(table) ||
            !cut_is_whole_primary_key(table, &(cut_key_parts){{column}, 1}));
}

static const char *name_entities(const cut_found_schema *schema, const char *column) {
    const char *stem = cut_name_stem(schema->arena, column);
    const char *name = *stem ? stem : "entity";
    CUT_EACH(table, schema->tables) {
        if (strcmp((*table)->name, name) == 0)
            return cut_arena_printf(schema->arena, "%s_keys", name);
    }
    return name;
}

/* Makes a table of the values of every column that has this name. */
static const cut_found_table *add_entities(cut_found_schema *schema, const cut_found_column *like) {
    cut_arena *arena = schema->arena;
    cut_found_table *entities = CUT_ZEROED(arena, cut_found_table, 1);
    entities->name = name_entities(schema, like->name);
    CUT_ARENA_PUSH(
        arena, entities->columns,
        (cut_found_column){.name = "id", .path = "id", .type = like->type, .is_linked = true});
    CUT_ARENA_PUSH(arena, entities->keys, (cut_found_key){.parts = {{entities->columns.items}, 1}});
    const cut_found_link *earlier_links = schema->links.items;
    CUT_EACH(table, schema->tables) {
        CUT_EACH(column, (*table)->columns) {
            if (!cut_names_agree(column->name, like->name) ||
                (column->type != CUT_INT && column->type != CUT_STRING))
                continue;
            column->is_linked = true;
            CUT_ARENA_PUSH(
                arena, schema->links,
                (cut_found_link){
                    *table, entities, {{column}, 1}, entities->keys.items, .inclusion = -1});
        }
    }
    /* The links may have moved as their list grew. */
    CUT_EACH(table, schema->tables) {
        if ((*table)->dated_by)
            (*table)->dated_by = schema->links.items + ((*table)->dated_by - earlier_links);
    }
    CUT_ARENA_PUSH(arena, schema->tables, entities);
    return entities;
}

static cut_status find_typed(cut_found_schema *schema, const char *typed,
                             const cut_found_table **out, cut_error *err) {
    const char *name = cut_plain_name(schema->arena, typed);
    cut_suggestion suggestion = {.typed = typed};
    cut_target target;
    cut_error ignored;
    if (cut_find_target(schema, typed, &target, &ignored) == CUT_OK && !target.column &&
        !target.fragment) {
        *out = target.table;
        if (target.table->keys.count > 0) return CUT_OK;
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "--parent: no columns tell the rows of %s apart; give another table, or a "
                        "column whose values are the entities",
                        target.table->name);
    }
    CUT_EACH(table, schema->tables) {
        cut_suggestion_consider(&suggestion, (*table)->name);
        CUT_EACH(column, (*table)->columns) {
            if ((column != target.column && strcmp(column->name, name) != 0) ||
                (column->type != CUT_INT && column->type != CUT_STRING))
                continue;
            *out = add_entities(schema, column);
            return CUT_OK;
        }
    }
    cut_error_set(err, "--parent: there is no table, nor any column of ints or strings, called %s",
                  cut_quote(cut_bytes_of_text(typed)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

typedef CUT_LIST(const cut_found_table *) table_list;

static bool is_among(const table_list *tables, const cut_found_table *table) {
    CUT_EACH(each, *tables) {
        if (*each == table) return true;
    }
    return false;
}

/* The table, and those that lead up to it by foreign keys. */
static table_list list_below(const cut_found_schema *schema, const cut_found_table *top) {
    table_list below = {0};
    CUT_ARENA_PUSH(schema->arena, below, top);
    for (size_t i = 0; i < below.count; i++) {
        CUT_EACH(link, schema->links) {
            if (link->to == below.items[i] && !is_among(&below, link->from))
                CUT_ARENA_PUSH(schema->arena, below, link->from);
        }
    }
    return below;
}

typedef enum { NO_LABEL, FAIR_LABEL, GOOD_LABEL } label_fit;

/* Compared in this order. */
enum {
    LABEL_FIT,
    IS_PEOPLE,
    IS_LISTED,
    IS_IDENTIFIER,
    DIRECT_EVENTS,
    TABLES_BELOW,
    ENTITIES,
    MERITS
};

typedef struct {
    const cut_found_table *table; /* Or else the column. */
    const cut_found_column *column;
    size_t merits[MERITS];
} candidate;

static void consider(candidate this, candidate *best) {
    size_t i = 0;
    while (i + 1 < MERITS && this.merits[i] == best->merits[i]) i++;
    if (!(best->table || best->column) || this.merits[i] > best->merits[i]) *best = this;
}

/* The parts of an event come with it, so none lies ahead of a cut at which it is an entity. */
static bool is_dated_apart_from(const cut_found_table *table, const cut_found_table *parent) {
    return table->date || (table->dated_by && table->dated_by->to != parent);
}

/* Whether a table, from the `first` on, has dates that the label could go by. */
static bool has_label(const cut_found_schema *schema, const table_list *below, size_t first,
                      cut_target target) {
    for (size_t i = first; i < below->count; i++) {
        if (!is_dated_apart_from(below->items[i], below->items[0])) continue;
        if (!target.table) return true;
        table_list further = list_below(schema, below->items[i]);
        if (is_among(&further, target.table)) return true;
    }
    return false;
}

static bool names_people(cut_arena *arena, const char *name) {
    return cut_name_has(cut_last_word(cut_name_stem(arena, name)), people);
}

static bool lists_people(cut_arena *arena, const cut_found_table *table) {
    const cut_key_parts *key = table->keys.count > 0 ? &table->keys.items[0].parts : NULL;
    return key && (names_people(arena, cut_table_subject(arena, table->name)) ||
                   (key->count == 1 && names_people(arena, key->items[0]->name)));
}

static candidate weigh_table(const cut_found_schema *schema, const cut_found_table *table,
                             cut_target target) {
    table_list below = list_below(schema, table);
    bool is_people = lists_people(schema->arena, table);
    label_fit fit = has_label(schema, &below, 1, target) ? GOOD_LABEL : NO_LABEL;
    /* A label that is a column of customers is each customer's, and not their country's. */
    if (table == target.table && (target.column || target.fragment))
        fit = is_people ? GOOD_LABEL : FAIR_LABEL;
    candidate this = {.table = table,
                      .merits = {[LABEL_FIT] = fit,
                                 [IS_PEOPLE] = is_people,
                                 [IS_LISTED] = true,
                                 [TABLES_BELOW] = below.count,
                                 [ENTITIES] = table->rows}};
    CUT_EACH(other, below) {
        bool refers = false;
        CUT_EACH(link, schema->links) refers |= link->to == table && link->from == *other;
        this.merits[DIRECT_EVENTS] +=
            refers && *other != table && is_dated_apart_from(*other, table);
    }
    return this;
}

static void consider_columns(const cut_found_schema *schema, const cut_found_table *table,
                             cut_target target, candidate *best) {
    if (lists_people(schema->arena, table)) return;
    table_list below = list_below(schema, table);
    bool has_a_label = has_label(schema, &below, 0, target);
    CUT_EACH(column, table->columns) {
        bool is_people = names_people(schema->arena, column->name);
        bool is_identifier = is_people || cut_name_is_identifier(column->name);
        bool is_category = column->type == CUT_STRING && column->distinct < column->values;
        if (!(is_identifier || is_category) || !may_name_entities(table, column) ||
            is_foreign_key(schema, column) || column == target.column ||
            cut_name_is_own_key(schema->arena, column->name, table->name))
            continue;
        label_fit fit = !has_a_label ? NO_LABEL : is_identifier ? GOOD_LABEL : FAIR_LABEL;
        consider((candidate){.column = column,
                             .merits = {[LABEL_FIT] = fit,
                                        [IS_PEOPLE] = is_people,
                                        [IS_IDENTIFIER] = is_identifier,
                                        [ENTITIES] = column->distinct}},
                 best);
    }
}

cut_status cut_choose_parent(cut_found_schema *schema, const char *typed, cut_target target,
                             const cut_found_table **out, cut_error *err) {
    if (typed) return find_typed(schema, typed, out, err);
    candidate best = {0};
    CUT_EACH(table, schema->tables) {
        if ((*table)->keys.count > 0 && !is_empty_file(*table))
            consider(weigh_table(schema, *table, target), &best);
        consider_columns(schema, *table, target, &best);
    }
    if (!best.table && !best.column)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "no table has a key, nor a column that looks like an identifier; name the "
                        "column whose values are the entities with --parent");
    *out = best.table ? best.table : add_entities(schema, best.column);
    CUT_DOUBT_GRAVELY(schema->arena, schema->remarks,
                      "the entities are taken to be the %s of %s; --parent chooses others",
                      best.table ? "rows" : "values",
                      best.table ? best.table->name : best.column->name);
    return CUT_OK;
}
