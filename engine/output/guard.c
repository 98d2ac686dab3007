#include "engine/output/guard.h"

#include "engine/output/path_pattern.h"
#include "graph/secrets.h"

#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool reaches_file(const cut_uri *input, const char *folder, const cut_uri *file) {
    if (cut_uri_is_path(input) && cut_uri_is_path(file))
        return cut_pattern_reaches_path(folder, input->path, file->path);
    return strcmp(input->scheme, file->scheme) == 0 && strcmp(input->host, file->host) == 0 &&
           cut_pattern_reaches_name(input->path, file->path);
}

static bool reaches(const cut_uri *input, const char *folder, const cut_output_place *output) {
    cut_arena arena = {0};
    cut_address file = output->within ? cut_address_within(&output->address, output->within, &arena)
                                      : output->address;
    bool is_reached = reaches_file(input, folder, &file.uri);
    cut_arena_free(&arena);
    return is_reached;
}

static bool path_reaches(const char *path, const char *folder, const cut_output_place *output) {
    return path && reaches(&(cut_uri){.scheme = "", .host = "", .path = path}, folder, output);
}

cut_status cut_guard_input(const cut_output_place *output, const char *input, const char *what,
                           cut_error *err) {
    cut_arena arena = {0};
    cut_uri uri;
    bool is_reached =
        input && cut_uri_parse(input, &arena, &uri, err) == CUT_OK && reaches(&uri, ".", output);
    cut_arena_free(&arena);
    return is_reached ? CUT_FAIL(err, CUT_BAD_REQUEST, "%s is read as %s; write somewhere else",
                                 output->address.shown, what)
                      : CUT_OK;
}

cut_status cut_guard_graph_file(const cut_output_place *output, const cut_plan *plan,
                                cut_error *err) {
    /* A store keeps the file's path as it was typed, perhaps in another working folder. */
    const char *slash = strrchr(plan->path, '/');
    if (!path_reaches(slash ? slash + 1 : plan->path, plan->folder, output)) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is the graph file; write somewhere else",
                    output->address.shown);
}

static bool was_read_from(const cut_output_place *output, const cut_plan *plan,
                          const cut_store *store, const cut_node *node) {
    CUT_EACH(stream, cut_store_node_state(store, node)->streams) {
        if (path_reaches(stream->name, plan->folder, output)) return true;
    }
    return false;
}

/* A variable in a source need not be set outside an ingest. Then the files that were read tell. */
static cut_status guard_source(const cut_output_place *output, const cut_plan *plan,
                               const cut_store *store, const cut_node *node, const char *source,
                               cut_error *err) {
    cut_arena arena = {0};
    cut_uri uri;
    bool is_reached =
        cut_uri_parse(source, &arena, &uri, err) == CUT_OK
            ? reaches(&uri, plan->folder, output) ||
                  path_reaches(cut_settings_find(&uri.options, "schema"), plan->folder, output)
            : store && was_read_from(output, plan, store, node);
    if (is_reached)
        cut_error_set(
            err,
            "%s is part of %s, the source of %s, so the next ingest would read the output "
            "as its records; write somewhere else",
            output->address.shown, cut_shown_address(source, &arena), node->name);
    cut_arena_free(&arena);
    return is_reached ? CUT_BAD_REQUEST : CUT_OK;
}

/* Writes the real path of the nearest thing at or above path that exists. */
static bool resolve_nearest(const char *path, char *resolved) {
    char *above = cut_copy_text(path);
    const char *nearest = above;
    while (!realpath(nearest, resolved) && strchr(nearest, '/') && strcmp(nearest, "/") != 0)
        nearest = dirname(above);
    bool is_resolved = realpath(nearest, resolved) || realpath(".", resolved);
    free(above);
    return is_resolved;
}

static bool is_store(const char *folder) {
    cut_buffer marker = {0};
    cut_buffer_printf(&marker, "%s/CUTLINE", folder);
    struct stat about;
    bool is_marked = stat(cut_buffer_text(&marker), &about) == 0 && S_ISREG(about.st_mode);
    cut_buffer_free(&marker);
    return is_marked;
}

static cut_status guard_stores(const cut_output_place *output, cut_error *err) {
    char folder[PATH_MAX];
    const cut_uri *uri = &output->address.uri;
    if (!cut_uri_is_path(uri) || !resolve_nearest(uri->path, folder)) return CUT_OK;
    /* A folder that is there already is never written into, and has a refusal of its own. */
    char *end = output->within && access(uri->path, F_OK) == 0 ? strrchr(folder, '/')
                                                               : strchr(folder, '\0');
    for (; end; end = strrchr(folder, '/')) {
        *end = '\0';
        if (is_store(folder))
            return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is inside the store %s; write somewhere else",
                            output->address.shown, folder);
    }
    return CUT_OK;
}

cut_status cut_guard_data(const cut_output_place *output, const cut_plan *plan,
                          const cut_store *store, cut_error *err) {
    cut_status status = guard_stores(output, err);
    CUT_EACH(node, plan->nodes) {
        CUT_EACH(address, (*node)->source.addresses) {
            if (status == CUT_OK)
                status = guard_source(output, plan, store, *node, address->uri, err);
        }
    }
    return status;
}
