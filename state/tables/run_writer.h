/* state/tables/run_writer.h: writes sorted rows as a run, holding about a page at a time. */
#ifndef CUT_STATE_TABLES_RUN_WRITER_H
#define CUT_STATE_TABLES_RUN_WRITER_H

#include "state/limits.h"
#include "state/tables/run.h"

typedef struct cut_run_writer cut_run_writer;

/* Borrows its arguments. One writer makes any number of runs, one after another. */
cut_run_writer *cut_run_writer_new(const cut_layout *layout, const cut_page_store *page_store,
                                   const cut_limits *limits);
void cut_run_writer_begin(cut_run_writer *writer, uint64_t id);
/* block has the layout's shape, and its keys follow those added before. Long keys are streamed. */
cut_status cut_run_writer_add(cut_run_writer *writer, const cut_block *block, cut_error *err);
/* The caller owns *out. */
cut_status cut_run_writer_finish(cut_run_writer *writer, cut_run *out, cut_error *err);
void cut_run_writer_free(cut_run_writer *writer);

#endif
