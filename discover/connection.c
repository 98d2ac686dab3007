/* discover/connection.c: the file of settings that --connection names. */
#include "base/file.h"
#include "discover/paths.h"
#include "discover/steps.h"
#include "graph/file/sections.h"
#include "ingest/uri.h"

#include <fnmatch.h>
#include <libgen.h>

static bool is_path(const cut_setting *setting) {
    return fnmatch("@(ssl.*.location|*_file)", setting->name, FNM_EXTMATCH) == 0 &&
           setting->value[0] != '$' && strcmp(setting->value, "probe") != 0;
}

/* Its paths are relative to the file itself, as they are in a graph. */
static void take_settings(cut_found_schema *schema, const char *path, const cut_settings *given,
                          cut_settings *for_now, cut_settings *for_graph) {
    cut_arena *arena = schema->arena;
    const char *folder = dirname(cut_arena_printf(arena, "%s", path));
    CUT_EACH(written, *given) {
        cut_setting setting = *written;
        if (is_path(written)) setting.value = cut_path_within(folder, setting.value, arena);
        CUT_ARENA_PUSH(arena, *for_now, setting);
        if (is_path(written))
            setting.value = cut_path_from(arena, schema->graph_folder, setting.value);
        CUT_ARENA_PUSH(arena, *for_graph, setting);
        if (fnmatch("*@(password|secret|token|key.pem)", setting.name, FNM_EXTMATCH) == 0 &&
            !strstr(setting.value, "${"))
            cut_warn(schema->observer,
                     "%s:%d: %s is copied into the graph as it stands; write ${NAME} to keep it "
                     "in the environment",
                     path, setting.line, setting.name);
    }
}

cut_status cut_read_connection(cut_found_schema *schema, const char *path, cut_error *err) {
    static const char *const keys[] = {"kafka", "registry", NULL};
    cut_buffer text = {0};
    cut_status status = cut_file_read(path, CUT_LARGEST_GRAPH_BYTES, &text, err);
    if (status == CUT_OK) {
        cut_document document = {.faults = {.path = path, .err = err}, .arena = schema->arena};
        cut_yaml root = cut_document_load(&document, cut_buffer_text(&text));
        cut_yaml_map map = cut_yaml_as_map(&document, root, "a connection file", keys);
        cut_client_settings given = cut_read_clients(&document, &map, &(cut_yaml_map){0});
        yaml_document_delete(&document.yaml);
        take_settings(schema, path, &given.kafka, &schema->clients.kafka,
                      &schema->graph_clients.kafka);
        take_settings(schema, path, &given.registry, &schema->clients.registry,
                      &schema->graph_clients.registry);
        if (document.faults.failed) status = CUT_BAD_REQUEST;
    }
    cut_buffer_free(&text);
    return status;
}
