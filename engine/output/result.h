/* engine/output/result.h: a table that is ready to be computed, and the ways to deliver one. */
#ifndef CUT_ENGINE_OUTPUT_RESULT_H
#define CUT_ENGINE_OUTPUT_RESULT_H

#include "base/arrow.h"
#include "base/observer.h"
#include "engine/eval/row_consumer.h"
#include "ingest/connectors/address.h"

typedef struct cut_result cut_result;
struct cut_result {
    cut_headings headings;
    /* Once only. The consumer's rows start with the headings' columns, and may have more. */
    cut_status (*run)(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err);
    void (*free)(cut_result *result);
    char *manifest; /* For a file's metadata, or NULL. Whoever delivers the result frees it. */
    bool is_for_spreadsheet; /* It may then be written only as CSV, with no text as a formula. */
};

static inline cut_address cut_address_of_path(const char *path) {
    return (cut_address){{.scheme = "", .host = "", .path = path}, ".", path, NULL};
}
/* An output as it is written: a plain path, or an address. *out lives in arena, and borrows it. */
cut_status cut_output_address(const char *written, cut_arena *arena, cut_address *out,
                              cut_error *err);

/* path may be an address; it is NULL for standard output, and a file appears whole and durable, or
 * not at all.
 * format is NULL to go by the path's extension, or to use usual_format where there is no path. */
cut_status cut_result_write(cut_result *result, const char *path, const char *format,
                            const char *usual_format, const cut_observer *observer, cut_error *err);
/* To a file that is open, in a format that is not a connector's. name is for messages. */
cut_status cut_result_write_open(cut_result *result, int file, const char *name, const char *format,
                                 const cut_observer *observer, cut_error *err);
/* Takes the result, which runs on a thread of its own as the stream is read. */
void cut_result_stream(cut_result *result, cut_observer observer, cut_arrow_stream *out);

#endif
