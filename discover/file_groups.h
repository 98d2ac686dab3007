/* discover/file_groups.h: which files make one table: those with the same columns that are
 * numbered alike, or that fill a folder or a glob. */
#ifndef CUT_DISCOVER_FILE_GROUPS_H
#define CUT_DISCOVER_FILE_GROUPS_H

#include "discover/schema.h"
#include "ingest/uri.h"

typedef struct cut_data_file cut_data_file;
typedef CUT_LIST(cut_data_file) cut_data_files;

/* Surveys the files at a path, and adds those that are not in `files` yet. */
cut_status cut_add_files(cut_found_schema *schema, const cut_uri *uri, cut_data_files *files,
                         cut_error *err);
/* Adds a table for each group of them. */
cut_status cut_add_file_groups(cut_found_schema *schema, const cut_data_files *files,
                               cut_error *err);

#endif
