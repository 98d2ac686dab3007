#include "workbench/workbench.h"

#include "base/file.h"
#include "base/thread.h"
#include "service/http/listener.h"
#include "service/http/server.h"
#include "workbench/browser.h"
#include "workbench/routes.h"

#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* A browser keeps unsaved edits by address, so the same one is used whenever it is free. */
#define USUAL_ADDRESS "127.0.0.1:7071"
#define ANY_ADDRESS "127.0.0.1:0"

enum { TOKEN_BYTES = 24, TEND_EVERY_US = 100000 };

typedef struct {
    cut_workbench workbench;
    cut_graph_file file;
    cut_service_limits limits;
    cut_plan no_plan; /* The server's own. Each loaded graph has a service status with its plan. */
    cut_http_server *server;
    cut_thread first_load;
    uint64_t first_ticket;
    char token[2 * TOKEN_BYTES + 1];
    cut_arena arena;
} process;

static bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static bool has_yaml_name(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (strcmp(dot, ".yaml") == 0 || strcmp(dot, ".yml") == 0);
}

static cut_status open_graph_file(process *self, const char *path, cut_error *err) {
    /* Else a misspelled store would become a new graph, and a file of data could be saved over. */
    if (!has_yaml_name(path))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s is not a folder, and its name does not end in .yaml or .yml; give a "
                        "graph file, a store or a folder of data",
                        cut_quote(cut_bytes_of_text(path)).text);
    self->workbench.file = &self->file;
    cut_buffer text = {0};
    cut_status status = cut_graph_file_open(path, &self->file, err);
    if (status == CUT_OK)
        status = cut_graph_file_read(&self->file, &text, &(cut_file_version){0}, err);
    cut_buffer_free(&text);
    return status;
}

static cut_status open_path(process *self, const cut_workbench_settings *settings, cut_error *err) {
    const char *path = settings->path;
    self->workbench.loader.store_folder = settings->store;
    if (!is_folder(path)) return open_graph_file(self, path, err);
    if (access(cut_path_within(path, "CUTLINE", &self->arena), F_OK) != 0) {
        self->workbench.data_folder = path;
        return open_graph_file(self, cut_path_within(path, "graph.yaml", &self->arena), err);
    }
    self->workbench.loader.store_folder = path;
    if (!settings->store && settings->percent == 0) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s is a store, and --store and --slice-percent are for a graph; remove them",
                    path);
}

static cut_status make_token(process *self, cut_error *err) {
    unsigned char bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof bytes) != 0) return cut_fail_with_errno(err, "make", "a token");
    for (size_t i = 0; i < sizeof bytes; i++)
        (void)snprintf(self->token + 2 * i, 3, "%02x", bytes[i]);
    return CUT_OK;
}

static cut_status make_private_folder(process *self, cut_error *err) {
    char *folder = cut_arena_printf(&self->arena, "%s/cutline-ui-XXXXXX", cut_temporary_folder());
    self->workbench.loader.temporary_folder = mkdtemp(folder);
    return self->workbench.loader.temporary_folder ? CUT_OK
                                                   : cut_fail_with_errno(err, "make", folder);
}

static cut_status listen_on(process *self, const char *address, cut_error *err) {
    if (!cut_host_is_loopback(address))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "--listen: the workbench listens only on loopback, such as " USUAL_ADDRESS
                        "; to reach it from elsewhere, forward that port with ssh");
    cut_http_settings http = {.limits = &self->limits,
                              .address = address,
                              .only_token = self->token,
                              .more_routes = cut_workbench_routes,
                              .context = &self->workbench,
                              .dispatch = cut_workbench_dispatch};
    cut_http_free(self->server);
    return cut_http_start(&http, self->workbench.loader.frontend, NULL, &self->server, err);
}

/* The Graph screen reports a fault, when it previews the same text. */
static void *load_graph_file(void *context) {
    process *self = context;
    cut_buffer text = {0};
    cut_error err;
    cut_load_request request = {.ticket = self->first_ticket};
    cut_loaded_graph *graph = NULL;
    if (cut_graph_file_read(&self->file, &text, &(cut_file_version){0}, &err) == CUT_OK &&
        cut_graph_file_plan(&self->file, cut_buffer_text(&text), &request.plan, &err) == CUT_OK)
        (void)cut_loader_load(&self->workbench.loader, request, &graph, &err);
    cut_loaded_graph_release(graph);
    cut_buffer_free(&text);
    return NULL;
}

static cut_status start(process *self, const cut_workbench_settings *settings, cut_error *err) {
    cut_loader *loader = &self->workbench.loader;
    cut_status status = open_path(self, settings, err);
    if (status == CUT_OK)
        status = cut_service_limits_from_budget(settings->memory_bytes, 1, 1, &self->limits, err);
    if (status == CUT_OK) status = make_token(self, err);
    if (status == CUT_OK) status = make_private_folder(self, err);
    if (status == CUT_OK)
        status = cut_lookup_pool_start(&self->limits, &loader->frontend->lookup_pool, err);
    if (status == CUT_OK) status = cut_loader_open(loader, err);
    if (status != CUT_OK) return status;
    self->first_ticket = cut_job_slot_ticket(&loader->job);
    status = listen_on(self, settings->address ? settings->address : USUAL_ADDRESS, err);
    if (status == CUT_IO && !settings->address) status = listen_on(self, ANY_ADDRESS, err);
    if (status != CUT_OK || !self->workbench.file) return status;
    return cut_thread_start(&self->first_load, "first load", load_graph_file, self, err);
}

static cut_status announce(process *self, cut_error *err) {
    const cut_workbench *workbench = &self->workbench;
    const char *link = cut_arena_printf(&self->arena, "http://%s/#token=%s",
                                        cut_http_address(self->server), self->token);
    const char *text = cut_arena_printf(
        &self->arena,
        "The workbench %s %s. Open this link, and keep it to yourself:\n\n  %s\n\n"
        "Press Ctrl-C to stop.\n",
        workbench->file ? "edits" : "shows",
        workbench->file ? workbench->file->path : workbench->loader.store_folder, link);
    cut_open_browser(link, workbench->loader.temporary_folder);
    return cut_file_write(STDOUT_FILENO, cut_bytes_of_text(text), "the output", err);
}

static void stop(process *self) {
    cut_loader *loader = &self->workbench.loader;
    cut_job_slot_close(&loader->job);
    cut_job_slot_close(&self->workbench.discovery);
    cut_thread_stop(&self->first_load);
    cut_http_free(self->server);
    cut_loader_close(loader);
    cut_lookup_pool_free(loader->frontend->lookup_pool);
    cut_service_status_free(loader->frontend);
    if (loader->temporary_folder) cut_remove_tree(loader->temporary_folder);
    cut_graph_file_close(&self->file);
    cut_arena_free(&self->arena);
}

cut_status cut_workbench_run(const cut_workbench_settings *settings, cut_error *err) {
    process self = {.workbench.discovery = CUT_EMPTY_JOB_SLOT(NULL)};
    self.workbench.loader =
        (cut_loader){.limits = &self.limits,
                     .frontend = cut_service_status_new(&self.no_plan, &cut_system_clock),
                     .percent = settings->percent};
    cut_status status = start(&self, settings, err);
    if (status == CUT_OK) status = announce(&self, err);
    while (status == CUT_OK) {
        usleep(TEND_EVERY_US);
        cut_http_tend(self.server);
        status = cut_progress(settings->observer, "", 0, -1, err);
    }
    stop(&self);
    return status == CUT_CANCELLED ? CUT_OK : status;
}
