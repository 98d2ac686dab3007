#include "discover/primary_key.h"

#include "discover/words.h"

enum { MOST_KEYS = 3, MOST_CANDIDATES = 10, TRIAL_ROWS = 4096 };

typedef struct {
    cut_found_table *table;
    const cut_value_hashes *cells;
    size_t rows;
    uint64_t *slots; /* Room for a hash table of all the rows. */
    cut_arena *arena;
} key_search;

static int slot_bits(size_t rows) { return 64 - __builtin_clzll(2 * rows + 1); }

static uint64_t hash_row(const key_search *search, const cut_key_parts *parts, size_t row) {
    const cut_value_hashes *cells[CUT_MOST_KEY_PARTS];
    for (size_t i = 0; i < parts->count; i++)
        cells[i] = &search->cells[parts->items[i] - search->table->columns.items];
    return cut_hash_of_parts(cells, parts->count, row);
}

/* Counts the distinct values in the first rows; or, with stops_at_repeat, up to the first repeat.
 */
static size_t count_distinct(const key_search *search, const cut_key_parts *parts, size_t rows,
                             bool stops_at_repeat) {
    int bits = slot_bits(rows);
    size_t mask = ((size_t)1 << bits) - 1;
    memset(search->slots, 0, (mask + 1) * sizeof *search->slots);
    size_t count = 0;
    for (size_t row = 0; row < rows && !(stops_at_repeat && count < row); row++) {
        uint64_t hash = hash_row(search, parts, row);
        if (hash == 0) continue;
        size_t slot = hash >> (64 - bits);
        while (search->slots[slot] && search->slots[slot] != hash) slot = (slot + 1) & mask;
        count += search->slots[slot] == 0;
        search->slots[slot] = hash;
    }
    return count;
}

/* Most trials fail early, and are spared the clearing of a large table. */
static bool is_unique(const key_search *search, const cut_key_parts *parts) {
    size_t few = CUT_MIN(search->rows, TRIAL_ROWS);
    return count_distinct(search, parts, few, true) == few &&
           count_distinct(search, parts, search->rows, true) == search->rows;
}

static int by_value(const void *left, const void *right) {
    return (*(const uint32_t *)left > *(const uint32_t *)right) -
           (*(const uint32_t *)left < *(const uint32_t *)right);
}

static void add_key(const key_search *search, cut_key_parts parts) {
    cut_found_key key = {parts, {.items = CUT_ARRAY(search->arena, uint32_t, search->rows + 1)}};
    for (size_t row = 0; row < search->rows; row++) {
        uint64_t hash = hash_row(search, &parts, row);
        if (hash) key.values.items[key.values.count++] = (uint32_t)(hash >> 32);
    }
    qsort(key.values.items, key.values.count, sizeof(uint32_t), by_value);
    CUT_ARENA_PUSH(search->arena, search->table->keys, key);
}

bool cut_key_has(const cut_found_key *key, uint64_t hash) {
    uint32_t value = (uint32_t)(hash >> 32);
    return bsearch(&value, key->values.items, key->values.count, sizeof value, by_value) != NULL;
}

const cut_found_key *cut_key_of(const cut_found_table *table, const cut_found_column *column) {
    CUT_EACH(key, table->keys) {
        if (key->parts.count == 1 && key->parts.items[0] == column) return key;
    }
    return NULL;
}

bool cut_has_plain_key(const cut_found_table *table) {
    if (table->keys.count == 0) return false;
    const cut_key_parts *parts = &table->keys.items[0].parts;
    for (size_t i = 0; i < parts->count; i++) {
        if (parts->items[i]->type == CUT_TIMESTAMP ||
            !cut_name_is_identifier(parts->items[i]->name))
            return false;
    }
    return true;
}

static cut_key_parts alone(cut_found_column *column) { return (cut_key_parts){{column}, 1}; }

static bool may_be_key(const cut_found_column *column) {
    return (column->type == CUT_INT || column->type == CUT_STRING) &&
           !cut_name_is_measure(column->name);
}

static bool is_unique_alone(const key_search *search, const cut_found_column *column) {
    return may_be_key(column) && search->rows > 0 && column->distinct == search->rows;
}

/* A time of change that tells apart the records of one key. */
static const cut_found_column *find_version(const key_search *search, cut_found_column *key) {
    CUT_EACH(column, search->table->columns) {
        if (column->type == CUT_TIMESTAMP && column->nulls == 0 &&
            cut_name_has(column->name, "updat* modif* chang* version effective valid snapshot") &&
            !cut_name_has(column->name, "to until end") &&
            count_distinct(search, &(cut_key_parts){{key, column}, 2}, search->rows, false) * 10 >=
                key->values * 9)
            return column;
    }
    return NULL;
}

/* A column that is named as the key is one, even with a few faults. */
static bool take_named_key(const key_search *search, cut_found_column *column) {
    cut_found_table *table = search->table;
    if (!may_be_key(column) || !cut_name_is_own_key(search->arena, column->name, table->name) ||
        column->nulls * 20 > search->rows)
        return false;
    size_t repeats = table->envelope ? 0 : column->values - column->distinct;
    if (repeats > 0) table->version = find_version(search, column);
    bool is_plain_id = strcmp(column->name, "id") == 0;
    /* A topic sends a row again whenever it changes. */
    if (!table->version && !table->is_topic && repeats * (is_plain_id ? 2 : 10) > column->values)
        return false;
    if (table->version) {
        CUT_DOUBT(search->arena, table->remarks,
                  "%s repeats, so records are taken as versions of a row, in the order of %s",
                  column->name, table->version->name);
    } else if (repeats > 0) {
        CUT_DOUBT(
            search->arena, table->remarks,
            "%s is taken as the primary key, though %zu rows repeat an earlier one's; a parent "
            "or a lookup keeps the last of them, and a reduced node counts them all",
            column->name, repeats);
    }
    table->quarantines |= column->nulls > 0;
    if (column->nulls > 0)
        CUT_DOUBT(search->arena, table->remarks,
                  "%s is missing in %zu of its rows, which are quarantined where the primary key "
                  "is needed",
                  column->name, column->nulls);
    add_key(search, alone(column));
    return true;
}

/* A unique customer_id in the third place of a few orders is chance; in the first, it is a key. */
static bool take_single_key(const key_search *search) {
    cut_found_table *table = search->table;
    for (int wants_unique = 1; wants_unique >= 0; wants_unique--) {
        CUT_EACH(column, table->columns) {
            if ((!wants_unique || is_unique_alone(search, column)) &&
                take_named_key(search, column))
                return true;
        }
    }
    cut_found_column *chosen =
        is_unique_alone(search, table->columns.items) ? table->columns.items : NULL;
    CUT_EACH(column, table->columns) {
        if (is_unique_alone(search, column) && cut_name_is_identifier(column->name) &&
            (!chosen || !cut_name_is_identifier(chosen->name)))
            chosen = column;
    }
    if (chosen) add_key(search, alone(chosen));
    return chosen != NULL;
}

/* How likely a column is to be a part of a key; 0 if it cannot be. */
static int part_weight(const key_search *search, const cut_found_column *column) {
    if (column->nulls > 0 || column->distinct < 2) return 0;
    if (column->type == CUT_TIMESTAMP) return cut_is_message_time(column) ? 0 : 3;
    if (!may_be_key(column) || column->distinct == search->rows) return 0;
    if (cut_name_is_identifier(column->name) || cut_name_has(column->name, "line seq* position"))
        return 4;
    return column->type == CUT_STRING && !column->is_prose ? 2 : 1;
}

typedef struct {
    cut_found_column *candidates[MOST_CANDIDATES]; /* The likeliest first. */
    size_t count;
    cut_key_parts best;
    int best_weight;
} combinations;

static void try_combinations(const key_search *search, combinations *all, cut_key_parts parts,
                             size_t size, size_t next) {
    for (; parts.count < size && next < all->count; next++) {
        cut_key_parts longer = parts;
        longer.items[longer.count++] = all->candidates[next];
        try_combinations(search, all, longer, size, next + 1);
    }
    int weight = 0;
    double most_values = 1;
    for (size_t i = 0; i < parts.count; i++) {
        weight += part_weight(search, parts.items[i]);
        most_values *= (double)parts.items[i]->distinct;
    }
    if (parts.count < size || weight <= all->best_weight || most_values < (double)search->rows ||
        !is_unique(search, &parts))
        return;
    all->best = parts;
    all->best_weight = weight;
}

static void take_composite_key(const key_search *search) {
    combinations all = {0};
    for (int weight = 4; weight > 0; weight--) {
        CUT_EACH(column, search->table->columns) {
            if (all.count < MOST_CANDIDATES && part_weight(search, column) == weight)
                all.candidates[all.count++] = column;
        }
    }
    for (size_t size = 2; size <= CUT_MOST_KEY_PARTS && all.best.count == 0; size++)
        try_combinations(search, &all, (cut_key_parts){0}, size, 0);
    cut_key_parts in_order = {0};
    CUT_EACH(column, search->table->columns) {
        if (cut_parts_hold(&all.best, column)) in_order.items[in_order.count++] = column;
    }
    if (in_order.count > 0) add_key(search, in_order);
}

/* Other tables may refer to a row by its email or its code. */
static void add_other_keys(const key_search *search) {
    cut_found_table *table = search->table;
    CUT_EACH(column, table->columns) {
        bool is_taken =
            table->keys.count > 0 && cut_parts_hold(&table->keys.items[0].parts, column);
        if (table->keys.count < MOST_KEYS && !is_taken && is_unique_alone(search, column) &&
            (cut_name_is_identifier(column->name) ||
             (column->type == CUT_STRING && !column->is_prose)))
            add_key(search, alone(column));
    }
}

/* Changes cannot be applied without a key. */
static void settle_key_of_changes(const key_search *search) {
    cut_found_table *table = search->table;
    CUT_EACH(column, table->columns) {
        if (table->keys.count == 0 && may_be_key(column)) add_key(search, alone(column));
    }
    if (table->keys.count > 0 &&
        !cut_name_is_own_key(search->arena, table->keys.items[0].parts.items[0]->name, table->name))
        CUT_DOUBT(search->arena, table->remarks,
                  "check that the primary key is the database's own, since each change replaces "
                  "the row with that key");
}

void cut_find_keys(cut_found_table *table, const cut_value_hashes *cells, cut_arena *arena) {
    key_search search = {table, cells, cells[0].count, NULL, arena};
    search.slots = cut_alloc((size_t)1 << slot_bits(search.rows), sizeof *search.slots);
    for (size_t i = 0; i < table->columns.count; i++) {
        cut_found_column *column = &table->columns.items[i];
        CUT_EACH(cell, cells[i]) column->nulls += *cell == 0;
        column->values = search.rows - column->nulls;
        cut_key_parts parts = alone(column);
        column->distinct = count_distinct(&search, &parts, search.rows, false);
    }
    if (table->declared_key.count > 0) {
        add_key(&search, table->declared_key);
    } else if (!take_single_key(&search)) {
        take_composite_key(&search);
    }
    add_other_keys(&search);
    CUT_EACH(column, table->columns) {
        if (column->is_referred_to && !cut_key_of(table, column)) add_key(&search, alone(column));
    }
    if (table->envelope) settle_key_of_changes(&search);
    free(search.slots);
}
