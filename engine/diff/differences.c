#include "engine/diff/differences.h"

#include "base/json.h"
#include "engine/diff/same_values.h"
#include "engine/inspect/report.h"

enum { BYTES_OF_AN_EXAMPLE = 1024, BYTES_OF_A_VALUE = 64 }; /* Beside their text. */

typedef struct {
    cut_record *items;
    size_t count;
} records;

static int compare_pairs(const cut_record *a, const cut_record *b) {
    if (a->key.size != b->key.size) return a->key.size < b->key.size ? -1 : 1;
    int order = memcmp(a->key.bytes, b->key.bytes, a->key.size);
    return order != 0 ? order
                      : (a->head.cut_us > b->head.cut_us) - (a->head.cut_us < b->head.cut_us);
}

/* The rows of one entity at one cut keep their order. */
static int compare_records(const void *left, const void *right) {
    const cut_record *a = left;
    const cut_record *b = right;
    int order = compare_pairs(a, b);
    return order != 0 ? order : (a->values > b->values) - (a->values < b->values);
}

static records sort_records(cut_bytes bytes, cut_arena *arena) {
    CUT_LIST(cut_record) all = {0};
    for (const char *next = bytes.bytes; bytes.size > 0 && next < bytes.bytes + bytes.size;)
        CUT_ARENA_PUSH(arena, all, cut_record_take(&next));
    if (all.count > 1) qsort(all.items, all.count, sizeof(cut_record), compare_records);
    return (records){all.items, all.count};
}

/* Takes the records at the front that have the first one's key and cut. */
static records take_pair(records *rest) {
    records pair = {rest->items, 1};
    while (pair.count < rest->count && compare_pairs(pair.items, &pair.items[pair.count]) == 0)
        pair.count++;
    *rest = (records){rest->items + pair.count, rest->count - pair.count};
    return pair;
}

/* Returns the example that it added, or NULL if there are enough. */
static json_t *count_in(cut_tally *tally, size_t most_examples, const cut_record *record) {
    if ((size_t)tally->rows++ >= most_examples) return NULL;
    if (!tally->examples) tally->examples = json_array();
    json_t *example = json_pack("{s:o,s:o}", "key", cut_report_verbatim(record->key), "cut",
                                cut_json_time(record->head.cut_us));
    json_array_append_new(tally->examples, example);
    return example;
}

static void take_values(records pair, cut_bytes *out) {
    for (size_t i = 0; i < pair.count; i++) out[i] = cut_record_take_value(&pair.items[i]);
}

static json_t *report_values(cut_differences *found, const cut_bytes *values, size_t count,
                             bool as_array) {
    for (size_t i = 0; i < count; i++) found->example_bytes += BYTES_OF_A_VALUE + values[i].size;
    if (!as_array) return cut_report_verbatim(*values);
    json_t *all = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(all, cut_report_verbatim(values[i]));
    return all;
}

static void compare_pair(cut_differences *found, records old, records new) {
    cut_bytes *before = CUT_ARRAY(&found->scratch, cut_bytes, old.count);
    cut_bytes *after = CUT_ARRAY(&found->scratch, cut_bytes, new.count);
    bool is_expanded = old.count > 1 || new.count > 1;
    bool has_changed = old.count != new.count;
    CUT_EACH(column, found->columns) {
        take_values(old, before);
        take_values(new, after);
        bool is_same = old.count == new.count;
        for (size_t i = 0; is_same && i < old.count; i++)
            is_same = cut_are_same_values(before[i], after[i], column->is_rounded);
        if (is_same) continue;
        has_changed = true;
        json_t *example = count_in(&column->changed, found->most_examples, old.items);
        if (!example) continue;
        found->example_bytes += BYTES_OF_AN_EXAMPLE + old.items->key.size;
        json_object_set_new(example, "old", report_values(found, before, old.count, is_expanded));
        json_object_set_new(example, "new", report_values(found, after, new.count, is_expanded));
    }
    found->shared_rows++;
    found->changed_rows += has_changed;
}

void cut_differences_add(cut_differences *found, cut_bytes old_records, cut_bytes new_records) {
    cut_arena_reset(&found->scratch);
    records old = sort_records(old_records, &found->scratch);
    records new = sort_records(new_records, &found->scratch);
    while (old.count > 0 || new.count > 0) {
        int order = old.count == 0 ? 1 : new.count == 0 ? -1 : compare_pairs(old.items, new.items);
        if (order < 0) count_in(&found->left, found->most_examples, take_pair(&old).items);
        if (order > 0) count_in(&found->entered, found->most_examples, take_pair(&new).items);
        if (order == 0) compare_pair(found, take_pair(&old), take_pair(&new));
    }
}

json_t *cut_tally_report(const cut_tally *tally) {
    return json_pack("{s:I,s:o}", "rows", tally->rows, "examples",
                     tally->examples ? json_incref(tally->examples) : json_array());
}

void cut_differences_clear(cut_differences *found) {
    CUT_EACH(column, found->columns) json_decref(column->changed.examples);
    json_decref(found->entered.examples);
    json_decref(found->left.examples);
    cut_arena_free(&found->scratch);
}
