/* ingest/files/entity_file.h: a CSV file whose rows name entities: a spine, or a list of keys. */
#ifndef CUT_INGEST_FILES_ENTITY_FILE_H
#define CUT_INGEST_FILES_ENTITY_FILE_H

#include "base/timestamp.h"
#include "ingest/files/csv.h"
#include "ingest/spine.h"

typedef struct {
    cut_spine_reader reader;
    const cut_plan *plan;
    const cut_key *key;
    cut_input *input;
    cut_csv *csv;
    cut_csv_column *columns; /* The key's parts, and then the cut. */
    CUT_LIST(size_t) passed_indexes;
    const char *date_format; /* Or NULL. */
    cut_zone *zone;          /* Of cuts with no offset; owned. NULL for UTC. */
    cut_zone *key_zone;      /* The same for the times in keys. */
    cut_text_options text;
    cut_csv_row row;
    cut_arena arena, scratch;
} cut_entity_file;

/* Borrows plan. The caller owns the file, whether or not it then opens. */
cut_entity_file *cut_entity_file_new(const cut_plan *plan, const cut_key *key);
/* path may end in options, which must be among those listed; the list ends with NULL. */
cut_status cut_entity_file_open(cut_entity_file *file, const char *path, const char *const *options,
                                cut_error *err);
/* The same for a bare path, which messages call by name. */
cut_status cut_entity_file_open_input(cut_entity_file *file, const char *path, const char *name,
                                      const cut_settings *options, cut_error *err);
/* Lends some rows until the next call, with the first `width` of: the key's parts, the cut, the
 * passed columns. The parts become one column. There are no rows at the end. */
cut_status cut_entity_file_read(cut_entity_file *file, size_t width, cut_batch *out,
                                cut_error *err);
/* Returns status, and puts the file's name and line before its message if it is a failure. */
cut_status cut_entity_file_at_row(const cut_entity_file *file, cut_status status, cut_error *err);
/* Refuses text that is not UTF-8. */
cut_status cut_entity_file_check_text(cut_bytes text, cut_error *err);
/* Reads a part of a key, or a key of one part, as a source's CSV would give it. */
cut_status cut_entity_file_read_key(cut_entity_file *file, cut_type type, cut_bytes text,
                                    cut_arena *arena, cut_cell *out, cut_error *err);
void cut_entity_file_free(cut_entity_file *file);

/* request_spine.c: takes a file that was opened with that status, as the spine of an event graph.
 */
cut_status cut_request_spine_start(cut_entity_file *file, cut_status status, cut_spine_reader **out,
                                   cut_error *err);

#endif
