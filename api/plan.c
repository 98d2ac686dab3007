/* api/plan.c: explains a plan, and saves it. */
#include "api/output.h"
#include "api/pushdown.h"
#include "api/requests.h"
#include "base/file.h"
#include "base/partial.h"
#include "base/suggest.h"
#include "engine/query/written_slice.h"
#include "graph/explain/describe.h"
#include "graph/saved.h"

#include <libgen.h>
#include <sys/stat.h>

enum { TEXT, JSON, DOT, SVG, SQL };

static cut_status explain(const cut_plan *plan, cutline_options *options, const cut_slice *slice,
                          cut_buffer *out, cut_error *err) {
    static const char *const formats[] = {"text", "json", "dot", "svg", "sql", NULL};
    const char *column = options->values[CUT_OPTION_LINEAGE];
    const char *name = options->values[CUT_OPTION_FORMAT];
    int format = name ? cut_choose("format", name, formats, err) : TEXT;
    if (format < 0) return CUT_BAD_REQUEST;
    cut_status status =
        format == SQL
            ? cut_options_check(&options,
                                (CUT_PLAN_OPTIONS & ~CUT_ONLY(LINEAGE)) | CUT_SQL_PLAN_OPTIONS,
                                "the format sql", err)
            : cut_options_check(&options, CUT_PLAN_OPTIONS, "a plan in any format but sql", err);
    if (status != CUT_OK) return status;
    if (format == SQL) return cut_explain_as_sql(plan, options, slice, out, err);
    if (column)
        return format <= JSON ? cut_plan_trace(plan, column, format == JSON, out, err)
                              : CUT_FAIL(err, CUT_BAD_REQUEST,
                                         "a lineage has no picture; use the format text or json");
    cut_buffer described = {0};
    cut_slice_describe(slice, &described);
    const char *slice_text = slice ? cut_buffer_text(&described) : NULL;
    if (format <= JSON) cut_plan_describe(plan, slice_text, format == JSON, out);
    if (format > JSON) status = cut_plan_draw(plan, slice_text, format == SVG, out, err);
    cut_buffer_free(&described);
    return status;
}

/* A slip such as `--save graph.yaml` must lose nothing. */
static cut_status check_target(const char *path, cut_error *err) {
    struct stat about;
    if (stat(path, &about) != 0 || (S_ISREG(about.st_mode) && about.st_size == 0)) return CUT_OK;
    cut_buffer old = {0};
    bool is_plan = S_ISREG(about.st_mode) &&
                   cut_file_read(path, CUT_LARGEST_SAVED_PLAN_BYTES, &old, err) == CUT_OK &&
                   cut_is_saved_plan(cut_bytes_of(&old));
    cut_buffer_free(&old);
    return is_plan ? CUT_OK
                   : CUT_FAIL(err, CUT_BAD_REQUEST,
                              "--save: %s is there, and is not a saved plan; choose another name",
                              path);
}

static bool is_relative(const char *uri) {
    return uri && uri[0] != '/' && uri[0] != '$' && !strstr(uri, "://");
}

static void warn_if_moved(const cut_plan *plan, const char *path, const cut_observer *observer,
                          cut_arena *arena) {
    struct stat from;
    struct stat to;
    if (stat(plan->folder, &from) == 0 &&
        stat(dirname(cut_arena_printf(arena, "%s", path)), &to) == 0 && from.st_dev == to.st_dev &&
        from.st_ino == to.st_ino)
        return;
    CUT_EACH(node, plan->nodes) {
        CUT_EACH(address, (*node)->source.addresses) {
            if (!is_relative(address->uri)) continue;
            cut_warn(observer, "sources such as %s will be looked for beside %s, and not in %s",
                     address->uri, path, plan->folder);
            return;
        }
    }
}

static cut_status write_whole(const char *path, cut_bytes bytes, cut_error *err) {
    cut_partial_output partial;
    cut_status status = cut_partial_output_open(path, CUT_PARTIAL_FILE, 0666, &partial, err);
    if (status == CUT_OK) status = cut_file_write(partial.file, bytes, path, err);
    return cut_partial_output_close(&partial, status, err);
}

static cut_status save(const cut_plan *plan, const cutline_options *options, const cut_slice *slice,
                       cut_error *err) {
    const char *path = options->values[CUT_OPTION_SAVE];
    cut_arena arena = {0};
    cut_written_slice written = cut_slice_write(slice, &arena);
    cut_bytes bytes;
    cut_status status = check_target(path, err);
    if (status == CUT_OK) status = cut_options_check_output(options, plan, NULL, err);
    if (status == CUT_OK) status = cut_plan_pack(plan, &written, &arena, &bytes, err);
    if (status == CUT_OK) status = write_whole(path, bytes, err);
    if (status == CUT_OK) warn_if_moved(plan, path, &options->observer, &arena);
    cut_arena_free(&arena);
    return status;
}

cutline_status cutline_plan(const cutline_graph *graph, cutline_options *options, char **text) {
    cut_error *err = cut_thread_error();
    const cut_plan *plan = cut_plan_of(graph);
    cut_slice *slice = NULL;
    cut_buffer explained = {0};
    cut_status status =
        cut_options_check(&options, CUT_PLAN_OPTIONS | CUT_SQL_PLAN_OPTIONS, "plan", err);
    if (status == CUT_OK) status = cut_options_slice(options, plan, NULL, &slice, err);
    if (status == CUT_OK) status = explain(plan, options, slice, &explained, err);
    if (status == CUT_OK && cut_has_option(options, CUT_OPTION_SAVE))
        status = save(plan, options, slice, err);
    if (status != CUT_OK) cut_buffer_free(&explained);
    *text = status == CUT_OK ? cut_buffer_text(&explained) : NULL;
    cut_slice_free(slice);
    return (cutline_status)status;
}
