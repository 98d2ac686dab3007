/* discover/rhythm.c: how each foreign key's rows are spread in time. It reads a table's date and
 * foreign keys once more, and holds a hash of each for the rows of one table at a time. */
#include "base/timestamp.h"
#include "discover/probe.h"
#include "discover/profile.h"
#include "discover/steps.h"

#define NO_TIME INT64_MIN
/* A key is steady if it stays from one date to the next this often, and not by lack of choice. */
#define STEADY_SHARE 0.75
enum { FEWEST_STEPS = 20, FEWEST_CHOICES = 5 };

typedef CUT_LIST(int64_t) numbers;

/* Some keys of a table, and its own date if it has one, in each row of its sample. */
typedef struct {
    const cut_found_table *table;
    CUT_LIST(const cut_key_parts *) keys;
    cut_value_hashes *hashes; /* For each key. */
    numbers times_us;
} keyed_rows;

typedef struct {
    uint64_t key;
    int64_t time_us;
    size_t row;
} dated_key;
typedef CUT_LIST(dated_key) dated_keys;

static uint64_t hash_key(const cut_column *parts, size_t count, size_t row) {
    uint64_t hashes[CUT_MOST_KEY_PARTS] = {0};
    cut_value_hashes cells[CUT_MOST_KEY_PARTS];
    const cut_value_hashes *each[CUT_MOST_KEY_PARTS];
    for (size_t i = 0; i < count; i++) {
        if (!cut_is_null(&parts[i], row))
            hashes[i] = cut_hash_of_key_text(cut_bytes_of_string(parts[i].cells[row].string));
        cells[i] = (cut_value_hashes){.items = &hashes[i], .count = 1};
        each[i] = &cells[i];
    }
    return cut_hash_of_parts(each, count, 0);
}

static void take_rows(void *context, const cut_column *columns, size_t count) {
    keyed_rows *rows = context;
    for (size_t key = 0; key < rows->keys.count; key++) {
        size_t parts = rows->keys.items[key]->count;
        for (size_t row = 0; row < count; row++)
            CUT_PUSH(rows->hashes[key], hash_key(columns, parts, row));
        columns += parts;
    }
    for (size_t row = 0; row < count; row++) {
        int64_t time_us = 0;
        bool has_time =
            rows->table->date && !cut_is_null(columns, row) &&
            cut_read_found_time(rows->table->date, cut_bytes_of_string(columns->cells[row].string),
                                &time_us);
        CUT_PUSH(rows->times_us, has_time ? time_us : NO_TIME);
    }
}

static cut_status read_rows(const cut_found_schema *schema, keyed_rows *rows, cut_error *err) {
    const cut_found_table *table = rows->table;
    CUT_LIST(cut_probed_field) fields = {0};
    CUT_EACH(key, rows->keys) {
        for (size_t i = 0; i < (*key)->count; i++)
            CUT_ARENA_PUSH(schema->arena, fields, cut_field_to_probe(table, (*key)->items[i]));
    }
    if (table->date) CUT_ARENA_PUSH(schema->arena, fields, cut_field_to_probe(table, table->date));
    rows->hashes = CUT_ZEROED(schema->arena, cut_value_hashes, rows->keys.count);
    cut_probe probe = {.source = table->source,
                       .most_records = cut_most_sampled_records(fields.count),
                       .fields = fields.items,
                       .field_count = fields.count,
                       .take = take_rows,
                       .context = rows};
    cut_probed probed;
    return cut_probe_read(schema, &probe, &probed, err);
}

static void free_rows(keyed_rows *rows) {
    for (size_t i = 0; rows->hashes && i < rows->keys.count; i++) free(rows->hashes[i].items);
    free(rows->times_us.items);
}

static int by_key(const void *left, const void *right) {
    const dated_key *a = left;
    const dated_key *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int by_key_and_time(const void *left, const void *right) {
    const dated_key *a = left;
    const dated_key *b = right;
    if (a->key != b->key) return by_key(left, right);
    if (a->time_us != b->time_us) return a->time_us > b->time_us ? 1 : -1;
    return (a->row > b->row) - (a->row < b->row);
}

/* The rows that have both. The caller frees the items. */
static dated_keys sort_by_key(const keyed_rows *rows, size_t key) {
    dated_keys sorted = {0};
    for (size_t row = 0; row < rows->times_us.count; row++) {
        dated_key next = {rows->hashes[key].items[row], rows->times_us.items[row], row};
        if (next.key && next.time_us != NO_TIME) CUT_PUSH(sorted, next);
    }
    if (sorted.count > 0) qsort(sorted.items, sorted.count, sizeof(dated_key), by_key_and_time);
    return sorted;
}

/* Gives the rows the dates of the events that one of their keys refers to. */
static cut_status borrow_times(const cut_found_schema *schema, cut_found_table *table,
                               keyed_rows *rows, size_t key, cut_error *err) {
    keyed_rows events = {.table = table->dated_by->to};
    CUT_ARENA_PUSH(schema->arena, events.keys, &table->dated_by->key->parts);
    cut_status status = read_rows(schema, &events, err);
    dated_keys dates = sort_by_key(&events, 0);
    numbers found = {0};
    cut_latest_dates latest = {0};
    for (size_t row = 0; dates.count > 0 && row < rows->times_us.count; row++) {
        const dated_key *event = bsearch(&(dated_key){.key = rows->hashes[key].items[row]},
                                         dates.items, dates.count, sizeof(dated_key), by_key);
        if (!event) continue;
        rows->times_us.items[row] = event->time_us;
        CUT_PUSH(found, event->time_us);
        cut_latest_dates_add(&latest, event->time_us);
    }
    if (found.count > 0)
        table->span =
            cut_range_of_times(found.items, found.count, cut_latest_dates_newest(&latest));
    free(found.items);
    free(dates.items);
    free_rows(&events);
    return status;
}

/* It frees the numbers, and gives 0 for none. */
static int64_t take_percentile(numbers *all, size_t percent) {
    if (all->count == 0) return 0;
    cut_sort_numbers(all->items, all->count);
    int64_t value = all->items[all->count * percent / 100];
    free(all->items);
    return value;
}

/* Whether a sorted row is its key's first at a later date. */
static bool is_step(const dated_key *row) {
    return row->key == row[-1].key && row->time_us != row[-1].time_us;
}

static cut_rhythm measure(const dated_keys *sorted) {
    numbers gaps_us = {0};
    numbers dates = {0}; /* Of each key. */
    for (size_t i = 0; i < sorted->count; i++) {
        const dated_key *row = &sorted->items[i];
        if (i == 0 || row->key != row[-1].key) {
            CUT_PUSH(dates, 1);
        } else if (is_step(row)) {
            CUT_PUSH(gaps_us, row->time_us - row[-1].time_us);
            dates.items[dates.count - 1]++;
        }
    }
    cut_rhythm rhythm = {.rows_per_date = (double)sorted->count /
                                          (double)CUT_MAX(gaps_us.count + dates.count, 1)};
    rhythm.gap_us = take_percentile(&gaps_us, 50);
    rhythm.many_dates = (size_t)take_percentile(&dates, 90);
    return rhythm;
}

static bool is_steady(const dated_keys *sorted, const cut_value_hashes *other) {
    size_t steps = 0;
    size_t stays = 0;
    for (size_t i = 1; i < sorted->count; i++) {
        const dated_key *row = &sorted->items[i];
        if (!is_step(row)) continue;
        steps++;
        stays += other->items[row->row] && other->items[row->row] == other->items[row[-1].row];
    }
    return steps >= FEWEST_STEPS && (double)stays >= STEADY_SHARE * (double)steps;
}

/* A status that nearly all rows share would stay by chance. */
static bool offers_a_choice(const cut_found_link *link) {
    const cut_found_column *column = link->parts.items[0];
    size_t leads = 0; /* As in a vote for the majority. */
    uint64_t leader = 0;
    CUT_EACH(hash, column->kept) {
        if (leads == 0) leader = *hash;
        leads = *hash == leader ? leads + 1 : leads - 1;
    }
    return link->parts.count == 1 && column->distinct >= FEWEST_CHOICES &&
           leads * 2 < column->kept.count;
}

static cut_status measure_table(cut_found_schema *schema, cut_found_table *table, cut_error *err) {
    CUT_LIST(cut_found_link *) links = {0};
    keyed_rows rows = {.table = table};
    size_t dating_key = 0;
    CUT_EACH(link, schema->links) {
        if (link->from != table) continue;
        if (link == table->dated_by) dating_key = links.count;
        CUT_ARENA_PUSH(schema->arena, links, link);
        CUT_ARENA_PUSH(schema->arena, rows.keys, &link->parts);
    }
    if (links.count == 0) return CUT_OK;
    cut_status status = read_rows(schema, &rows, err);
    if (status == CUT_OK && table->dated_by)
        status = borrow_times(schema, table, &rows, dating_key, err);
    for (size_t i = 0; status == CUT_OK && i < links.count; i++) {
        dated_keys sorted = sort_by_key(&rows, i);
        cut_rhythm *rhythm = &links.items[i]->rhythm;
        *rhythm = measure(&sorted);
        for (size_t other = 0; other < links.count; other++) {
            if (other != i && offers_a_choice(links.items[other]) &&
                is_steady(&sorted, &rows.hashes[other]))
                CUT_ARENA_PUSH(schema->arena, rhythm->steady_links, links.items[other]);
        }
        free(sorted.items);
    }
    free_rows(&rows);
    return status;
}

cut_status cut_measure_rhythms(cut_found_schema *schema, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(table, schema->tables) {
        if (status == CUT_OK && cut_table_date(*table) && (*table)->rows > 0)
            status = measure_table(schema, *table, err);
    }
    return status;
}
