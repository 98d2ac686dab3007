/* The aggregates that keep the first k values in some order: the newest, the oldest, the largest,
 * or by the second part of a pair. A state's bytes are a list of those values, and then their rows'
 * places. */
#include "base/list.h"
#include "base/memory.h"
#include "graph/aggregates/row_place.h"
#include "graph/aggregates/sliding.h"
#include "graph/aggregates/state.h"
#include "graph/pair.h"

/* Each is also the stored id of its state. */
typedef enum { NEWEST = 8, OLDEST, LARGEST, HIGHEST_RANK, LOWEST_RANK } ranking;

static ranking ranking_of(const cut_aggregate *aggregate) {
    return (ranking)aggregate->function->mergeable.state->stored_id;
}

static cut_type type_of(const cut_aggregate *aggregate) {
    return cut_expression_type(aggregate->argument);
}

static size_t count_kept(const cut_aggregate_state *state) {
    return CUT_MIN((size_t)state->count, cut_aggregate_k(state->aggregate));
}

static const cut_string *list_of(const cut_aggregate_state *state) {
    return (const cut_string *)state->bytes->bytes;
}

/* Some values in their order. */
typedef struct {
    size_t count;
    cut_cell *values;
    cut_row_place *places;
} ranked;

static ranked ranked_new(size_t room) {
    return (ranked){0, cut_resize(NULL, room, sizeof(cut_cell)),
                    cut_resize(NULL, room, sizeof(cut_row_place))};
}

static void ranked_free(ranked *items) {
    free(items->values);
    free(items->places);
}

static ranked read_state(const cut_aggregate_state *state) {
    ranked items = ranked_new(count_kept(state));
    const cut_string *list = list_of(state);
    size_t offset = 0;
    for (; items.count < count_kept(state); items.count++)
        cut_list_next(list, type_of(state->aggregate), &offset, &items.values[items.count]);
    memcpy(items.places, list->bytes + list->size, items.count * sizeof(cut_row_place));
    return items;
}

/* The values may lie in the state's own bytes, so the list is made elsewhere first. */
static void write_state(cut_aggregate_state *state, const ranked *items) {
    cut_type type = type_of(state->aggregate);
    cut_string *list = cut_resize(NULL, cut_list_bytes(type, items->values, items->count), 1);
    cut_list_write(type, items->values, items->count, list);
    size_t list_bytes = sizeof *list + list->size;
    size_t place_bytes = items->count * sizeof(cut_row_place);
    char *bytes = cut_aggregate_state_resize(state, list_bytes + place_bytes);
    memcpy(mempcpy(bytes, list, list_bytes), items->places, place_bytes);
    free(list);
}

/* Above 0 if a goes before b by value alone. */
static int compare_values(const cut_aggregate *aggregate, cut_cell a, cut_cell b) {
    ranking order = ranking_of(aggregate);
    if (order == NEWEST || order == OLDEST) return 0;
    if (order == LARGEST) return cut_cell_compare(type_of(aggregate), a, b);
    cut_pair_part first = cut_pair_of(order == HIGHEST_RANK ? a : b).second;
    cut_pair_part second = cut_pair_of(order == HIGHEST_RANK ? b : a).second;
    return cut_cell_compare(first.type, first.cell, second.cell);
}

/* Puts the rows of the first k values in `rows`, and returns their count. The rows are met in the
 * order that settles ties, so by time alone the first k will do. */
static size_t choose_rows(const cut_aggregate *aggregate, const cut_column *values, size_t first,
                          size_t end, uint32_t *rows) {
    ranking order = ranking_of(aggregate);
    size_t k = cut_aggregate_k(aggregate);
    size_t count = 0;
    for (size_t i = 0; i < end - first && (count < k || order > OLDEST); i++) {
        size_t row = order == OLDEST ? first + i : end - 1 - i;
        if (cut_is_null(values, row)) continue;
        size_t place = count;
        while (place > 0 &&
               compare_values(aggregate, values->cells[row], values->cells[rows[place - 1]]) > 0)
            place--;
        if (place == k) continue;
        count = CUT_MIN(count + 1, k);
        memmove(rows + place + 1, rows + place, (count - 1 - place) * sizeof *rows);
        rows[place] = (uint32_t)row;
    }
    return count;
}

static void add(cut_aggregate_state *state, const cut_value_range *range) {
    uint32_t rows[CUT_LARGEST_K];
    size_t count = choose_rows(state->aggregate, range->values, range->first, range->end, rows);
    ranked items = ranked_new(count);
    for (; items.count < count; items.count++) {
        items.values[items.count] = range->values->cells[rows[items.count]];
        items.places[items.count] = cut_place_of_row(range, rows[items.count]);
    }
    write_state(state, &items);
    ranked_free(&items);
}

static bool goes_first(const cut_aggregate_state *into, const ranked *added, size_t a,
                       const ranked *held, size_t b) {
    int order = compare_values(into->aggregate, added->values[a], held->values[b]);
    if (order != 0) return order > 0;
    return cut_row_is_later(added->places[a], held->places[b], into) !=
           (ranking_of(into->aggregate) == OLDEST);
}

static void merge(cut_aggregate_state *into, const cut_aggregate_state *from) {
    ranked held = read_state(into);
    ranked added = read_state(from);
    size_t count = CUT_MIN(held.count + added.count, cut_aggregate_k(into->aggregate));
    ranked merged = ranked_new(count);
    for (size_t a = 0, b = 0; merged.count < count; merged.count++) {
        bool takes_added =
            b == held.count || (a < added.count && goes_first(into, &added, a, &held, b));
        const ranked *source = takes_added ? &added : &held;
        size_t index = takes_added ? a++ : b++;
        merged.values[merged.count] = source->values[index];
        merged.places[merged.count] = source->places[index];
    }
    write_state(into, &merged);
    ranked_free(&held);
    ranked_free(&added);
    ranked_free(&merged);
}

static bool is_sound_item(const cut_aggregate *aggregate, cut_cell item) {
    cut_pair pair;
    return !cut_aggregate_takes_pairs(aggregate->function) ||
           (cut_pair_unpack(item.string, &pair) &&
            pair.first.type == cut_type_kind(aggregate->type));
}

static bool decode(cut_aggregate_state *state, cut_bytes heap) {
    size_t fixed_bytes = sizeof(cut_string) + count_kept(state) * sizeof(cut_row_place);
    if (!cut_decode_state_bytes(state, heap) || state->bytes->size < fixed_bytes ||
        list_of(state)->size != state->bytes->size - fixed_bytes ||
        !cut_list_is_sound(list_of(state), type_of(state->aggregate), count_kept(state)))
        return false;
    cut_cell item;
    for (size_t offset = 0;
         cut_list_next(list_of(state), type_of(state->aggregate), &offset, &item);) {
        if (!is_sound_item(state->aggregate, item)) return false;
    }
    return true;
}

static cut_aggregate_result all_kept(const cut_aggregate_state *state) {
    return (cut_aggregate_result){.value.string = list_of(state)};
}

static cut_aggregate_result first_part(cut_cell pair) {
    cut_pair_part value = cut_pair_of(pair).first;
    return (cut_aggregate_result){.value = value.cell, .is_null = value.is_null};
}

/* The value in the kth pair. */
static cut_aggregate_result last_kept(const cut_aggregate_state *state) {
    if (count_kept(state) < cut_aggregate_k(state->aggregate))
        return (cut_aggregate_result){.is_null = true};
    cut_cell pair = {0};
    for (size_t offset = 0; cut_list_next(list_of(state), CUT_STRING, &offset, &pair);) {
    }
    return first_part(pair);
}

/* A list of the newest or the oldest reads only one end of each range, unless NULLs are there. */
static bool list_ranges(const cut_aggregate *aggregate, const cut_column *values,
                        cut_ranges *ranges, cut_column *out, cut_arena *arena) {
    if (ranges->gap || ranges->changes.starts || (values->nulls && cut_ranges_should_slide(ranges)))
        return false;
    uint32_t rows[CUT_LARGEST_K];
    cut_cell items[CUT_LARGEST_K];
    for (size_t i = 0; i < ranges->count; i++) {
        size_t count = choose_rows(aggregate, values, ranges->first[i], ranges->end[i], rows);
        for (size_t item = 0; item < count; item++) items[item] = values->cells[rows[item]];
        if (!cut_arena_has_room(arena, 0)) return false;
        out->nulls[i] = count == 0;
        out->cells[i].string = count ? cut_list_new(arena, values->type, items, count) : NULL;
    }
    return true;
}

static const cut_state_type newest = {NEWEST, add, merge, NULL, cut_encode_state_bytes, decode};
static const cut_state_type oldest = {OLDEST, add, merge, NULL, cut_encode_state_bytes, decode};
static const cut_state_type largest = {LARGEST, add, merge, NULL, cut_encode_state_bytes, decode};
static const cut_state_type highest = {HIGHEST_RANK,           add,   merge, NULL,
                                       cut_encode_state_bytes, decode};
static const cut_state_type lowest = {LOWEST_RANK, add, merge, NULL, cut_encode_state_bytes,
                                      decode};

const cut_aggregate_function cut_ranked_aggregates[] = {
    {"last_k", CUT_OF_ANYTHING, CUT_TO_LIST, CUT_WITH_K,
     CUT_MERGEABLE(&newest, all_kept, list_ranges)},
    {"first_k", CUT_OF_ANYTHING, CUT_TO_LIST, CUT_WITH_K,
     CUT_MERGEABLE(&oldest, all_kept, list_ranges)},
    {"max_k", CUT_OF_ANYTHING, CUT_TO_LIST, CUT_WITH_K, CUT_MERGEABLE(&largest, all_kept, NULL)},
    {"nth_last", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_WITH_N, CUT_MERGEABLE(&newest, last_kept, NULL)},
    {"arg_max", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_WITH_RANK,
     CUT_MERGEABLE(&highest, last_kept, NULL)},
    {"arg_min", CUT_OF_ANYTHING, CUT_TO_SAME, CUT_WITH_RANK,
     CUT_MERGEABLE(&lowest, last_kept, NULL)},
    {0},
};
