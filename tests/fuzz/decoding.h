/* tests/fuzz/decoding.h: decodes records for a node, and checks what they give. */
#ifndef CUT_TESTS_FUZZ_DECODING_H
#define CUT_TESTS_FUZZ_DECODING_H

#include "targets.h"

#include "ingest/decode/decoder.h"

typedef struct {
    cut_records records;
    cut_decoder decoder;
} decoding;

static inline void begin(decoding *at, const cut_node *node) {
    static const cut_source_options options = {.memory_bytes = 1 << 20, .batch_rows = 2};
    cut_error err;
    CUT_ASSERT(cut_records_init(&at->records, node, &options, true, &err) == CUT_OK);
    cut_decoder_init(&at->decoder, &at->records);
    cut_records_clear(&at->records);
}

/* Returns whether the record was kept. */
static inline bool end_record(decoding *at, cut_bytes raw) {
    cut_records_end(&at->records, 0, 1, (cut_raw_record){.value = raw});
    const cut_batch *rows = &at->records.rows.batch;
    bool is_kept = rows->rows > 0;
    for (size_t i = 0; is_kept && i < at->records.field_count; i++) {
        const cut_column *column = &rows->columns[i];
        if (cut_is_null(column, 0)) continue;
        cut_cell value = column->cells[0];
        CUT_ASSERT(column->type != CUT_TIMESTAMP || cut_timestamp_fits(value.integer));
        CUT_ASSERT(column->type != CUT_BOOL || value.integer == 0 || value.integer == 1);
        CUT_ASSERT(column->type != CUT_STRING ||
                   cut_bytes_are_utf8(cut_bytes_of_string(value.string)));
    }
    cut_records_clear(&at->records);
    return is_kept;
}

static inline void end(decoding *at) {
    cut_decoder_free(&at->decoder);
    cut_records_free(&at->records);
}

static inline bool decode_record(const cut_node *node, cut_wire_reader *reader, cut_bytes record) {
    decoding at;
    begin(&at, node);
    cut_decode_value(&at.decoder, reader, record);
    bool is_kept = end_record(&at, record);
    end(&at);
    return is_kept;
}

#endif
