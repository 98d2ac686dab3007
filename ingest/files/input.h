/* ingest/files/input.h: a file's bytes, unpacked and in UTF-8, with a hash of those used so far. */
#ifndef CUT_INGEST_FILES_INPUT_H
#define CUT_INGEST_FILES_INPUT_H

#include "base/buffer.h"

typedef struct cut_input cut_input;

/* encoding is a name that iconv knows, or NULL to leave the bytes as they are. */
cut_status cut_input_open(const char *path, const char *encoding, cut_input **out, cut_error *err);
void cut_input_free(cut_input *input);
/* For a file that may still be being written: a line or a block that is cut short is not there yet,
 * and each call looks again past what was the end. */
void cut_input_follow(cut_input *input);
bool cut_input_is_followed(const cut_input *input);
/* Of one that is followed, at its end: it is packed, and either cut off or damaged. */
bool cut_input_is_cut_off(const cut_input *input);
/* False if it must be opened again to show what has been added. */
bool cut_input_can_go_on(const cut_input *input);
bool cut_input_has_unused_bytes(const cut_input *input);
const char *cut_input_path(const cut_input *input);
void cut_input_rename(cut_input *input, const char *name); /* For messages. */

cut_bytes cut_input_unused(cut_input *input); /* Those that it holds already. */
/* Lends the unused bytes until the next call: at least `wanted`, unless the file ends first. */
cut_status cut_input_peek(cut_input *input, size_t wanted, cut_bytes *out, cut_error *err);
/* Finds the end of the line that starts `from` bytes into the unused ones, and lends them all, up
 * to and with its line ending. At the end of the file, out->size is `from`. line is for a message.
 */
cut_status cut_input_peek_line(cut_input *input, size_t from, int64_t line, cut_bytes *out,
                               cut_error *err);
void cut_input_use(cut_input *input, size_t bytes);
/* Passes over a byte order mark, and refuses UTF-16 and other bytes that are plainly not text. */
cut_status cut_input_start_text(cut_input *input, cut_error *err);

typedef struct {
    uint64_t bytes, hash;
} cut_input_mark;
cut_input_mark cut_input_used(cut_input *input);
uint64_t cut_input_used_bytes(const cut_input *input); /* Cheaper. */

enum { CUT_INPUT_START_BYTES = 16 << 10 };
/* The first bytes that were read, used or not, up to that many. */
cut_bytes cut_input_start(const cut_input *input);
int64_t cut_input_offset(const cut_input *input); /* In the file as it is on disk. */

#endif
