#include "ingest/storable.h"

#include "graph/handover.h"

void cut_mark_outside_slice(const cut_feed_setup *setup, cut_admitted *admitted) {
    if (setup->records->slice_field >= 0 || !(setup->options.keep || setup->options.skip)) return;
    const cut_column *keys = cut_batch_column(&admitted->records, setup->node->key.id);
    for (size_t row = 0; row < admitted->records.rows; row++) {
        if (!cut_is_null(keys, row) &&
            !cut_records_wants_key(setup->records, keys->type, keys->cells[row]))
            admitted->fates[row] |= CUT_RECORD_OUTSIDE;
    }
}

void cut_mark_rows_of_bad_records(cut_admitted *admitted) {
    const cut_batch *rows = &admitted->records;
    const cut_cell *streams = cut_batch_column(rows, CUT_COLUMN_STREAM)->cells;
    const cut_cell *positions = cut_batch_column(rows, CUT_COLUMN_POSITION)->cells;
    for (size_t first = 0, end = 0; first < rows->rows; first = end) {
        bool is_bad = false;
        for (; end < rows->rows && positions[end].integer == positions[first].integer &&
               streams[end].integer == streams[first].integer;
             end++)
            is_bad |= admitted->fates[end] & CUT_RECORD_BAD;
        for (size_t row = first; is_bad && row < end; row++) {
            admitted->fates[row] = CUT_RECORD_BAD;
            admitted->times_us[row] = INT64_MIN;
        }
    }
}

static bool is_keyless(uint8_t fate) { return (fate & ~CUT_RECORD_EARLY) == CUT_RECORD_KEYLESS; }

/* Such a record is in no slice, so each counts it; but a group's shards are added up. */
static bool counts_keyless(const cut_source_options *options) {
    return !options->passes_keyless &&
           !(cut_slice_is_partition(options->keep) && options->keep->partition.index > 0);
}

static cut_batch list_history_keys(const cut_node *node, const cut_admitted *admitted,
                                   cut_arena *arena) {
    uint32_t *unstored = CUT_ARRAY(arena, uint32_t, admitted->records.rows);
    size_t count = 0;
    for (uint32_t row = 0; row < admitted->records.rows; row++) {
        uint8_t fate = admitted->fates[row];
        if (!cut_record_is_stored(node, fate) && !(fate & (CUT_RECORD_BAD | CUT_RECORD_ELSEWHERE)))
            unstored[count++] = row;
    }
    cut_batch records = cut_batch_gather(&admitted->records, unstored, count, arena);
    cut_key_add_column(&node->primary_key, &records, arena);
    const cut_column_id ids[] = {node->primary_key.id, CUT_COLUMN_STREAM};
    return cut_batch_project(&records, ids, CUT_COUNT_OF(ids), arena);
}

static bool are_all_plain(const cut_admitted *admitted) {
    uint8_t any = 0;
    for (size_t row = 0; row < admitted->records.rows; row++) any |= admitted->fates[row];
    return any == 0;
}

void cut_take_storable(const cut_feed_setup *setup, const cut_admitted *admitted, cut_arena *arena,
                       cut_source_batch *out) {
    out->rows = admitted->records;
    if (are_all_plain(admitted)) return;
    const cut_node *node = setup->node;
    const cut_source_options *options = &setup->options;
    uint32_t *kept = CUT_ARRAY(arena, uint32_t, admitted->records.rows);
    size_t count = 0;
    int64_t keyless = 0;
    for (uint32_t row = 0; row < admitted->records.rows; row++) {
        uint8_t fate = admitted->fates[row];
        keyless += is_keyless(fate);
        kept[count] = row;
        count += cut_record_is_stored(node, fate) || (options->passes_keyless && is_keyless(fate));
    }
    if (count < out->rows.rows) out->rows = cut_batch_gather(&out->rows, kept, count, arena);
    out->keyless = counts_keyless(options) ? keyless : 0;
    if (cut_source_lists_keys(node, &node->source.addresses.items[options->address]) &&
        !options->replays)
        out->history_keys = list_history_keys(node, admitted, arena);
}
