/* ingest/files/open_file.h: a file that is being read. Going on from a stored position means
 * reading all that came before it, so one that is followed is kept open while it only grows. */
#ifndef CUT_INGEST_FILES_OPEN_FILE_H
#define CUT_INGEST_FILES_OPEN_FILE_H

#include "ingest/files/format.h"
#include "ingest/files/listing.h"
#include "ingest/files/progress.h"

/* The records of a file to read: those whose positions are from first up to end. */
typedef struct {
    cut_listed_file file;
    size_t stream;
    int64_t first, end;
    cut_file_progress progress;
    bool is_unfinished; /* It was read to its end, which was within a record. */
} cut_file_task;

typedef struct {
    char *name;
    size_t stream;
    cut_input *input;
    cut_file_reader *reader;
    int64_t next;         /* The position after the last record that was read. */
    int64_t records;      /* How many the last read added. */
    uint64_t last_record; /* The cut_hash_record of the latest that ended the file, or 0. */
    bool has_met_wanted;  /* It is past the records that were read before. */
    cut_given_values given;
    cut_plain_lines plain_lines;
    cut_arena arena;
    /* What it was when its end was last reached. */
    uint64_t inode, ending_hash;
    int64_t bytes;
} cut_open_file;

/* Applies the options that say how text is written. */
cut_status cut_apply_decimal_option(const cut_feed_setup *setup, cut_error *err);
/* newest is as for cut_avro_compile. Free *out whether this fails or not. */
cut_status cut_open_file_start(const cut_feed_setup *setup, const cut_file_task *task,
                               cut_decoder *decoder, const cut_avro_type *newest,
                               cut_open_file *out, cut_error *err);
/* Adds the task's next records, until the setup's are full. */
cut_status cut_open_file_read(const cut_feed_setup *setup, const cut_file_task *task,
                              cut_open_file *file, bool *is_done, cut_error *err);
void cut_open_file_free(cut_open_file *file);
uint64_t cut_hash_record(cut_bytes raw); /* Whatever its line ending. */

/* The files that were read most recently. Zeroed, it has none. */
typedef CUT_LIST(cut_open_file) cut_kept_files;

/* Takes a file that was read to its end, and leaves *file zeroed. */
void cut_kept_files_add(cut_kept_files *kept, cut_open_file *file, const char *path);
/* Marks the listed files that have only grown, and closes the rest. */
void cut_kept_files_check(cut_kept_files *kept, cut_listing *files);
/* False if there is none that stands just where the task starts. */
bool cut_kept_files_take(cut_kept_files *kept, const cut_file_task *task, cut_open_file *out);
void cut_kept_files_free(cut_kept_files *kept);

#endif
