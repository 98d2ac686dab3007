/* ingest/files/progress.h: what a stream remembers of its file, in its resume text.
 *
 * The text is a line of numbers and a name, and then a line for each copy. Stores of format 1 have
 * only the first four numbers. */
#ifndef CUT_INGEST_FILES_PROGRESS_H
#define CUT_INGEST_FILES_PROGRESS_H

#include "base/arena.h"
#include "base/stream.h"
#include "ingest/files/input.h"

typedef enum {
    CUT_FILE_PRESENT,
    CUT_FILE_GONE,     /* Later files may yet turn out to repeat it. */
    CUT_FILE_KEPT,     /* It is gone, and the user has said that its records count all the same. */
    CUT_FILE_REPLACED, /* By a later version, on a node whose records replace each other. */
} cut_file_fate;

/* Another file, whose bytes are the same or are their start. It is not read while it is unchanged.
 */
typedef struct {
    const char *name;
    int64_t bytes, changed_ns;
    cut_input_mark content;
} cut_known_copy;
typedef CUT_LIST(cut_known_copy) cut_known_copies;

typedef struct {
    cut_input_mark used;
    /* The file, as it was last seen. changed_ns is 0 until it is read to its end. */
    const char *name;
    int64_t bytes, changed_ns;
    uint64_t head;        /* Its cut_hash_head, or 0 if that is not known. */
    uint64_t last_record; /* A cut_hash_record, or 0. */
    /* It began as a copy, so the records within this many bytes are another stream's. */
    uint64_t shared_bytes;
    int64_t records;
    /* The node's count of streams tells the order of events: when the file came, and when it was
     * last read or else found to be gone. */
    int64_t came_at, read_at;
    cut_file_fate fate;
    cut_known_copies copies;
    bool is_of_format_1; /* Not saved. */
} cut_file_progress;

/* It lives in arena. */
cut_file_progress cut_file_progress_of(const cut_streams *streams, size_t stream, cut_arena *arena);
/* Marks the stream as changed only if its text does change. */
void cut_file_progress_save(const cut_file_progress *progress, cut_stream *stream);

#endif
