#include "service/sink/timers.h"

#include "base/timestamp.h"
#include "graph/file/draft.h"

/* Filling it takes a pass over every table, so it looks far enough ahead for that to be rare. */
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

cut_status cut_timers_add(cut_timers *timers, int64_t moment_us, size_t node, cut_type type,
                          cut_cell key, cut_error *err) {
    cut_timers_slot *slot =
        &timers->slots.items[(moment_us - timers->start_us - 1) / timers->every_us];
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

static cut_status read_entries(cut_bytes entries, cut_key_bag *bags, cut_error *err) {
    cut_status status = CUT_OK;
    for (size_t at = 0; status == CUT_OK && at < entries.size;) {
        cut_key_bag *bag = &bags[(uint8_t)entries.bytes[at++]];
        cut_cell key = {.string = (const cut_string *)(entries.bytes + at)};
        cut_type type = bag->layout.key_type;
        if (type != CUT_STRING) memcpy(&key, entries.bytes + at, sizeof key);
        at += type == CUT_STRING ? sizeof(cut_string) + key.string->size : sizeof key;
        status = cut_key_bag_add(bag, &(cut_column){.type = type, .cells = &key}, NULL, 1, err);
    }
    return status;
}

cut_status cut_timers_fire(cut_timers *timers, int64_t cut_us, cut_key_bag *bags, cut_error *err) {
    cut_status status = CUT_OK;
    size_t end = (size_t)((cut_us - timers->start_us) / timers->every_us);
    while (status == CUT_OK && timers->next_slot < end) {
        cut_timers_slot *slot = &timers->slots.items[timers->next_slot++];
        status = read_entries(cut_bytes_of(&slot->open), bags, err);
        CUT_EACH(spilled, slot->spilled) {
            cut_blob blob = {0};
            if (status == CUT_OK)
                status = cut_spill_get(timers->spill, spilled, 0, spilled->size, &blob, err);
            if (status == CUT_OK) status = read_entries(blob.bytes, bags, err);
            cut_blob_release(&blob);
        }
        clear_slot(timers, slot);
    }
    return status;
}
