#include "service/sink/agenda.h"

#include "base/timestamp.h"
#include "graph/file/draft.h"

/* Filling it takes a pass over every table, so it looks far enough ahead for that to be rare. */
#define REACH_US (3600 * CUT_SECOND_US)
enum { OPEN_BYTES = 4000 };
_Static_assert(CUT_MOST_NODES <= 256, "an entry names its node in one byte");

static void clear_slot(cut_agenda *agenda, cut_agenda_slot *slot) {
    CUT_EACH(spilled, slot->spilled) cut_spill_drop(agenda->spill, spilled);
    free(slot->spilled.items);
    cut_buffer_free(&slot->open);
    *slot = (cut_agenda_slot){0};
}

void cut_agenda_free(cut_agenda *agenda) {
    CUT_EACH(slot, agenda->slots) clear_slot(agenda, slot);
    free(agenda->slots.items);
    cut_spill_free(agenda->spill);
    *agenda = (cut_agenda){0};
}

void cut_agenda_restart(cut_agenda *agenda, int64_t start_us, int64_t every_us,
                        const cut_limits *limits) {
    cut_agenda_free(agenda);
    *agenda = (cut_agenda){
        .start_us = start_us, .every_us = every_us, .spill = cut_spill_new(limits->lookup_bytes)};
    size_t count = CUT_MIN((size_t)(REACH_US / every_us + 1), limits->agenda_cuts);
    agenda->slots.items = cut_alloc(count, sizeof(cut_agenda_slot));
    agenda->slots.count = count;
}

cut_status cut_agenda_add(cut_agenda *agenda, int64_t moment_us, size_t node, cut_type type,
                          cut_cell key, cut_error *err) {
    cut_agenda_slot *slot =
        &agenda->slots.items[(moment_us - agenda->start_us - 1) / agenda->every_us];
    cut_buffer_add_byte(&slot->open, (char)node);
    type == CUT_STRING
        ? cut_buffer_add(&slot->open, key.string, sizeof(cut_string) + key.string->size)
        : cut_buffer_add(&slot->open, &key, sizeof key);
    if (slot->open.size < OPEN_BYTES) return CUT_OK;
    cut_spilled spilled;
    cut_status status = cut_spill_put(agenda->spill, cut_bytes_of(&slot->open), &spilled, err);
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

cut_status cut_agenda_hand_over(cut_agenda *agenda, int64_t cut_us, cut_key_bag *bags,
                                cut_error *err) {
    cut_status status = CUT_OK;
    size_t end = (size_t)((cut_us - agenda->start_us) / agenda->every_us);
    while (status == CUT_OK && agenda->next_slot < end) {
        cut_agenda_slot *slot = &agenda->slots.items[agenda->next_slot++];
        status = read_entries(cut_bytes_of(&slot->open), bags, err);
        CUT_EACH(spilled, slot->spilled) {
            cut_blob blob = {0};
            if (status == CUT_OK)
                status = cut_spill_get(agenda->spill, spilled, 0, spilled->size, &blob, err);
            if (status == CUT_OK) status = read_entries(blob.bytes, bags, err);
            cut_blob_release(&blob);
        }
        clear_slot(agenda, slot);
    }
    return status;
}
