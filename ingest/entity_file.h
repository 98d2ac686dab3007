/* ingest/entity_file.h: the CSV files that name entities of the parent: spines and key lists.
 * A path may end in ?encoding=NAME. */
#ifndef CUT_INGEST_ENTITY_FILE_H
#define CUT_INGEST_ENTITY_FILE_H

#include "graph/plan.h"
#include "slices/slice.h"

typedef struct cut_spine_file cut_spine_file;
typedef CUT_LIST(const char *) cut_names;

cut_status cut_spine_file_open(const cut_plan *plan, const char *path, cut_spine_file **out, cut_error *err);
/* Its other columns, which are all strings. */
const cut_names *cut_spine_file_passed(const cut_spine_file *file);
/* Lends some rows until the next call: the key, the cut, and the others. None at the end. */
cut_status cut_spine_file_read(cut_spine_file *file, cut_batch *out, cut_error *err);
void cut_spine_file_free(cut_spine_file *file);

/* One key a line; or a table whose header names the key. The caller owns *out. */
cut_status cut_key_list_read(const cut_plan *plan, const char *path, cut_slice **out, cut_error *err);

#endif
