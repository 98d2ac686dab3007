/* ingest/files/hive.h: the key=value folders in a file's path, which make up its partition. */
#ifndef CUT_INGEST_FILES_HIVE_H
#define CUT_INGEST_FILES_HIVE_H

#include "graph/source_spec.h"

/* With the escapes undone, and NULL for Hive's NULL. It lives in arena. */
cut_settings cut_hive_values(const char *path, cut_arena *arena);

/* Each is the folders' text, run together; empty for a file in no partition. */
typedef struct {
    const char *keys, *values;
} cut_hive_partition;

cut_hive_partition cut_hive_partition_of(const char *path, cut_arena *arena);
/* The same by only those folders that a column of the node reads. Other folders, such as an
 * export's number, say nothing of which records are below them. */
cut_hive_partition cut_hive_read_partition_of(const char *path, const cut_source_spec *source,
                                              cut_arena *arena);
int cut_hive_compare(cut_hive_partition a, cut_hive_partition b);
/* Whether no record can belong in both. Partitions by different keys may share records. */
bool cut_hive_are_apart(cut_hive_partition a, cut_hive_partition b);

#endif
