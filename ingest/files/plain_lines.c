#include "ingest/files/plain_lines.h"

#include "base/byte_search.h"
#include "base/parallel.h"

/* With several blocks each, the threads end together even if one is kept waiting. */
enum {
    BLOCKS_PER_THREAD = 8,
    MOST_BLOCK_BYTES = 256 << 10,
    FEWEST_SHARED_BYTES = 64 << 10,
    MOST_POOR_TRIES = 6
};
/* Decoded values take up to nine times the room of their text, and there are other buffers. */
enum { MEMORY_PER_TEXT_BYTE = 32 };

struct cut_line_block {
    cut_text_span text;
    cut_column *columns;
    cut_text_span *spans; /* Of its plain lines, which alone have rows. */
    size_t rows, next_row, plain_bytes;
    cut_arena arena;
};

typedef struct {
    const char *text;
    const cut_records *records;
    const cut_line_format *format;
    const cut_given_values *given;
    cut_line_block *blocks;
} decoding;

static size_t count_lines(const char *at, const char *end) {
    size_t count = 0;
    while (at < end) {
        cut_byte_vector counts = {0};
        for (int round = 0; round < INT8_MAX && at < end; round++, at += CUT_VECTOR_BYTES)
            counts -= cut_byte_vector_at(at) == '\n';
        for (int i = 0; i < CUT_VECTOR_BYTES; i++) count += (size_t)counts[i];
    }
    return count;
}

static void make_column(cut_line_block *block, size_t field, size_t rows) {
    block->columns[field].cells = CUT_ARRAY(&block->arena, cut_cell, rows);
    block->columns[field].nulls = CUT_ARRAY(&block->arena, uint8_t, rows);
}

/* Returns how many rows they have room for. A line that is not plain takes one for a moment. */
static size_t make_columns(const decoding *work, cut_line_block *block) {
    size_t rows =
        1 + CUT_MIN(count_lines(work->text + block->text.start, work->text + block->text.end),
                    (block->text.end - block->text.start) / work->format->fewest_bytes);
    block->spans = CUT_ARRAY(&block->arena, cut_text_span, rows);
    block->columns = CUT_ZEROED(&block->arena, cut_column, work->records->field_count);
    for (size_t field = 0; field < work->records->field_count; field++) {
        if (cut_field_set_has(work->format->fields, field)) make_column(block, field, rows);
    }
    return rows;
}

/* A field that the lines have too takes a folder's value only for NULL, which is not plain. */
static bool put_given_values(const decoding *work, cut_line_block *block, cut_plain_row row,
                             size_t rows) {
    row.doubts_points = false;
    CUT_EACH(given, *work->given) {
        if (!given->text.bytes) continue;
        if (cut_field_set_has(work->format->fields, given->field)) return false;
        make_column(block, given->field, rows);
        if (!cut_plain_put_text(&row, given->field, given->text)) return false;
        cut_column *column = &block->columns[given->field];
        for (size_t i = 1; i < rows; i++) column->cells[i] = column->cells[0];
        memset(column->nulls, column->nulls[0], rows);
    }
    return true;
}

static cut_status decode_block(void *context, size_t worker, size_t number, cut_error *err) {
    (void)worker, (void)err;
    const decoding *work = context;
    const cut_line_format *format = work->format;
    /* A copy, since the threads' blocks lie side by side in one cache line. */
    cut_line_block block = {.text = work->blocks[number].text, .arena = work->blocks[number].arena};
    cut_arena_reset(&block.arena);
    size_t room = make_columns(work, &block);
    cut_string_pool strings = {.arena = &block.arena};
    cut_plain_row row = {work->records, format->doubts_points, block.columns, 0, &strings};
    uint32_t start = put_given_values(work, &block, row, room) ? block.text.start : block.text.end;
    while (start < block.text.end && row.row < room) {
        const char *first = work->text + start;
        const char *ending = rawmemchr(first, '\n');
        uint32_t end = (uint32_t)(ending + 1 - work->text);
        ending -= ending > first && ending[-1] == '\r';
        if (format->decode(format->context, (cut_bytes){first, (size_t)(ending - first)}, &row)) {
            block.spans[row.row++] = (cut_text_span){start, end};
            block.plain_bytes += end - start;
        }
        start = end;
    }
    block.rows = row.row;
    work->blocks[number] = block;
    return CUT_OK;
}

/* How many of the first bytes are whole lines. */
static uint32_t whole_line_bytes(const char *text, size_t size) {
    const char *last = memrchr(text, '\n', size);
    return last ? (uint32_t)(last + 1 - text) : 0;
}

/* Returns how many blocks get any. */
static size_t share_lines(cut_plain_lines *lines, cut_bytes text) {
    size_t count = CUT_MIN(lines->block_count, 1 + text.size / FEWEST_SHARED_BYTES);
    uint32_t start = 0;
    for (size_t i = 0; i < lines->block_count; i++) {
        size_t goal = text.size * CUT_MIN(i + 1, count) / count;
        uint32_t end = start + whole_line_bytes(text.bytes + start, goal - start);
        lines->blocks[i].text = (cut_text_span){start, end};
        lines->blocks[i].rows = lines->blocks[i].plain_bytes = 0;
        start = end;
    }
    return count;
}

static void judge_try(cut_plain_lines *lines, size_t tried_bytes) {
    size_t plain_bytes = 0;
    for (size_t i = 0; i < lines->block_count; i++) plain_bytes += lines->blocks[i].plain_bytes;
    bool is_poor = 4 * plain_bytes <= tried_bytes;
    lines->resume = is_poor ? lines->start + (tried_bytes << lines->poor_tries) + 1 : 0;
    lines->poor_tries = is_poor ? CUT_MIN(lines->poor_tries + 1, MOST_POOR_TRIES) : 0;
}

void cut_plain_lines_decode(cut_plain_lines *lines, cut_input *input, const cut_records *records,
                            const cut_line_format *format, const cut_given_values *given) {
    if (cut_input_used_bytes(input) < lines->resume) return;
    if (!lines->blocks) {
        lines->block_count = CUT_MAX(records->options->threads, 1) * BLOCKS_PER_THREAD;
        lines->blocks = cut_alloc(lines->block_count, sizeof(cut_line_block));
    }
    size_t wanted = CUT_MIN(lines->block_count * MOST_BLOCK_BYTES,
                            records->options->memory_bytes / MEMORY_PER_TEXT_BYTE);
    cut_bytes text;
    cut_error ignored; /* The file's reader meets it again, in its turn. */
    cut_input_peek(input, wanted, &text, &ignored);
    text.size = CUT_MIN(wanted, text.size - CUT_MIN(text.size, CUT_BYTES_AFTER_LINE));
    size_t count = share_lines(lines, text);
    decoding work = {text.bytes, records, format, given, lines->blocks};
    cut_parallel_run(records->options->threads, count, decode_block, &work, &ignored);
    lines->block = 0;
    lines->start = cut_input_used_bytes(input);
    lines->end = lines->start + lines->blocks[count - 1].text.end;
    judge_try(lines, text.size);
}

/* The block whose next row is the first that starts at the offset or later; or NULL. */
static cut_line_block *skip_to(cut_plain_lines *lines, uint64_t offset) {
    for (; lines->block < lines->block_count; lines->block++) {
        cut_line_block *block = &lines->blocks[lines->block];
        while (block->next_row < block->rows && block->spans[block->next_row].start < offset)
            block->next_row++;
        if (block->next_row < block->rows) return block;
    }
    return NULL;
}

bool cut_plain_lines_take(cut_plain_lines *lines, cut_input *input, size_t most,
                          cut_plain_records *out) {
    uint64_t offset = cut_input_used_bytes(input) - lines->start;
    const cut_line_block *block = skip_to(lines, offset);
    if (!block || most == 0 || block->spans[block->next_row].start != offset) return false;
    const cut_text_span *spans = block->spans + block->next_row;
    most = CUT_MIN(most, block->rows - block->next_row);
    size_t count = 1;
    while (count < most && spans[count].start == spans[count - 1].end) count++;
    *out = (cut_plain_records){.columns = block->columns,
                               .first = block->next_row,
                               .count = count,
                               .text = cut_input_unused(input).bytes,
                               .spans = block->spans};
    cut_input_use(input, spans[count - 1].end - spans[0].start);
    return true;
}

void cut_plain_lines_free(cut_plain_lines *lines) {
    for (size_t i = 0; i < lines->block_count; i++) cut_arena_free(&lines->blocks[i].arena);
    free(lines->blocks);
}
