/* ingest/files/listing.h: the files that a path, a folder or a glob stands for. */
#ifndef CUT_INGEST_FILES_LISTING_H
#define CUT_INGEST_FILES_LISTING_H

#include "ingest/feed.h"
#include "ingest/files/format.h"

typedef struct {
    const char *name; /* From the graph's folder. */
    const char *path;
    const cut_file_format *format;
    int64_t bytes, changed_ns;
    int64_t written_us;  /* Unlike changed_ns, it stays when the file is renamed. */
    bool has_only_grown; /* It is known to start with what was read under its name. */
    bool is_finished;    /* Though its source is followed, it is to be read to its very end. */
    bool is_copy;        /* A connector's, which is whole, and whose path means nothing. */
} cut_listed_file;

typedef CUT_LIST(cut_listed_file) cut_listing;

/* In order of name. It lives in arena, and has at least one file, unless a folder is being
 * followed. Another file that may hold records is refused or, if the setup has no node, warned of.
 */
cut_status cut_list_files(const cut_feed_setup *setup, cut_arena *arena, cut_listing *out,
                          cut_error *err);
const cut_listed_file *cut_listing_find(const cut_listing *files, const char *name); /* Or NULL. */
bool cut_listings_are_equal(const cut_listing *a, const cut_listing *b);
/* Whether a file of that name would be listed, if it were there. */
bool cut_source_would_list(const cut_feed_setup *setup, const char *name, cut_arena *arena);
/* "parquet" or "arrow" if a folder or a glob has such files, and no other data; else NULL. */
const char *cut_columnar_format_within(const char *name, const char *folder);

#endif
