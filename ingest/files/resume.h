/* ingest/files/resume.h: sets the files that there are against the streams that were read. */
#ifndef CUT_INGEST_FILES_RESUME_H
#define CUT_INGEST_FILES_RESUME_H

#include "ingest/files/input.h"
#include "ingest/files/listing.h"

/* The records of a file to read: those whose positions are from first up to end. */
typedef struct {
    cut_listed_file file;
    size_t stream;
    int64_t first, end;
} cut_file_task;

typedef CUT_LIST(cut_file_task) cut_file_tasks;

/* Adds a stream for each file that is new or, where that is allowed, rewritten. */
cut_status cut_plan_file_tasks(const cut_feed_setup *setup, const cut_listing *files,
                               cut_arena *arena, cut_file_tasks *out, cut_error *err);
void cut_file_task_advance(const cut_file_task *task, cut_streams *streams, int64_t next,
                           cut_input_mark used, bool is_whole);

#endif
