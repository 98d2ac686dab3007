/* ingest/files/plain_lines.h: decodes the lines ahead of a file's reader, on several threads.
 *
 * A plain line is one whole record whose values are all plain (plain_value.h). The threads cannot
 * know where records start, so they try every line. The file's own reader still says where each
 * record starts: a plain line counts only if it starts there, and any other is read as usual. */
#ifndef CUT_INGEST_FILES_PLAIN_LINES_H
#define CUT_INGEST_FILES_PLAIN_LINES_H

#include "ingest/decode/plain_records.h"
#include "ingest/decode/plain_value.h"
#include "ingest/files/input.h"

/* A value from the name of one of a file's folders. */
typedef struct {
    size_t field;
    cut_bytes text; /* With no bytes for NULL. */
} cut_given_value;
typedef CUT_LIST(cut_given_value) cut_given_values;

enum { CUT_BYTES_AFTER_LINE = 64 };

/* How a format reads a plain line. */
typedef struct {
    /* Puts each of `fields`, and returns whether the line is plain. The line has no ending, and the
     * CUT_BYTES_AFTER_LINE after it may be read. It is called on any thread. */
    bool (*decode)(const void *context, cut_bytes line, const cut_plain_row *row);
    const void *context;
    const uint64_t *fields; /* A cut_field_set. */
    size_t fewest_bytes;    /* No plain line has fewer, with its ending. */
    bool doubts_points;
} cut_line_format;

typedef struct cut_line_block cut_line_block;

/* Zeroed, it has decoded nothing. */
typedef struct {
    cut_line_block *blocks;
    size_t block_count, block;
    uint64_t start, end; /* Of the lines in those, as cut_input_used_bytes counts. */
    uint64_t resume;     /* Where most lines are not plain, none is tried until here. */
    unsigned poor_tries;
} cut_plain_lines;

static inline bool cut_plain_lines_are_used_up(const cut_plain_lines *lines,
                                               const cut_input *input) {
    return cut_input_used_bytes(input) >= lines->end;
}
/* Decodes the next lines, whose strings take the place of the last ones'. It leaves the last that
 * the input holds, which may be incomplete. */
void cut_plain_lines_decode(cut_plain_lines *lines, cut_input *input, const cut_records *records,
                            const cut_line_format *format, const cut_given_values *given);
/* Finds up to `most` plain lines in a row that start just where the input stands, and uses their
 * bytes. It fills in all of *out but the stream and the position. The text lasts until the input is
 * read again. */
bool cut_plain_lines_take(cut_plain_lines *lines, cut_input *input, size_t most,
                          cut_plain_records *out);
void cut_plain_lines_free(cut_plain_lines *lines);

#endif
