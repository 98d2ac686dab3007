#include "discover/probe.h"

#include "discover/yaml_text.h"

#include <fnmatch.h>

enum { BATCH_ROWS = 1000, SOURCE_MEMORY_BYTES = 128 << 20 };

static cut_status make_plan(const cut_found_schema *schema, const cut_probe *probe,
                            cut_arena *arena, cut_plan **out, cut_error *err) {
    cut_buffer text = {0};
    cut_yaml_add_clients(&text, arena, &schema->clients);
    cut_buffer_printf(&text,
                      "parent: all\n"
                      "edges: {from: all.id, to: sample.id}\n"
                      "nodes:\n"
                      "  all: {prefix: a, primary_key: id, columns: {id: int}}\n"
                      "  sample:\n"
                      "    source: %s\n"
                      "    prefix: s\n"
                      "    on_error: quarantine\n"
                      "    annotations: 0 as id\n"
                      "    reduce: count(*) as n\n"
                      "    columns:\n%s",
                      cut_yaml_verbatim(arena, probe->source),
                      probe->survey ? "      unread: {type: string, optional: true}\n" : "");
    for (size_t i = 0; i < probe->field_count; i++)
        cut_buffer_printf(&text, "      c%zu: {type: string, path: %s, optional: %s}\n", i,
                          cut_yaml_scalar(arena, probe->fields[i].path),
                          probe->fields[i].is_optional ? "true" : "false");
    cut_status status = cut_plan_parse(cut_buffer_text(&text), "sample", ".", out, err);
    cut_buffer_free(&text);
    return status;
}

/* The made-up graph's line would mean nothing to the user. */
static void drop_place_in_graph(cut_error *err) {
    const char *place = "the source of sample: ";
    const char *reason = strstr(err->message, place);
    if (reason) memmove(err->message, reason + strlen(place), strlen(reason + strlen(place)) + 1);
}

static void note_rejects(cut_arena *arena, const cut_source_batch *batch, cut_probed *out) {
    for (size_t i = 0; i < batch->reject_count; i++) {
        const cut_reject *reject = &batch->rejects[i];
        bool is_misencoded = !out->first_misencoded && strstr(reject->reason, "is not UTF-8");
        if (out->first_reject && !is_misencoded) continue;
        /* So would the made-up name of a column. */
        bool names_column = fnmatch("column c+([0-9]): *", reject->reason, FNM_EXTMATCH) == 0;
        const char *text =
            cut_arena_printf(arena, "%s: %s", reject->where,
                             names_column ? strchr(reject->reason, ':') + 2 : reject->reason);
        if (!out->first_reject) out->first_reject = text;
        if (is_misencoded) out->first_misencoded = text;
    }
    out->rejects += batch->reject_count;
}

static cut_status read_batches(const cut_found_schema *schema, const cut_probe *probe,
                               const cut_node *node, cut_source *source, cut_probed *out,
                               cut_error *err) {
    cut_column *columns = cut_alloc(probe->field_count + 1, sizeof(cut_column));
    cut_source_batch batch = {0};
    cut_status status = CUT_OK;
    while (status == CUT_OK && !batch.at_end && !out->is_partial) {
        status = cut_source_read(source, &batch, err);
        if (status != CUT_OK) break;
        /* A batch may be of any size, and the sample must not depend on that. */
        size_t room = probe->most_records - out->records;
        out->is_partial = (size_t)batch.records > room;
        if (out->is_partial && room == 0) break;
        out->records += CUT_MIN((size_t)batch.records, room);
        note_rejects(schema->arena, &batch, out);
        for (size_t i = 0; i < probe->field_count; i++)
            columns[i] = *cut_batch_column(&batch.rows, node->source.fields.items[i].id);
        if (probe->take) probe->take(probe->context, columns, CUT_MIN(batch.rows.rows, room));
        status = cut_progress(schema->observer, "sampling", (int64_t)out->records, -1, err);
    }
    free(columns);
    return status;
}

/* The files that are passed over were told of when they were listed. */
static void pass_on_warning(void *context, const char *message) {
    if (!strstr(message, "is passed over")) cut_warn(context, "%s", message);
}

static bool pass_on_progress(void *context, const char *activity, int64_t rows, double fraction) {
    cut_error ignored;
    return cut_progress(context, activity, rows, fraction, &ignored) == CUT_OK;
}

cut_status cut_probe_read(const cut_found_schema *schema, const cut_probe *probe, cut_probed *out,
                          cut_error *err) {
    *out = (cut_probed){0};
    cut_arena arena = {0};
    cut_plan *plan = NULL;
    cut_source *source = NULL;
    cut_streams streams = {0};
    cut_observer observer = {(void *)schema->observer, pass_on_warning, pass_on_progress};
    cut_source_options options = {.memory_bytes = SOURCE_MEMORY_BYTES,
                                  .batch_rows = CUT_MIN(probe->most_records, BATCH_ROWS),
                                  .observer = &observer,
                                  .survey = probe->survey};
    cut_status status = make_plan(schema, probe, &arena, &plan, err);
    const cut_node *node = status == CUT_OK ? plan->nodes.items[1] : NULL;
    if (status == CUT_OK) status = cut_source_open(plan, node, &streams, &options, &source, err);
    if (status == CUT_OK) status = read_batches(schema, probe, node, source, out, err);
    if (status != CUT_OK) drop_place_in_graph(err);
    cut_source_free(source);
    cut_streams_free(&streams);
    cut_plan_free(plan);
    cut_arena_free(&arena);
    return status;
}
