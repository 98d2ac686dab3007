#include "engine/diff/needed_sources.h"

#include "base/json.h"
#include "graph/conversion.h"
#include "ingest/uri.h"
#include "state/converted_view.h"

#include <glob.h>

static bool have_same_addresses(const cut_node *node, const cut_node *stored) {
    size_t count = node->source.addresses.count;
    bool are_same = count == stored->source.addresses.count;
    for (size_t i = 0; are_same && i < count; i++)
        are_same =
            strcmp(node->source.addresses.items[i].uri, stored->source.addresses.items[i].uri) == 0;
    return are_same;
}

/* The real path of the first file that a source names from a graph's folder; or "". */
static const char *first_file(const cut_plan *plan, const cut_source_address *address,
                              cut_arena *arena) {
    cut_uri uri;
    if (cut_uri_parse(address->uri, arena, &uri, &(cut_error){0}) != CUT_OK || *uri.scheme)
        return "";
    glob_t found = {0};
    bool has_any = glob(cut_path_within(plan->folder, uri.path, arena), 0, NULL, &found) == 0;
    char *real = has_any ? realpath(found.gl_pathv[0], NULL) : NULL;
    const char *path = cut_arena_printf(arena, "%s", real ? real : "");
    free(real);
    globfree(&found);
    return path;
}

/* A graph in another folder means other files by the same paths, if there are any. If not, it is a
 * draft that was saved elsewhere, or the store has moved. */
static bool names_other_files(const cut_plan *plan, const cut_plan *stored_plan,
                              const cut_node *node, cut_arena *arena) {
    CUT_EACH(address, node->source.addresses) {
        const char *now = first_file(plan, address, arena);
        const char *before = first_file(stored_plan, address, arena);
        if (*now && *before && strcmp(now, before) != 0) return true;
    }
    return false;
}

/* Only the source can tell whether the stored records had a value at the new path. */
static const cut_field *field_with_new_path(const cut_node *node, const cut_node *stored) {
    CUT_EACH(field, node->source.fields) {
        const cut_field *old = cut_earlier_field(stored, field);
        if (old && cut_field_path_count(old) != cut_field_path_count(field)) return field;
    }
    return NULL;
}

/* With no header, a column's place in the graph says which values it has. */
static bool may_have_moved_columns(const cut_node *node, const cut_node *stored, cut_arena *arena) {
    bool has_no_header = false;
    CUT_EACH(address, node->source.addresses)
        has_no_header |= strcmp(cut_source_option(address, "header", arena), "no") == 0;
    size_t count = CUT_MIN(node->source.fields.count, stored->source.fields.count);
    for (size_t i = 0; has_no_header && i < count; i++) {
        if (strcmp(node->source.fields.items[i].name, stored->source.fields.items[i].name) != 0)
            return true;
    }
    return false;
}

/* Appends all that a node's watermark rests on, beside its own rows. */
static void define_watermark(const cut_plan *plan, const cut_node *node, cut_buffer *out) {
    cut_buffer_printf(out, "%ld,", (long)node->source.lateness.us);
    if (!node->date_lookup) return;
    cut_buffer_printf(out, "%s,", cut_plan_name(plan, node->date_in_lookup));
    cut_buffer_add(out, node->definition.bytes, node->definition.size);
    for (const cut_node *step = node->date_lookup; step != node; step = step->above) {
        cut_buffer_add(out, step->definition.bytes, step->definition.size);
        CUT_EACH(part, step->above_key.parts)
            cut_buffer_printf(out, "%s,", cut_plan_name(plan, *part));
    }
}

static bool bears_on_labels(const cut_plan *plan, const cut_node *node) {
    CUT_EACH(each, plan->nodes) {
        if ((*each)->labels.outputs.count > 0 && cut_node_base(cut_node_label_clock(*each)) == node)
            return true;
    }
    return false;
}

static bool has_other_watermark(const cut_plan *plan, const cut_node *node,
                                const cut_plan *stored_plan, const cut_node *stored) {
    cut_buffer now = {0};
    cut_buffer before = {0};
    define_watermark(plan, node, &now);
    define_watermark(stored_plan, stored, &before);
    bool is_other = !cut_bytes_equal(cut_bytes_of(&now), cut_bytes_of(&before));
    cut_buffer_free(&now);
    cut_buffer_free(&before);
    return is_other && bears_on_labels(plan, node);
}

static const char *why_source_is_needed(const cut_inspection *inspection, const cut_node *node,
                                        cut_arena *arena) {
    const cut_snapshot_request *request = inspection->request;
    const cut_plan *plan = inspection->graph;
    const cut_plan *stored_plan = cut_inspection_plan(inspection);
    const char *why = cut_why_rows_are_lacking(request->view->store, plan, node, arena);
    if (why || !cut_node_has_source(node)) return why;
    const cut_node *stored = cut_plan_find(stored_plan, node->name);
    if (!have_same_addresses(node, stored)) return "its source changed";
    if (!inspection->is_over_http && names_other_files(plan, stored_plan, node, arena))
        return "its path names other files from the new graph's folder";
    if (may_have_moved_columns(node, stored, arena)) return "its columns have moved";
    const cut_field *field = field_with_new_path(node, stored);
    if (field) return cut_arena_printf(arena, "its column %s has a new path", field->name);
    bool heeds_watermarks = request->audience.labels && !request->has_complete_until;
    return heeds_watermarks && has_other_watermark(plan, node, stored_plan, stored)
               ? "its watermark, which says when labels are final, follows other settings"
               : NULL;
}

json_t *cut_list_needed_sources(const cut_inspection *inspection, cut_audience audience) {
    json_t *needed = json_array();
    cut_arena arena = {0};
    CUT_EACH(node, inspection->graph->nodes) {
        if (!cut_sees_node(audience, *node)) continue;
        const char *why = why_source_is_needed(inspection, *node, &arena);
        if (why)
            json_array_append_new(needed, json_pack("{s:s,s:o}", "node", (*node)->name, "reason",
                                                    cut_json_text(why)));
    }
    cut_arena_free(&arena);
    return needed;
}
