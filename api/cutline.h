/* cutline.h: Cutline's C library. docs/c-library.md has an example.
 *
 * Text is UTF-8. A call that fails leaves its message for cutline_error, and its outputs NULL.
 * Each object belongs to one thread at a time, and each _free accepts NULL. */
#ifndef CUTLINE_H
#define CUTLINE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUTLINE_API __attribute__((visibility("default")))

/* Tables cross this interface as Arrow C streams. */
struct ArrowArrayStream;

typedef enum {
    CUTLINE_OK = 0,
    CUTLINE_BAD_REQUEST = 1, /* A fault in the call or the graph. */
    CUTLINE_BAD_DATA = 2,    /* A fault in a record, or a value that cannot be computed. */
    CUTLINE_IO = 3,          /* A fault in a file, a disk, a broker or a registry. */
    CUTLINE_CORRUPT = 4,     /* The store is damaged. */
    CUTLINE_CANCELLED = 5,
} cutline_status;

CUTLINE_API const char *cutline_version(void);
/* The message of this thread's latest failure. */
CUTLINE_API const char *cutline_error(void);
CUTLINE_API void cutline_text_free(char *text);
/* For a binding to another language: what messages call options and commands, in the whole process.
 * names is a list of pairs, such as "--from", "start=" or "cutline plan", "Graph.plan()", and then
 * NULL. It is borrowed for good. Advice that needs something which is not listed is left out. */
CUTLINE_API void cutline_name_options(const char *const *names);

/* Options are the command line's flags without their dashes: "cut", "slice-percent", "memory".
 * Wherever they are taken, NULL stands for none, and one that does not apply is refused. */
typedef struct cutline_options cutline_options;

CUTLINE_API cutline_options *cutline_options_new(void);
/* value is NULL for a flag that takes none. */
CUTLINE_API cutline_status cutline_options_set(cutline_options *options, const char *name,
                                               const char *value);
/* Takes over a stream: the records of a node to ingest or, if node is NULL, the spine to export.
 * The next call that is given these options uses it up. */
CUTLINE_API void cutline_options_table(cutline_options *options, const char *node,
                                       struct ArrowArrayStream *table);
/* Either function may be NULL. They are called one at a time, from any thread; for a result that is
 * a stream, only from within its get_next. fraction is negative when it is not known. If progress
 * returns false, the work is cancelled. */
CUTLINE_API void cutline_options_observe(cutline_options *options, void *context,
                                         void (*warn)(void *context, const char *message),
                                         bool (*progress)(void *context, const char *activity,
                                                          int64_t rows, double fraction));
CUTLINE_API void cutline_options_free(cutline_options *options);

typedef struct cutline_graph cutline_graph;

/* path is a graph file, a saved plan, or a store, for the plan that it runs. */
CUTLINE_API cutline_status cutline_graph_load(const char *path, cutline_graph **out);
/* text is a graph file's YAML, or JSON. Its paths are relative to folder. */
CUTLINE_API cutline_status cutline_graph_parse(const char *text, const char *folder,
                                               cutline_graph **out);
/* These lend the graph file, and the folder that its paths are relative to. Variables have been
 * replaced in that text, except in addresses and connection settings. */
CUTLINE_API const char *cutline_graph_text(const cutline_graph *graph);
CUTLINE_API const char *cutline_graph_folder(const cutline_graph *graph);
CUTLINE_API void cutline_graph_free(cutline_graph *graph);

/* Each of these is the command of its name. The caller frees *text with cutline_text_free. */
CUTLINE_API cutline_status cutline_plan(const cutline_graph *graph, cutline_options *options,
                                        char **text);
/* sources ends with NULL. *text is a graph file, with paths relative to the working folder. */
CUTLINE_API cutline_status cutline_discover(const char *const *sources, cutline_options *options,
                                            char **text);
/* *text is a JSON object of what this run added: records, rows, rejects and keyless. */
CUTLINE_API cutline_status cutline_ingest(const cutline_graph *graph, const char *store,
                                          cutline_options *options, char **text);

/* A view of a store, which later ingests do not change until it is refreshed. Opening and
 * refreshing refuse a store whose ingest has not finished, unless it was opened with "stale". */
typedef struct cutline_session cutline_session;

CUTLINE_API cutline_status cutline_session_open(const char *store, cutline_options *options,
                                                cutline_session **out);
CUTLINE_API cutline_status cutline_session_refresh(cutline_session *session);
/* Replaces the slice and the cut for the calls that name none. */
CUTLINE_API cutline_status cutline_session_set_defaults(cutline_session *session,
                                                        cutline_options *options);
CUTLINE_API cutline_status cutline_session_status(cutline_session *session,
                                                  cutline_options *options, char **text);
/* Lends the graph that the store runs, until the session's next call. */
CUTLINE_API const cutline_graph *cutline_session_graph(const cutline_session *session);
CUTLINE_API void cutline_session_free(cutline_session *session);

/* Lends a line of JSON until the session's next call; a line for each row, if the graph expands. */
CUTLINE_API cutline_status cutline_get(cutline_session *session, const char *key,
                                       cutline_options *options, const char **json);
/* The same for a request to a graph with `grain: event`. row is a JSON object of the parent's
 * columns, and is not stored. */
CUTLINE_API cutline_status cutline_get_row(cutline_session *session, const char *row,
                                           cutline_options *options, const char **json);

/* These look into values. Each is the command of its name, and gives text, or JSON with the format
 * "json". The caller frees *text with cutline_text_free. */
CUTLINE_API cutline_status cutline_explain(cutline_session *session, const char *key,
                                           const char *column, cutline_options *options,
                                           char **text);
CUTLINE_API cutline_status cutline_diff(cutline_session *session, const cutline_graph *graph,
                                        cutline_options *options, char **text);

/* These fill *out with a stream, which may outlive the session and the options. If out is NULL they
 * write to the "output" file, or else to standard output. A stream's get_next fails with EINVAL,
 * EDOM, EIO, EBADMSG or ECANCELED for the five kinds of failure above. */
CUTLINE_API cutline_status cutline_export(cutline_session *session, cutline_options *options,
                                          struct ArrowArrayStream *out);
CUTLINE_API cutline_status cutline_query(cutline_session *session, const char *sql,
                                         cutline_options *options, struct ArrowArrayStream *out);
CUTLINE_API cutline_status cutline_rejects(cutline_session *session, cutline_options *options,
                                           struct ArrowArrayStream *out);
/* An export that the graph's warehouse computes, through its connector and with no store. */
CUTLINE_API cutline_status cutline_pushdown(const cutline_graph *graph, cutline_options *options,
                                            struct ArrowArrayStream *out);

/* Both give text, or JSON with the option "format". An audit that finds a leak succeeds too, and
 * its JSON counts them in "leaks". */
CUTLINE_API cutline_status cutline_profile(cutline_session *session, cutline_options *options,
                                           char **text);
CUTLINE_API cutline_status cutline_audit(cutline_session *session, cutline_options *options,
                                         char **text);
/* The same for a log of served rows: its folder or one of its files, or NULL for the graph's own.
 * A replay that finds wrong rows succeeds too, and its JSON counts them in "wrong". */
CUTLINE_API cutline_status cutline_replay(cutline_session *session, const char *log,
                                          cutline_options *options, char **text);

/* A connector reads and writes the addresses of one scheme, or the paths of one format: "parquet",
 * "arrow" or "delta". It is called on a new thread for each request, which is JSON, and the job is
 * over when it returns. rows is NULL but for a write. docs/connectors.md lists the requests. */
typedef struct cutline_job cutline_job;
typedef void cutline_connector(void *context, const char *request, struct ArrowArrayStream *rows,
                               cutline_job *job);

/* For the whole process. It takes the place of an earlier one of that name. */
CUTLINE_API void cutline_register(const char *name, cutline_connector *connector, void *context);
/* Takes over rows, which may be NULL, and waits until the engine is done with the answer before.
 * False says that no more is wanted. */
CUTLINE_API bool cutline_job_answer(cutline_job *job, const char *json,
                                    struct ArrowArrayStream *rows);
/* The secrets of the address and of the environment are taken out of the message. */
CUTLINE_API void cutline_job_fail(cutline_job *job, cutline_status status, const char *message);

/* The whole command line. It handles SIGINT and SIGPIPE, and returns the exit status. */
CUTLINE_API int cutline_main(int count, char **arguments);

#ifdef __cplusplus
}
#endif
#endif
