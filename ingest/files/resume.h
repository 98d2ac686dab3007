/* ingest/files/resume.h: sets the files that there are against the streams that were read, and says
 * what is left to read. */
#ifndef CUT_INGEST_FILES_RESUME_H
#define CUT_INGEST_FILES_RESUME_H

#include "ingest/files/open_file.h"

typedef struct {
    CUT_LIST(cut_file_task) tasks;
    CUT_LIST(size_t) replaced;        /* The streams to retire once the tasks are done. */
    const cut_listed_file *last_file; /* By name, of those that are not copies; or NULL. */
    bool is_outdated; /* A file was replaced meanwhile, so nothing is planned: list them again. */
} cut_file_work;

/* Adds a stream for each file that is new or, where that is allowed, rewritten, and notes in the
 * others what became of their files. A refusal leaves the streams as they were. */
cut_status cut_plan_file_work(const cut_feed_setup *setup, const cut_listing *files,
                              cut_arena *arena, cut_file_work *out, cut_error *err);

#endif
