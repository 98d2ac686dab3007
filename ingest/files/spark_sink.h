/* ingest/files/spark_sink.h: the log that Spark's streaming file sink keeps in its folder. The sink
 * leaves the files of failed tasks among the others, and only the log tells them apart. */
#ifndef CUT_INGEST_FILES_SPARK_SINK_H
#define CUT_INGEST_FILES_SPARK_SINK_H

#include "base/error.h"
#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

/* The log of the last folder that was asked about. Zeroed, it has none. */
typedef struct {
    char *folder;
    json_t *names; /* An object with those of its files as keys, or NULL if there is no log. */
} cut_spark_log;

/* *out is false if the file is in a sink's folder, or in a partition of one, and not in its log. */
cut_status cut_spark_log_allows(cut_spark_log *log, const char *path, bool *out, cut_error *err);
void cut_spark_log_free(cut_spark_log *log);

#endif
