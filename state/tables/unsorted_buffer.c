#include "state/tables/unsorted_buffer.h"

#include "state/tables/packing.h"
#include "state/tables/segment_packing.h"

enum { PIECE_HEADER_BYTES = 2 * sizeof(uint64_t) };

/* Fills in the segment's starts, and returns its number of rows; 0 if it is damaged. */
static size_t index_segment(cut_bytes bytes, cut_segment *segment) {
    cut_wire wire = {.rest = bytes};
    size_t rows = 0;
    size_t next = 0;
    while (wire.rest.size > 0) {
        uint32_t start = (uint32_t)(bytes.size - wire.rest.size);
        uint64_t bucket = cut_wire_number(&wire);
        cut_wire piece = {.rest = cut_wire_bytes(&wire)};
        rows += cut_wire_number(&piece);
        if (wire.damaged || piece.damaged || bucket < next || bucket >= CUT_BUCKETS) return 0;
        while (next <= bucket) segment->starts[next++] = start;
    }
    while (next <= CUT_BUCKETS) segment->starts[next++] = (uint32_t)bytes.size;
    return rows;
}

/* Copies it. */
static cut_status add_segment(cut_unsorted_buffer *unsorted, cut_bytes segment, cut_error *err) {
    cut_segment added;
    size_t rows = index_segment(segment, &added);
    if (rows == 0) return CUT_DAMAGED(err, "a batch of rows");
    cut_status status = cut_spill_put(unsorted->spill, segment, &added.bytes, err);
    if (status != CUT_OK) return status;
    pthread_mutex_lock(&unsorted->lock);
    CUT_PUSH(unsorted->segments, added);
    unsorted->rows += rows;
    unsorted->bytes += segment.size + sizeof added;
    for (size_t i = 0; i < CUT_BUCKETS; i++)
        unsorted->has_rows[i] |= added.starts[i] != added.starts[i + 1];
    pthread_mutex_unlock(&unsorted->lock);
    return CUT_OK;
}

cut_status cut_unsorted_buffer_sort(const cut_unsorted_buffer *unsorted, size_t bucket,
                                    cut_sorter *sorter, cut_bucket *out, cut_error *err) {
    cut_sorter_clear(sorter);
    CUT_EACH(segment, unsorted->segments) {
        size_t first = segment->starts[bucket] + PIECE_HEADER_BYTES;
        size_t end = segment->starts[bucket + 1];
        if (first > end) continue;
        cut_blob piece;
        cut_status status =
            cut_spill_get(unsorted->spill, &segment->bytes, first, end - first, &piece, err);
        if (status == CUT_OK) status = cut_sorter_add_packed(sorter, piece, err);
        if (status != CUT_OK) return status;
    }
    return cut_sorter_finish(sorter, out, err);
}

void cut_unsorted_buffer_clear(cut_unsorted_buffer *unsorted) {
    CUT_EACH(segment, unsorted->segments) cut_spill_drop(unsorted->spill, &segment->bytes);
    free(unsorted->segments.items);
    *unsorted = cut_unsorted_buffer_empty(unsorted->spill);
}

size_t cut_feeder_append(cut_feeder *feeder, const cut_layout *layout, const cut_batch *rows) {
    if (feeder->rows.batch.width == 0) cut_layout_add_loose_columns(layout, &feeder->rows);
    cut_builder_append(&feeder->rows, rows);
    return cut_builder_bytes(&feeder->rows);
}

cut_status cut_feeder_add(cut_feeder *feeder, const cut_layout *layout, const cut_batch *rows,
                          size_t segment_bytes, cut_unsorted_buffer *unsorted, cut_error *err) {
    return cut_feeder_append(feeder, layout, rows) >= segment_bytes
               ? cut_feeder_flush(feeder, unsorted, err)
               : CUT_OK;
}

void cut_feeder_pack(cut_feeder *feeder) {
    cut_arena *arena = &feeder->arena;
    cut_arena_reset(arena);
    cut_batch rows = cut_builder_view(&feeder->rows, arena);
    feeder->segment.size = 0;
    cut_pack_segment(&rows, &feeder->segment, arena);
    cut_builder_clear(&feeder->rows);
}

cut_status cut_feeder_hand_over(const cut_feeder *feeder, cut_unsorted_buffer *unsorted,
                                cut_error *err) {
    return add_segment(unsorted, cut_bytes_of(&feeder->segment), err);
}

cut_status cut_feeder_flush(cut_feeder *feeder, cut_unsorted_buffer *unsorted, cut_error *err) {
    if (feeder->rows.batch.rows == 0) return CUT_OK;
    cut_feeder_pack(feeder);
    return cut_feeder_hand_over(feeder, unsorted, err);
}

void cut_feeder_free(cut_feeder *feeder) {
    cut_builder_free(&feeder->rows);
    cut_buffer_free(&feeder->segment);
    cut_arena_free(&feeder->arena);
    *feeder = (cut_feeder){0};
}

void cut_segment_of_unsplit(const cut_batch *loose, cut_buffer *out, cut_arena *arena) {
    cut_wire_add(out, CUT_BUCKETS);
    cut_wire_add(out, 0);
    size_t start = out->size;
    cut_pack_rows(loose, out, arena);
    uint64_t size = out->size - start;
    memcpy(out->bytes + start - sizeof size, &size, sizeof size);
}

cut_status cut_feeder_add_segment(cut_feeder *feeder, const cut_layout *layout, cut_bytes segment,
                                  size_t segment_bytes, cut_unsorted_buffer *unsorted,
                                  cut_error *err) {
    cut_wire wire = {.rest = segment};
    if (cut_wire_number(&wire) != CUT_BUCKETS) return add_segment(unsorted, segment, err);
    wire.rest = cut_wire_bytes(&wire);
    if (feeder->rows.batch.width == 0) cut_layout_add_loose_columns(layout, &feeder->rows);
    cut_arena arena = {0};
    const cut_batch *shape = &feeder->rows.batch;
    cut_packed_rows packed = {.columns = CUT_ARRAY(&arena, cut_packed, shape->width)};
    cut_packed_rows_open(&wire, shape, &packed);
    cut_batch rows = {packed.rows, shape->width, CUT_ARRAY(&arena, cut_column, shape->width)};
    for (size_t i = 0; !wire.damaged && i < rows.width; i++) {
        rows.columns[i] =
            cut_column_of_nulls(&arena, shape->columns[i].id, shape->columns[i].type, rows.rows);
        wire.damaged = !cut_unpack(&packed.columns[i], 0, rows.rows, &rows.columns[i], 0);
    }
    cut_status status = !wire.damaged && cut_loose_rows_are_sound(&rows, 0)
                            ? cut_feeder_add(feeder, layout, &rows, segment_bytes, unsorted, err)
                            : CUT_DAMAGED(err, "a batch of rows");
    cut_arena_free(&arena);
    return status;
}
