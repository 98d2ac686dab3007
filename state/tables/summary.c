#include "state/tables/summary.h"

_Static_assert(sizeof(cut_summary_entry) == 24, "this is stored");

typedef struct {
    uint32_t start, size;
} extent;

void cut_summary_encode(const cut_layout *layout, uint64_t level, const cut_summary_entry *entries,
                        const cut_aggregate_state *states, size_t entry_count, cut_buffer *out) {
    size_t width = layout->summarized_count;
    cut_wire_add(out, level);
    cut_wire_add(out, entry_count);
    uint64_t definition_bytes = 0;
    for (size_t i = 0; i < width; i++) definition_bytes += layout->definitions[i].size;
    cut_wire_add(out, width | definition_bytes << 32);
    for (size_t i = 0, start = 0; i < width; start += layout->definitions[i++].size)
        cut_buffer_add(out, &(extent){(uint32_t)start, (uint32_t)layout->definitions[i].size},
                       sizeof(extent));
    cut_buffer_add(out, entries, entry_count * sizeof *entries);

    cut_buffer heap = {0};
    for (size_t i = 0; i < width; i++) {
        for (size_t entry = 0; entry < entry_count; entry++)
            cut_aggregate_state_encode(&states[entry * width + i], out, &heap);
    }
    for (size_t i = 0; i < width; i++)
        cut_buffer_add(out, layout->definitions[i].bytes, layout->definitions[i].size);
    cut_buffer_add(out, heap.bytes, heap.size);
    cut_buffer_free(&heap);
}

cut_status cut_summary_open(const cut_bucket *bucket, const cut_run *run, uint64_t blob,
                            uint64_t above, cut_summary *out, cut_error *err) {
    *out = (cut_summary){0};
    const cut_page_store *page_store = bucket->page_store;
    cut_status status =
        page_store->get(page_store->context, run->id, (uint32_t)blob, &out->blob, err);
    if (status != CUT_OK) return status;
    cut_wire wire = {.rest = out->blob.bytes};
    out->level = cut_wire_number(&wire);
    out->entry_count = (uint16_t)cut_wire_number(&wire);
    uint64_t sizes = cut_wire_number(&wire);
    out->aggregate_count = (uint32_t)sizes;
    out->extents = cut_wire_take(&wire, out->aggregate_count * sizeof(extent)).bytes;
    out->entries = cut_wire_take(&wire, out->entry_count * sizeof(cut_summary_entry)).bytes;
    size_t states = out->aggregate_count * out->entry_count;
    out->states = cut_wire_take(&wire, states * CUT_ENCODED_STATE_BYTES).bytes;
    out->definitions = cut_wire_take(&wire, sizes >> 32);
    out->heap = wire.rest;
    if (!wire.damaged && out->level < above) return CUT_OK;
    cut_blob_release(&out->blob);
    return CUT_DAMAGED(err, "a history's summary");
}

cut_summary_entry cut_summary_entry_at(const cut_summary *summary, size_t entry) {
    cut_summary_entry out;
    memcpy(&out, summary->entries + entry * sizeof out, sizeof out);
    return out;
}

size_t cut_summary_find(const cut_summary *summary, cut_bytes definition) {
    for (size_t i = 0; i < summary->aggregate_count; i++) {
        extent own;
        memcpy(&own, summary->extents + i * sizeof own, sizeof own);
        if (own.size == definition.size &&
            own.start + definition.size <= summary->definitions.size &&
            memcmp(summary->definitions.bytes + own.start, definition.bytes, own.size) == 0)
            return i;
    }
    return summary->aggregate_count;
}

bool cut_summary_state(const cut_summary *summary, size_t aggregate, size_t entry,
                       cut_aggregate_state *out) {
    if (aggregate >= summary->aggregate_count) return false;
    size_t offset = (aggregate * summary->entry_count + entry) * CUT_ENCODED_STATE_BYTES;
    return cut_aggregate_state_decode(summary->states + offset, summary->heap, out);
}

typedef struct {
    const cut_bucket *bucket;
    const cut_run *run;
    int64_t first_us, last_us;
    cut_chunk_list *out;
} chunk_search;

static cut_status find_chunks(const chunk_search *search, uint64_t blob, uint64_t above,
                              cut_error *err) {
    cut_summary summary;
    cut_status status = cut_summary_open(search->bucket, search->run, blob, above, &summary, err);
    if (status != CUT_OK) return status;
    for (size_t i = 0; status == CUT_OK && i < summary.entry_count; i++) {
        cut_summary_entry entry = cut_summary_entry_at(&summary, i);
        if (entry.first_us > search->last_us) break;
        bool next_starts_early = i + 1 < summary.entry_count &&
                                 cut_summary_entry_at(&summary, i + 1).first_us < search->first_us;
        if (next_starts_early) continue;
        if (summary.level == 0) {
            CUT_PUSH(*search->out, (uint32_t)entry.blob);
        } else {
            status = find_chunks(search, entry.blob, summary.level, err);
        }
    }
    cut_blob_release(&summary.blob);
    return status;
}

cut_status cut_history_chunks(const cut_bucket *bucket, const cut_run *run, uint64_t blob,
                              int64_t first_us, int64_t last_us, cut_chunk_list *out,
                              cut_error *err) {
    chunk_search search = {bucket, run, first_us, last_us, out};
    return find_chunks(&search, blob, CUT_MOST_SUMMARY_LEVELS, err);
}
