/* ingest/files/packed.h: unpacks zip, zstd, bzip2 and xz files, through libarchive. gzip is left to
 * zlib, since libarchive neither checks its checksum nor goes on with a file that has grown. */
#ifndef CUT_INGEST_FILES_PACKED_H
#define CUT_INGEST_FILES_PACKED_H

#include "base/buffer.h"

typedef struct cut_packed cut_packed;

/* Borrows the descriptor of a regular file; name is for messages. *out is NULL, and the file is at
 * its start, if it is not packed in one of those ways. A zip that has not exactly one data file is
 * CUT_BAD_DATA. Here and below, a file that is damaged or cut off is CUT_IO. */
cut_status cut_packed_open(int file, const char *name, cut_packed **out, cut_error *err);
void cut_packed_free(cut_packed *packed);
/* Adds up to `wanted` bytes to out, and none at the end. */
cut_status cut_packed_read(cut_packed *packed, size_t wanted, cut_buffer *out, cut_error *err);
int64_t cut_packed_offset(const cut_packed *packed);     /* In the file as it is on disk. */
const char *cut_packed_member(const cut_packed *packed); /* The name of a zip's data file. */

#endif
