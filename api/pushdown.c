#include "api/pushdown.h"

#include "api/cuts.h"
#include "api/output.h"
#include "api/requests.h"
#include "api/session.h"
#include "base/builder.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "engine/eval/wanted.h"
#include "engine/query/chosen_columns.h"
#include "engine/query/manifest.h"
#include "engine/query/remote.h"
#include "engine/query/sql_sources.h"

typedef struct {
    cut_sql_request request;
    cut_snapshot_request *asked; /* Its cuts or its spine. */
    cut_builder spine;
    cut_arena arena;
} sql_export;

static void free_export(sql_export *self) {
    if (self->asked) cut_snapshot_request_free(self->asked);
    cut_builder_free(&self->spine);
    cut_arena_free(&self->arena);
}

static cut_status check_count(size_t count, const char *what, cut_error *err) {
    if (count <= CUT_MOST_SQL_ROWS) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "SQL can hold at most %d %s; ask for fewer at a time, or export from a store",
                    CUT_MOST_SQL_ROWS, what);
}

/* The same rows, with the parts of the key in the place of the first column, which is the key. */
static const cut_batch *with_parts(sql_export *self, cut_batch rows) {
    const cut_plan *plan = self->request.plan;
    const cut_key *key = &cut_plan_parent(plan)->key;
    cut_batch *whole = CUT_ARRAY(&self->arena, cut_batch, 1);
    cut_batch keys = {rows.rows, 1, rows.columns};
    cut_key_add_parts(plan, key, &keys, &self->arena);
    *whole = cut_batch_project(&keys, key->parts.items, key->parts.count, &self->arena);
    for (size_t i = 1; i < rows.width; i++) cut_batch_put(whole, rows.columns[i], &self->arena);
    return whole;
}

static void keep_spine_rows(sql_export *self, const cut_batch *rows, const cut_slice *slice) {
    const cut_column *keys = rows->columns;
    uint32_t *kept = cut_alloc(rows->rows, sizeof *kept);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (!slice ||
            (!cut_is_null(keys, row) && cut_slice_holds(slice, keys->type, keys->cells[row])))
            kept[count++] = row;
    }
    cut_batch chosen = cut_batch_gather(rows, kept, count, &self->arena);
    for (size_t i = 0; i < chosen.width; i++)
        chosen.columns[i].id = self->spine.batch.columns[i].id;
    cut_builder_append(&self->spine, &chosen);
    free(kept);
}

static cut_status read_spine(sql_export *self, const cut_slice *slice, cut_error *err) {
    const cut_plan *plan = self->request.plan;
    cut_spine_reader *reader = self->asked->spine;
    cut_column_id id = cut_plan_parent(plan)->key.id;
    cut_builder_add_column(&self->spine, id, cut_plan_type(plan, id));
    cut_builder_add_column(&self->spine, CUT_COLUMN_CUT, CUT_TIMESTAMP);
    id = (cut_column_id)plan->columns.count;
    CUT_EACH(passed, reader->passed) cut_builder_add_column(&self->spine, id++, passed->type);
    for (;;) {
        cut_batch rows = {0};
        cut_status status = reader->read(reader, &rows, err);
        if (status == CUT_OK) status = check_count(self->spine.batch.rows, "rows of a spine", err);
        if (status != CUT_OK) return status;
        if (rows.rows == 0) break;
        keep_spine_rows(self, &rows, slice);
    }
    self->request.passed = reader->passed;
    self->request.spine = with_parts(self, cut_builder_view(&self->spine, &self->arena));
    return CUT_OK;
}

static cut_status list_cuts_and_keys(sql_export *self, const cut_slice *slice, cut_error *err) {
    const cut_plan *plan = self->request.plan;
    cut_times *cuts = &self->asked->cuts;
    if (cuts->count == 0) CUT_PUSH(*cuts, cut_default_cut(plan));
    cut_column *columns = CUT_ARRAY(&self->arena, cut_column, 2);
    columns[0] = (cut_column){CUT_COLUMN_CUT, CUT_TIMESTAMP, (cut_cell *)cuts->items, NULL};
    self->request.cuts = (cut_batch){cuts->count, 1, columns};
    cut_status status = check_count(cuts->count, "cuts", err);
    if (status != CUT_OK || !slice) return status;
    status = check_count(slice->key_count, "keys of a slice", err);
    columns[1] = (cut_column){cut_plan_parent(plan)->key.id, slice->key_type, slice->keys, NULL};
    if (status == CUT_OK)
        self->request.keys = with_parts(self, (cut_batch){slice->key_count, 1, columns + 1});
    return status;
}

static cut_status list_columns(sql_export *self, const cut_names *names, cut_headings *headings,
                               cut_error *err) {
    cut_sql_request *request = &self->request;
    const cut_plan *plan = request->plan;
    cut_column_ids chosen = {0};
    if (names->count == 0) {
        chosen = plan->outputs;
    } else {
        cut_status status =
            cut_choose_columns(plan, request->audience, names, &chosen, &self->arena, err);
        if (status != CUT_OK) return status;
    }
    CUT_EACH(id, chosen) {
        if (!cut_sees_column(request->audience, &plan->columns.items[*id])) continue;
        CUT_ARENA_PUSH(&self->arena, request->outputs, *id);
        CUT_ARENA_PUSH(&self->arena, *headings,
                       (cut_heading){cut_plan_name(plan, *id), cut_plan_type(plan, *id)});
    }
    cut_wanted wanted = cut_find_wanted(plan, &request->outputs, request->audience, &self->arena);
    request->wanted_columns = wanted.columns;
    request->wanted_nodes = wanted.nodes;
    return cut_add_passed_headings(&request->passed, headings, &self->arena, err);
}

static cut_status check_graph(const cut_plan *plan, cut_error *err) {
    CUT_EACH(each, plan->nodes) {
        const cut_node *node = *each;
        if (node->holds_events || node->shares.name)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s:%d: %s: a pushdown cannot express `%s`; ingest this graph into a "
                            "store, and export from that",
                            plan->path, node->line, node->name,
                            node->above ? "rows" : "grain: event");
    }
    return CUT_OK;
}

static cut_status write_sql(sql_export *self, cutline_options *options, const cut_slice *slice,
                            cut_headings *headings, cut_buffer *out, cut_error *err) {
    cut_sql_request *request = &self->request;
    const cut_plan *plan = request->plan;
    if (slice && !cut_slice_is_list(slice))
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "the dialect %s cannot express a percent slice, since it lacks the hash XXH3; "
            "give a list of keys, or export from a store",
            cut_dialect_names[request->dialect]);
    self->asked = cut_alloc(1, sizeof *self->asked);
    cut_status status = cut_options_audience(options, plan, &request->audience, err);
    if (status == CUT_OK) status = cut_options_times(options, plan, self->asked, err);
    request->has_complete_until = self->asked->has_complete_until;
    request->complete_until_us = self->asked->complete_until_us;
    if (status == CUT_OK) status = cut_options_spine(options, plan, self->asked, err);
    if (status == CUT_OK)
        status = (self->asked->spine ? read_spine : list_cuts_and_keys)(self, slice, err);
    if (status == CUT_OK) status = list_columns(self, &options->columns, headings, err);
    if (status == CUT_OK)
        status = cut_sql_sources_find(plan, request->dialect, &self->arena, &request->sources, err);
    if (status == CUT_OK)
        cut_warn_if_role_changes_rows(request->audience, plan, &options->observer);
    return status == CUT_OK ? cut_plan_write_sql(request, out, err) : status;
}

cut_status cut_explain_as_sql(const cut_plan *plan, cutline_options *options,
                              const cut_slice *slice, cut_buffer *out, cut_error *err) {
    const char *name = options->values[CUT_OPTION_DIALECT];
    if (!name)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the format sql needs a --dialect: duckdb, postgres, redshift, snowflake "
                        "or databricks");
    int dialect = cut_choose("dialect", name, cut_dialect_names, err);
    if (dialect < 0 || check_graph(plan, err) != CUT_OK) return CUT_BAD_REQUEST;
    sql_export self = {.request = {.plan = plan, .dialect = (cut_dialect)dialect}};
    cut_status status = write_sql(&self, options, slice, &(cut_headings){0}, out, err);
    free_export(&self);
    return status;
}

cutline_status cutline_pushdown(const cutline_graph *graph, cutline_options *options,
                                struct ArrowArrayStream *out) {
    cut_error *err = cut_thread_error();
    const cut_plan *plan = cut_plan_of(graph);
    sql_export self = {.request.plan = plan};
    const char *address = NULL;
    cut_slice *slice = NULL;
    cut_headings headings = {0};
    cut_buffer sql = {0};
    cut_result *result = NULL;
    cut_status status = cut_options_check(&options, CUT_PUSHDOWN_OPTIONS, "a pushdown", err);
    if (status == CUT_OK) status = check_graph(plan, err);
    if (status == CUT_OK) status = cut_options_check_output(options, plan, NULL, err);
    if (status == CUT_OK) status = cut_check_replay(plan, &options->observer, err);
    if (status == CUT_OK)
        status = cut_sql_sources_share(plan, &self.arena, &address, &self.request.dialect, err);
    if (status == CUT_OK) status = cut_options_slice(options, plan, NULL, &slice, err);
    if (status == CUT_OK) status = write_sql(&self, options, slice, &headings, &sql, err);
    if (status == CUT_OK) {
        result = cut_remote_query(address, plan->folder, cut_buffer_text(&sql), &headings);
        result->manifest =
            cut_manifest_text(cut_manifest(plan, NULL, self.asked->spine ? NULL : &self.asked->cuts,
                                           self.request.audience.labels, slice));
    }
    cut_buffer_free(&sql);
    cut_slice_free(slice);
    free_export(&self);
    return cut_deliver(status, result, options, "csv", out);
}
