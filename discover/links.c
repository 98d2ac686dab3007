/* discover/links.c: foreign keys. A name that points to a key needs only some of its values
 * to be found there. Values alone must nearly all be found, and by more than chance. */
#include "discover/primary_key.h"
#include "discover/steps.h"
#include "discover/words.h"

#define SOME_VALUES 0.1
#define MOST_VALUES 0.5
#define NEARLY_ALL_VALUES 0.9
/* Whole numbers with no identifier's name are taken for a quantity unless there are this many. */
enum { MANY_NUMBERS = 200 };
/* Below this many, a ward_id of 1 to 8 would span any table that has about 8 rows. */
enum { SOME_NUMBERS = 12 };

typedef enum { BY_VALUES, BY_LOOSE_NAME, BY_SAME_NAME, BY_TABLE_NAME } evidence;

static double measure_inclusion(const cut_key_parts *parts, const cut_found_key *key) {
    const cut_value_hashes *cells[CUT_MOST_KEY_PARTS] = {&parts->items[0]->sketch};
    for (size_t i = 0; parts->count > 1 && i < parts->count; i++) cells[i] = &parts->items[i]->kept;
    size_t tried = 0;
    size_t found = 0;
    for (size_t row = 0; row < cells[0]->count; row++) {
        uint64_t hash = cut_hash_of_parts(cells, parts->count, row);
        tried += hash != 0;
        found += hash != 0 && cut_key_has(key, hash);
    }
    return tried == 0 || key->values.count == 0 ? -1 : (double)found / (double)tried;
}

/* What an export adds to number its rows, such as row_id or the "Unnamed: 0" of pandas. */
static bool is_row_number(cut_arena *arena, const cut_found_column *column) {
    return column->type == CUT_INT &&
           (cut_name_has(column->name, "unnamed") ||
            cut_word_is_among(cut_bytes_of_text(cut_name_stem(arena, column->name)),
                              "row rownum index idx"));
}

static bool is_generic(const char *name) {
    return cut_word_is_among(
        cut_bytes_of_text(name),
        "id key code no nr num number uuid guid ref pk name title label description type");
}

/* c_custkey and o_custkey differ only in a mark for their tables. */
static const char *without_mark(const char *name) {
    size_t size = strcspn(name, "_");
    return size <= 2 && name[size] && !is_generic(name + size + 1) ? name + size + 1 : name;
}

static evidence weigh_names(cut_arena *arena, const cut_found_column *column,
                            const cut_found_table *table, const cut_found_column *key) {
    cut_naming naming = cut_column_names_table(arena, column->name, table->name);
    if (naming == CUT_NAMES_EXACTLY) return BY_TABLE_NAME;
    if (!is_generic(key->name)) {
        if (cut_names_agree(without_mark(column->name), without_mark(key->name)))
            return BY_SAME_NAME;
        const char *ending = strstr(column->name, cut_arena_printf(arena, "_%s", key->name));
        if (ending && strlen(ending) == strlen(key->name) + 1) return BY_LOOSE_NAME;
    }
    bool is_flag = column->type != CUT_STRING && !cut_name_is_identifier(column->name) &&
                   column->distinct <= 2;
    return naming == CUT_NAMES_LOOSELY && !is_flag ? BY_LOOSE_NAME : BY_VALUES;
}

typedef enum { NO_ROLE, ROLE_OF_A_PERSON, ROLE_IN_OWN_TABLE } role;

/* A name may tell what kind of row is meant without naming its table. */
static role find_role(const cut_found_link *link) {
    const char *name = link->parts.items[0]->name;
    if (link->from == link->to &&
        cut_name_has(name, "parent manager supervisor boss referr* reports reply"))
        return ROLE_IN_OWN_TABLE;
    bool is_person = cut_name_is_identifier(name) &&
                     cut_name_has(name, "by owner author creator assignee manager supervisor rep "
                                        "reviewer approver sender recipient");
    return is_person && cut_name_has(cut_last_word(link->to->name),
                                     "user users employee employees staff person people")
               ? ROLE_OF_A_PERSON
               : NO_ROLE;
}

/* Small numbers are found in any key that counts from 1, so they must also span its range. */
static bool is_more_than_chance(const cut_found_link *link) {
    const cut_found_column *column = link->parts.items[0];
    const cut_found_column *key = link->key->parts.items[0];
    if (column->distinct < 2 || column->type != key->type || strcmp(column->name, "id") == 0)
        return false;
    if (column->type == CUT_STRING || find_role(link) != NO_ROLE) return true;
    if (link->from == link->to || (column->distinct < SOME_NUMBERS && key->range.least <= 1))
        return false;
    double span = (double)(column->range.greatest - column->range.least) /
                  (double)(key->range.greatest - key->range.least + 1);
    return cut_name_is_identifier(column->name) ? span >= 0.7
                                                : span >= 0.9 && column->distinct >= MANY_NUMBERS;
}

/* Two tables with one primary key could each refer to the other; the one that it is named after
 * comes first, and else the larger. */
static bool comes_first(cut_arena *arena, const cut_found_link *link) {
    const char *name = link->parts.items[0]->name;
    /* customer_id is named after customers more than after churned_customers. */
    if (link->parts.count == 1 && cut_name_is_own_key(arena, name, link->from->name) &&
        cut_column_names_table(arena, name, link->from->name) >=
            cut_column_names_table(arena, name, link->to->name))
        return false;
    if (link->key != link->to->keys.items) return false;
    if (cut_name_is_own_key(arena, link->key->parts.items[0]->name, link->to->name) &&
        link->parts.count == 1)
        return true;
    if (!link->to->date != !link->from->date) return !link->to->date;
    return link->to->rows != link->from->rows ? link->to->rows > link->from->rows
                                              : strcmp(link->to->name, link->from->name) < 0;
}

static bool is_borne_out(const cut_found_link *link, evidence names) {
    bool is_primary = link->key == link->to->keys.items;
    /* What is not in a part of a table may be in the rest. */
    bool is_unknown = link->inclusion < 0 || link->to->is_partial;
    if (names == BY_VALUES)
        return is_primary && link->inclusion >= NEARLY_ALL_VALUES && is_more_than_chance(link);
    if (!is_primary) return link->inclusion >= NEARLY_ALL_VALUES;
    return is_unknown || link->inclusion >= (names == BY_LOOSE_NAME ? MOST_VALUES : SOME_VALUES);
}

typedef struct {
    cut_found_link link;
    evidence names;
    double score;
} candidate;

/* Whether it has most of the numbers from 1 up, so that any small number is found in it. */
static bool is_counter(const cut_found_column *key) {
    return key->type == CUT_INT && key->range.least >= 0 && key->range.least <= 1 &&
           key->range.greatest <= 2 * (int64_t)key->distinct;
}

/* payer_id names no table, but it does name a party, and accounts lists parties. */
static bool names_a_party(const cut_found_link *link) {
    return cut_name_has(link->parts.items[0]->name,
                        "payer payee buyer seller sender recipient receiver owner holder borrower "
                        "lender follower followee friend customer client member user") &&
           cut_name_has(cut_last_word(link->to->name),
                        "account* customer* client* member* user* person people");
}

static bool is_ruled_out(cut_arena *arena, const cut_found_link *link, evidence names) {
    const cut_found_column *column = link->parts.items[0];
    /* Some row must refer to none, so an order_number that all orders have is their own. */
    if (link->from == link->to && column->nulls == 0 &&
        (column->distinct == link->from->rows ||
         cut_name_is_own_key(arena, column->name, link->from->name)))
        return true;
    if (column == link->key->parts.items[0]) return true;
    /* Nor is a second name that nearly every row has for itself a reference. */
    if (link->from == link->to && names == BY_VALUES && find_role(link) == NO_ROLE &&
        column->distinct == column->values && column->values * 10 >= link->from->rows * 9)
        return true;
    if (names != BY_TABLE_NAME && is_row_number(arena, column)) return true;
    return cut_is_whole_primary_key(link->from, &link->parts) &&
           (names == BY_VALUES || !comes_first(arena, link));
}

static void consider(cut_arena *arena, cut_found_link link, candidate *best, candidate *refuted) {
    const cut_found_column *key = link.key->parts.items[0];
    evidence names = weigh_names(arena, link.parts.items[0], link.to, key);
    if (is_ruled_out(arena, &link, names)) return;
    link.inclusion = measure_inclusion(&link.parts, link.key);
    bool is_primary = link.key == link.to->keys.items;
    bool is_own = cut_name_is_own_key(arena, key->name, link.to->name);
    double for_role = names == BY_VALUES ? 0.5 * find_role(&link) : 0;
    /* Between equals, the key with the fewest values to spare. */
    candidate this = {link, names,
                      4 * names + 2 * is_own + is_primary + for_role +
                          4 * CUT_MAX(link.inclusion, 0) +
                          0.1 / (double)(link.key->values.count + 1)};
    candidate *kept = is_borne_out(&link, names)            ? best
                      : is_primary && names >= BY_SAME_NAME ? refuted
                                                            : NULL;
    if (kept && (!kept->link.key || this.score > kept->score)) *kept = this;
}

static void add_link(cut_found_schema *schema, cut_found_link link) {
    for (size_t i = 0; i < link.parts.count; i++)
        link.parts.items[i]->is_linked = link.key->parts.items[i]->is_linked = true;
    CUT_ARENA_PUSH(schema->arena, schema->links, link);
}

static void doubt_link(cut_found_schema *schema, const candidate *found, cut_doubt doubt,
                       const char *finding) {
    const cut_found_link *link = &found->link;
    CUT_REMARK(schema->arena, schema->remarks, doubt,
               "%s.%s %s %s.%s, which has %.0f%% of its sampled values", link->from->name,
               link->parts.items[0]->name, finding, link->to->name, link->key->parts.items[0]->name,
               100 * link->inclusion);
}

static bool may_refer(const cut_found_column *column) {
    return (column->type == CUT_INT || column->type == CUT_STRING || column->is_whole) &&
           !cut_name_is_measure(column->name);
}

static bool counts_its_rows(const cut_found_table *table, const cut_found_column *column) {
    return column->type == CUT_INT && column->distinct == table->rows &&
           (column->range.least == 0 || column->range.least == 1) &&
           column->range.greatest - column->range.least + 1 == (int64_t)table->rows;
}

/* Any two tables that count from 1 share values, so only names can bear such a link out. */
static bool rests_on_counting(cut_arena *arena, const candidate *found) {
    const cut_found_link *link = &found->link;
    const cut_found_column *column = link->parts.items[0];
    if (!is_counter(link->key->parts.items[0])) return false;
    if (found->names == BY_VALUES) return find_role(link) == NO_ROLE && !names_a_party(link);
    if (!counts_its_rows(link->from, column) ||
        cut_column_names_table(arena, column->name, link->to->name) != CUT_NAMES_OTHER)
        return false;
    return link->from->rows != link->to->rows ||
           cut_name_has(cut_last_word(cut_name_stem(arena, column->name)),
                        "record rec entry line serial seq sequence sl sr s obs unique object");
}

/* Beside a commentable_type, a commentable_id is one table's key here and another's there. */
static const cut_found_column *find_kind(cut_arena *arena, const cut_found_link *link) {
    const char *name =
        cut_arena_printf(arena, "%s_type", cut_name_stem(arena, link->parts.items[0]->name));
    CUT_EACH(column, link->from->columns) {
        if (column->distinct > 1 && cut_names_agree(column->name, name)) return column;
    }
    return NULL;
}

static void link_column(cut_found_schema *schema, cut_found_table *table,
                        cut_found_column *column) {
    candidate best = {0};
    candidate refuted = {0};
    cut_arena scratch = {0};
    CUT_EACH(other, schema->tables) {
        CUT_EACH(key, (*other)->keys) {
            if (key->parts.count == 1)
                consider(&scratch, (cut_found_link){table, *other, {{column}, 1}, .key = key},
                         &best, &refuted);
        }
    }
    cut_arena_free(&scratch);
    /* A name that points elsewhere outweighs values that happen to fit. */
    if (refuted.link.key && (!best.link.key || best.names == BY_VALUES)) {
        doubt_link(schema, &refuted, CUT_MINOR_DOUBT, "is not joined, in spite of its name, to");
        return;
    }
    if (!best.link.key) return;
    const cut_found_column *kind = find_kind(schema->arena, &best.link);
    if (kind && best.names == BY_VALUES && column->type == CUT_INT) {
        doubt_link(schema, &best, CUT_MINOR_DOUBT,
                   cut_arena_printf(schema->arena,
                                    "is not joined, since %s may name other tables, to",
                                    kind->name));
        return;
    }
    if (rests_on_counting(schema->arena, &best)) {
        doubt_link(schema, &best, CUT_MINOR_DOUBT,
                   "is not joined, since both may only count from 1, to");
        return;
    }
    add_link(schema, best.link);
    if (best.names == BY_VALUES) {
        doubt_link(schema, &best, CUT_GRAVE_DOUBT, "is joined, by its values alone, to");
    } else if (best.link.inclusion >= 0 && best.link.inclusion < NEARLY_ALL_VALUES) {
        doubt_link(schema, &best, CUT_MINOR_DOUBT,
                   "is joined, though many rows will find no match, to");
    }
}

static cut_found_column *find_part(cut_arena *arena, const cut_found_link *link,
                                   const cut_found_column *part) {
    const char *after_table =
        cut_arena_printf(arena, "%s_%s", cut_table_subject(arena, link->to->name), part->name);
    cut_found_column *found = NULL;
    CUT_EACH(column, link->from->columns) {
        bool fits = part->type == CUT_TIMESTAMP ? column->type == CUT_TIMESTAMP : may_refer(column);
        if (!fits || cut_parts_hold(&link->parts, column)) continue;
        if (cut_names_agree(column->name, after_table)) return column;
        if (cut_names_agree(without_mark(column->name), without_mark(part->name))) found = column;
    }
    return found;
}

static void link_composite(cut_found_schema *schema, cut_found_link link) {
    while (link.parts.count < link.key->parts.count) {
        cut_found_column *part =
            find_part(schema->arena, &link, link.key->parts.items[link.parts.count]);
        if (!part) return;
        link.parts.items[link.parts.count++] = part;
    }
    if (cut_is_whole_primary_key(link.from, &link.parts) && !comes_first(schema->arena, &link))
        return;
    link.inclusion = measure_inclusion(&link.parts, link.key);
    if (link.inclusion >= NEARLY_ALL_VALUES) add_link(schema, link);
}

static void link_as_declared(cut_found_schema *schema, cut_found_table *table,
                             cut_found_column *column) {
    CUT_EACH(other, schema->tables) {
        cut_found_link link = {
            table, *other, {{column}, 1}, cut_key_of(*other, column->refers_to), .inclusion = -1};
        if (!link.key) continue;
        if (!link.to->is_partial) link.inclusion = measure_inclusion(&link.parts, link.key);
        add_link(schema, link);
    }
}

void cut_find_links(cut_found_schema *schema) {
    CUT_EACH(table, schema->tables) {
        CUT_EACH(column, (*table)->columns) {
            if (column->refers_to) link_as_declared(schema, *table, column);
            if (!column->refers_to && may_refer(column)) link_column(schema, *table, column);
        }
        CUT_EACH(other, schema->tables) {
            const cut_found_key *key = (*other)->keys.items;
            if (other != table && key && key->parts.count > 1)
                link_composite(schema, (cut_found_link){.from = *table, .to = *other, .key = key});
        }
    }
}

static bool match_types(cut_found_column *a, cut_found_column *b) {
    if (a->type == CUT_FLOAT) a->type = CUT_INT;
    if (a->type == b->type) return false;
    a->type = b->type = CUT_STRING;
    return true;
}

void cut_match_link_types(cut_found_schema *schema) {
    /* A column with no values must not turn a key into text. */
    CUT_EACH(link, schema->links) {
        cut_found_column *column = link->parts.items[0];
        if (!column->example && !column->has_schema) column->type = link->key->parts.items[0]->type;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        CUT_EACH(link, schema->links) {
            for (size_t i = 0; i < link->parts.count; i++)
                has_changed |= match_types(link->parts.items[i], link->key->parts.items[i]);
        }
    }
}
