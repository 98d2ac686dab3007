#include "ingest/decode/plain_records.h"

static cut_raw_record raw_of(const cut_plain_records *plain, size_t row) {
    cut_raw_record raw = {.timestamp_ms = -1};
    if (!plain->text) return raw;
    cut_text_span span = plain->spans[row];
    raw.value = (cut_bytes){plain->text + (span.start - plain->spans[plain->first].start),
                            span.end - span.start};
    return raw;
}

static void keep_rows(cut_records *records, const cut_plain_records *plain, size_t first,
                      size_t count) {
    cut_batch *batch = &records->rows.batch;
    size_t at = batch->rows;
    for (size_t field = 0; field < records->field_count; field++) {
        const cut_column *from = &plain->columns[field];
        if (!from->cells) continue;
        memcpy(batch->columns[field].cells + at, from->cells + first, count * sizeof(cut_cell));
        memcpy(batch->columns[field].nulls + at, from->nulls + first, count);
    }
    cut_cell *streams = cut_records_column(records, CUT_RECORD_STREAM)->cells + at;
    cut_cell *positions = cut_records_column(records, CUT_RECORD_POSITION)->cells + at;
    int64_t stream = (int64_t)plain->stream;
    int64_t position = plain->position + (int64_t)(first - plain->first);
    for (size_t i = 0; i < count; i++) {
        streams[i].integer = stream;
        positions[i].integer = position + (int64_t)i;
    }
    for (size_t i = 0; i < count; i++) records->raw[at + i] = raw_of(plain, first + i);
    batch->rows += count;
}

static bool has_value(const cut_plain_records *plain, int field, size_t row) {
    return field >= 0 && plain->columns[field].cells && !plain->columns[field].nulls[row];
}

static void keep_rows_in_slice(cut_records *records, const cut_plain_records *plain) {
    int key = records->slice_field;
    int date = records->date_field;
    size_t kept = plain->first;
    size_t end = plain->first + plain->count;
    for (size_t row = plain->first; row < end; row++) {
        if (!has_value(plain, key, row) || cut_records_wants_key(records, records->fields[key].type,
                                                                 plain->columns[key].cells[row]))
            continue;
        if (row > kept) keep_rows(records, plain, kept, row - kept);
        kept = row + 1;
        if (has_value(plain, date, row))
            CUT_PUSH(records->dropped_times,
                     (cut_dropped_time){plain->stream, plain->columns[date].cells[row].integer});
    }
    keep_rows(records, plain, kept, end - kept);
}

void cut_records_add_plain(cut_records *records, const cut_plain_records *plain) {
    CUT_ASSERT(plain->count <= cut_records_room(records));
    records->read_count += (int64_t)plain->count;
    if (records->slice_field >= 0) {
        keep_rows_in_slice(records, plain);
    } else {
        keep_rows(records, plain, plain->first, plain->count);
    }
}
