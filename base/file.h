/* base/file.h: small files, read whole, and temporary ones. */
#ifndef CUT_BASE_FILE_H
#define CUT_BASE_FILE_H

#include "base/buffer.h"

/* Appends the file to out. One that is over most_bytes is CUT_BAD_REQUEST. */
cut_status cut_file_read(const char *path, size_t most_bytes, cut_buffer *out, cut_error *err);
/* Opens a file with no name, in TMPDIR or else /var/tmp, which unlike /tmp is seldom memory. */
cut_status cut_file_open_temporary(int *out, cut_error *err);
/* Writes all of bytes. `what` names the file in a message. */
cut_status cut_file_write(int file, cut_bytes bytes, const char *what, cut_error *err);

/* Fails with "cannot <verb> <what>: <errno's text>". */
cut_status cut_fail_with_errno(cut_error *err, const char *verb, const char *what);

#endif
