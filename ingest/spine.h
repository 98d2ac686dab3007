/* ingest/spine.h: the inputs that name entities of the parent: spines and key lists. A CSV file's
 * path may have the option `encoding`, and a spine's also `date_format`. */
#ifndef CUT_INGEST_SPINE_H
#define CUT_INGEST_SPINE_H

#include "base/arrow.h"
#include "base/key_text.h"
#include "base/observer.h"
#include "graph/plan.h"
#include "ingest/uri.h"
#include "slices/slice.h"

typedef struct cut_spine_reader cut_spine_reader;
struct cut_spine_reader {
    /* Lends some rows until the next call: the key, the cut, and the others. None at the end. */
    cut_status (*read)(cut_spine_reader *reader, cut_batch *out, cut_error *err);
    void (*free)(cut_spine_reader *reader);
    cut_headings passed; /* The others. */
    bool has_requests;   /* As in cut_spine. Its batches have those columns either way. */
    bool has_float_keys; /* A key such as 7.0 has been read as 7. */
};

/* Each sets *out even when it fails, for the caller to free. */
cut_status cut_spine_open(const cut_plan *plan, const char *address, const cut_observer *observer,
                          cut_spine_reader **out, cut_error *err);
cut_status cut_spine_open_path(const cut_plan *plan, const char *path, cut_spine_reader **out,
                               cut_error *err);
/* A connector's copy of the CSV file of that name. */
cut_status cut_spine_open_copy(const cut_plan *plan, const char *path, const char *name,
                               const cut_settings *options, cut_spine_reader **out, cut_error *err);
/* rows_before is for messages. */
cut_status cut_spine_open_table(const cut_plan *plan, cut_arrow_stream *stream, int64_t rows_before,
                                cut_spine_reader **out, cut_error *err);

/* Puts one column of key text in the place of the first few, which are a key's parts. */
static inline void cut_spine_join_key(cut_batch *rows, size_t parts, cut_arena *arena) {
    if (parts > 1)
        rows->columns[parts - 1] =
            cut_key_text_join(&(cut_batch){rows->rows, parts, rows->columns}, CUT_NO_COLUMN, arena);
    *rows = (cut_batch){rows->rows, rows->width - parts + 1, rows->columns + parts - 1};
}

/* One key a line; or a table whose header names the key. The caller owns *out. *has_float_keys is
 * as a spine's. */
cut_status cut_key_list_read(const cut_plan *plan, const char *path, size_t budget_bytes,
                             const cut_observer *observer, cut_slice **out, bool *has_float_keys,
                             cut_error *err);

#endif
