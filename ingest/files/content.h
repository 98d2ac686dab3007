/* ingest/files/content.h: compares a file's unpacked bytes with those of others, and with what was
 * read before. A packed file that is cut off has the bytes that can be had from it. */
#ifndef CUT_INGEST_FILES_CONTENT_H
#define CUT_INGEST_FILES_CONTENT_H

#include "ingest/files/input.h"
#include "ingest/files/listing.h"

/* A hash of a file's start, up to about the end of its first record; never 0. Files whose heads
 * differ are not copies of each other, so most files are compared no further. */
uint64_t cut_hash_head(const cut_feed_setup *setup, const cut_listed_file *file,
                       const cut_input *input);

typedef struct {
    uint64_t head;
    bool is_cut_off;
    bool is_blank;    /* It has nothing but white space, if that. */
    bool is_measured; /* Its end has been reached, and so `whole` is known. */
    cut_input_mark whole;
} cut_file_content;

cut_status cut_read_head(const cut_feed_setup *setup, const cut_listed_file *file,
                         cut_file_content *out, cut_error *err);

/* Bytes that a file may start with. */
typedef struct {
    cut_input_mark mark;
    size_t owner; /* The caller's number for it. */
} cut_file_start;
typedef CUT_LIST(cut_file_start) cut_file_starts;
int cut_compare_marks(cut_input_mark a, cut_input_mark b); /* Shortest first. */

typedef struct {
    const cut_file_start *starts; /* Shortest first. */
    size_t count;
    bool needs_whole_records; /* A start that ends within a line of the file is not found. */
    bool measures;            /* Reads on to the file's end. */
} cut_start_search;

/* Adds to `found`, which lives in arena, those that the file starts with. It reads the file once.
 */
cut_status cut_find_starts(const cut_feed_setup *setup, const cut_listed_file *file,
                           cut_start_search search, cut_file_content *content, cut_arena *arena,
                           cut_file_starts *found, cut_error *err);
/* How many bytes both files start with. */
cut_status cut_count_common_bytes(const cut_feed_setup *setup, const cut_listed_file *first,
                                  const cut_listed_file *second, uint64_t *out, cut_error *err);
/* False too if either cannot be read. */
bool cut_have_same_bytes(const cut_listed_file *first, const cut_listed_file *second);

#endif
