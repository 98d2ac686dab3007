#include "service/sink/timers.h"

#include <stdlib.h>
#include <string.h>

#include "graph/file/draft.h"

/* Moving on reads the rows of many keys, so it looks far enough ahead for that to be rare. */
#define REACH_US (3600 * CUT_SECOND_US)
enum { OPEN_BYTES = 4000 };
_Static_assert(CUT_MOST_NODES <= 256, "an entry names its node in one byte");

static void clear_slot(cut_timers *timers, cut_timers_slot *slot) {
    CUT_EACH(spilled, slot->spilled) cut_spill_drop(timers->spill, spilled);
    free(slot->spilled.items);
    cut_buffer_free(&slot->open);
    *slot = (cut_timers_slot){0};
}

void cut_timers_free(cut_timers *timers) {
    CUT_EACH(slot, timers->slots) clear_slot(timers, slot);
    for (size_t i = 0; i < CUT_COUNT_OF(timers->later); i++) clear_slot(timers, &timers->later[i]);
    free(timers->slots.items);
    cut_spill_free(timers->spill);
    *timers = (cut_timers){0};
}

void cut_timers_restart(cut_timers *timers, int64_t start_us, int64_t every_us,
                        const cut_limits *limits) {
    cut_timers_free(timers);
    *timers = (cut_timers){
        .start_us = start_us, .every_us = every_us, .spill = cut_spill_new(limits->lookup_bytes)};
    size_t count = CUT_MIN((size_t)(REACH_US / every_us + 1), limits->timer_cuts);
    timers->slots.items = cut_alloc(count, sizeof(cut_timers_slot));
    timers->slots.count = count;
}

static int64_t last_cut(const cut_timers *timers) {
    return timers->start_us + (int64_t)timers->slots.count * timers->every_us;
}

static cut_timers_slot *slot_for(cut_timers *timers, int64_t moment_us) {
    if (cut_timers_reaches(timers, moment_us))
        return &timers->slots.items[(moment_us - timers->start_us - 1) / timers->every_us];
    timers->later_count++;
    return &timers->later[63 - __builtin_clzll((uint64_t)(moment_us ^ last_cut(timers)))];
}

cut_status cut_timers_add(cut_timers *timers, int64_t moment_us, size_t node, cut_type type,
                          cut_cell key, cut_error *err) {
    cut_timers_slot *slot = slot_for(timers, moment_us);
    cut_buffer_add(&slot->open, &moment_us, sizeof moment_us);
    cut_buffer_add_byte(&slot->open, (char)node);
    type == CUT_STRING
        ? cut_buffer_add(&slot->open, key.string, sizeof(cut_string) + key.string->size)
        : cut_buffer_add(&slot->open, &key, sizeof key);
    if (slot->open.size < OPEN_BYTES) return CUT_OK;
    cut_spilled spilled;
    cut_status status = cut_spill_put(timers->spill, cut_bytes_of(&slot->open), &spilled, err);
    if (status == CUT_OK) CUT_PUSH(slot->spilled, spilled);
    slot->open.size = 0;
    return status;
}

/* A key whose moment is still out of reach is added again. */
static cut_status read_entries(cut_timers *timers, cut_bytes entries, cut_key_bag *bags,
                               size_t *count, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t at = 0; status == CUT_OK && at < entries.size; ++*count) {
        int64_t moment_us = 0;
        memcpy(&moment_us, entries.bytes + at, sizeof moment_us);
        size_t node = (uint8_t)entries.bytes[at + sizeof moment_us];
        at += sizeof moment_us + 1;
        cut_cell key = {.string = (const cut_string *)(entries.bytes + at)};
        cut_type type = bags[node].layout.key_type;
        if (type != CUT_STRING) memcpy(&key, entries.bytes + at, sizeof key);
        at += type == CUT_STRING ? sizeof(cut_string) + key.string->size : sizeof key;
        status = cut_timers_reaches(timers, moment_us)
                     ? cut_key_bag_add(&bags[node], &(cut_column){.type = type, .cells = &key},
                                       NULL, 1, err)
                     : cut_timers_add(timers, moment_us, node, type, key, err);
    }
    return status;
}

static cut_status empty_slot(cut_timers *timers, cut_timers_slot *place, cut_key_bag *bags,
                             size_t *count, cut_error *err) {
    cut_timers_slot slot = *place;
    *place = (cut_timers_slot){0};
    cut_status status = read_entries(timers, cut_bytes_of(&slot.open), bags, count, err);
    CUT_EACH(spilled, slot.spilled) {
        cut_blob blob = {0};
        if (status == CUT_OK)
            status = cut_spill_get(timers->spill, spilled, 0, spilled->size, &blob, err);
        if (status == CUT_OK) status = read_entries(timers, blob.bytes, bags, count, err);
        cut_blob_release(&blob);
    }
    clear_slot(timers, &slot);
    return status;
}

cut_status cut_timers_fire(cut_timers *timers, int64_t cut_us, cut_key_bag *bags, cut_error *err) {
    cut_status status = CUT_OK;
    size_t end =
        CUT_MIN((size_t)((cut_us - timers->start_us) / timers->every_us), timers->slots.count);
    while (status == CUT_OK && timers->next_slot < end)
        status =
            empty_slot(timers, &timers->slots.items[timers->next_slot++], bags, &(size_t){0}, err);
    return status;
}

/* The moments under higher bits than the last cut's highest changed one are where they belong. */
cut_status cut_timers_move_on(cut_timers *timers, int64_t start_us, cut_key_bag *bags,
                              cut_error *err) {
    int64_t earlier_us = last_cut(timers);
    timers->start_us = start_us;
    timers->next_slot = 0;
    int highest = 63 - __builtin_clzll((uint64_t)(earlier_us ^ last_cut(timers)));
    size_t count = 0;
    cut_status status = CUT_OK;
    for (int bit = 0; status == CUT_OK && bit <= highest; bit++)
        status = empty_slot(timers, &timers->later[bit], bags, &count, err);
    timers->later_count -= count;
    return status;
}
