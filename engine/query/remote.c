#include "engine/query/remote.h"

#include "base/list.h"
#include "graph/pushdown/sql.h"
#include "ingest/arrow/table.h"
#include "ingest/connectors/job.h"

typedef struct {
    cut_result result;
    const char *address, *folder, *sql;
    /* Values convert through a node that has the columns. A list's field has its items' type. */
    cut_node node;
    cut_source_options options;
    cut_records records;
    cut_arrow_column *columns;
    CUT_LIST(cut_cell) items;
    int64_t row_count;
    cut_buffer encoded;
    cut_arena arena, scratch;
} remote_query;

static cut_status find_columns(remote_query *self, const cut_arrow_table *table, cut_error *err) {
    const cut_headings *headings = &self->result.headings;
    if ((size_t)table->schema.n_children != headings->count)
        return CUT_FAIL(err, CUT_IO, "the source gave %ld columns, and not %zu",
                        (long)table->schema.n_children, headings->count);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < headings->count; i++) {
        self->columns[i] = cut_type_is_list(headings->items[i].type)
                               ? cut_arrow_list_at(table, (int64_t)i)
                               : cut_arrow_column_at(table, (int64_t)i);
        status = cut_arrow_check(table, &self->columns[i], headings->items[i].name, err);
    }
    return status;
}

static void take_list(remote_query *self, const cut_arrow_table *table, size_t field) {
    cut_records *records = &self->records;
    int64_t first = 0;
    int64_t end = 0;
    if (!cut_arrow_list_span(table, &self->columns[field], &first, &end)) return;
    self->items.count = 0;
    for (int64_t index = first; index < end; index++) {
        cut_arrow_value value;
        cut_arrow_read_item(table, &self->columns[field], index, &value);
        records->rows.batch.columns[field].nulls[records->rows.batch.rows] = 1;
        cut_arrow_put(records, field, &value);
        cut_cell item;
        if (cut_records_get(records, field, &item)) CUT_PUSH(self->items, item);
    }
    cut_records_set(
        records, field,
        (cut_cell){.string = cut_list_new(&records->rows.strings, records->fields[field].type,
                                          self->items.items, self->items.count)});
}

static cut_status take_row(remote_query *self, const cut_arrow_table *table, cut_error *err) {
    cut_records *records = &self->records;
    for (size_t i = 0; i < records->field_count; i++) {
        if (cut_type_is_list(self->result.headings.items[i].type)) {
            take_list(self, table, i);
        } else {
            cut_arrow_copy(table, &self->columns[i], records, i);
        }
    }
    self->row_count++;
    if (records->fault)
        return CUT_FAIL(err, CUT_BAD_DATA, "row %ld of the source's answer: %s",
                        (long)self->row_count, records->fault);
    cut_records_end(records, 0, 0, (cut_raw_record){0});
    return CUT_OK;
}

static cut_status flush(remote_query *self, const cut_row_consumer *consumer, cut_error *err) {
    cut_arena_reset(&self->scratch);
    cut_batch rows = cut_builder_view(&self->records.rows, &self->scratch);
    if (rows.rows == 0) return CUT_OK;
    rows.width = self->result.headings.count;
    for (size_t i = 0; i < rows.width; i++)
        rows.columns[i].type = self->result.headings.items[i].type;
    self->encoded.size = 0;
    cut_status status = consumer->encode(consumer->context, &rows, &self->encoded, err);
    cut_records_clear(&self->records);
    return status == CUT_OK ? consumer->write(consumer->context, &self->encoded, err) : status;
}

static cut_status take_answer(remote_query *self, cut_arrow_stream *rows,
                              const cut_row_consumer *consumer, cut_error *err) {
    cut_arrow_table table;
    cut_status status = cut_arrow_table_open(rows, &table, err);
    if (status == CUT_OK) status = find_columns(self, &table, err);
    for (bool has_row = true; status == CUT_OK && has_row;) {
        status = cut_arrow_table_next(&table, &has_row, err);
        if (status == CUT_OK && has_row) status = take_row(self, &table, err);
        if (status == CUT_OK && (!has_row || cut_records_are_full(&self->records)))
            status = flush(self, consumer, err);
    }
    cut_arrow_table_close(&table);
    return status;
}

static cut_status start(remote_query *self, cut_connector_job **job, cut_error *err) {
    cut_address address;
    cut_status status = cut_records_init(&self->records, &self->node, &self->options, false, err);
    if (status == CUT_OK)
        status = cut_address_parse(self->address, self->folder, &self->arena, &address, err);
    if (status != CUT_OK) return status;
    if (!address.kind) return CUT_FAIL(err, CUT_BAD_REQUEST, "%s cannot run SQL", address.shown);
    cut_records_clear(&self->records);
    return cut_connector_job_start(
        &address, json_pack("{s:s,s:s}", "action", "query", "sql", self->sql), NULL, job, err);
}

/* A query reports a bad record inside an error of the database's own. */
static cut_status unwrap_bad_record(cut_status status, cut_error *err) {
    cut_error whole = *err;
    const char *start = strstr(whole.message, CUT_SQL_BAD_RECORD);
    const char *end = start ? strstr(start, CUT_SQL_BAD_END) : NULL;
    if (!end) return status;
    return CUT_FAIL(err, CUT_BAD_DATA, "%.*s%s", (int)(end - start), start, CUT_SQL_BAD_END);
}

static cut_status run(cut_result *result, const cut_row_consumer *consumer,
                      const cut_observer *observer, cut_error *err) {
    remote_query *self = (remote_query *)result;
    cut_connector_job *job = NULL;
    cut_connector_answer answer = {0};
    cut_status status = start(self, &job, err);
    while (status == CUT_OK) {
        status = cut_connector_job_next(job, observer, &answer, err);
        if (!answer.note) break;
        if (answer.rows.release) status = take_answer(self, &answer.rows, consumer, err);
        if (status == CUT_OK) status = cut_progress(observer, "fetching", self->row_count, -1, err);
    }
    cut_connector_answer_free(&answer);
    cut_connector_job_free(job);
    return status == CUT_OK ? CUT_OK : unwrap_bad_record(status, err);
}

static void free_result(cut_result *result) {
    remote_query *self = (remote_query *)result;
    cut_records_free(&self->records);
    cut_buffer_free(&self->encoded);
    cut_arena_free(&self->arena);
    cut_arena_free(&self->scratch);
    free(self->items.items);
    free(self);
}

cut_result *cut_remote_query(const char *address, const char *folder, const char *sql,
                             const cut_headings *headings) {
    remote_query *self = cut_alloc(1, sizeof *self);
    cut_arena *arena = &self->arena;
    *self = (remote_query){.result = {.run = run, .free = free_result},
                           .node.date_key = CUT_NO_COLUMN,
                           .options = {.batch_rows = 2048, .memory_bytes = 64 << 20}};
    self->address = cut_arena_printf(arena, "%s", address);
    self->folder = cut_arena_printf(arena, "%s", folder);
    self->sql = cut_arena_printf(arena, "%s", sql);
    self->columns = CUT_ARRAY(arena, cut_arrow_column, headings->count);
    for (size_t i = 0; i < headings->count; i++) {
        const char *name = cut_arena_printf(arena, "%s", headings->items[i].name);
        cut_type type = headings->items[i].type;
        CUT_ARENA_PUSH(arena, self->result.headings, (cut_heading){name, type});
        CUT_ARENA_PUSH(arena, self->node.source.fields,
                       (cut_field){.id = CUT_FIRST_PLAN_COLUMN + (cut_column_id)i,
                                   .name = name,
                                   .type = cut_type_is_list(type) ? cut_type_item_of(type) : type});
    }
    return &self->result;
}
