#include "ingest/connectors/answer_rows.h"

#include "ingest/arrow/plain_batch.h"
#include "ingest/connectors/reading.h"
#include "ingest/decode/field_checks.h"
#include "ingest/survey.h"

static cut_status find_columns(cut_answer_rows *piece, cut_error *err) {
    cut_records *records = piece->records;
    if (records->options->survey) {
        cut_survey_add_arrow(records->options->survey, &piece->table.schema);
        return CUT_OK;
    }
    return cut_arrow_fields_find(&piece->table, records, &piece->fields, err);
}

static json_t *json_of(const cut_arrow_value *value) {
    if (value->is_null) return json_null();
    if (value->type == CUT_STRING)
        return cut_bytes_are_utf8(value->text) ? json_stringn(value->text.bytes, value->text.size)
                                               : json_string(cut_quote(value->text).text);
    int64_t time_us = 0;
    if (value->type == CUT_TIMESTAMP &&
        cut_scale_time(value->cell.integer, value->scale.unit_us, &time_us))
        return json_string(cut_time_text_of(time_us).text);
    json_t *json = cut_json_of_value(value->type, value->cell);
    return json ? json : json_null();
}

cut_bytes cut_answer_rows_describe(cut_answer_rows *piece, int64_t position) {
    piece->table.row = position - piece->first;
    json_t *row = json_object();
    for (size_t i = 0; i < piece->records->field_count; i++) {
        if (piece->records->fields[i].origin == CUT_FROM_ITEM) continue;
        cut_arrow_value value;
        cut_arrow_fields_read(&piece->table, &piece->fields, i, &value);
        json_object_set_new(row, piece->records->fields[i].path, json_of(&value));
    }
    char *text = json_dumps(row, JSON_COMPACT);
    size_t size = strlen(text);
    cut_bytes kept = {cut_arena_copy(&piece->records->rows.strings, text, size), size};
    free(text);
    json_decref(row);
    return kept;
}

static void take_row(const cut_answer_rows *piece, size_t stream, int64_t position,
                     const char *fault) {
    cut_records *records = piece->records;
    records->has_typed_columns = true;
    records->is_dropped = records->options->survey != NULL;
    if (*fault) cut_records_fault(records, "%s", fault);
    for (size_t field = 0; field < records->field_count && !records->is_dropped; field++)
        cut_arrow_fields_copy(&piece->table, &piece->fields, records, field);
    cut_records_check_table_row(records);
    cut_records_end(records, stream, position, (cut_raw_record){.timestamp_ms = -1});
}

static cut_status check_size(const cut_answer_rows *piece, cut_error *err) {
    size_t most_rows = piece->records->options->batch_rows;
    cut_arrow_array more = {0};
    bool is_one = piece->table.stream->get_next(piece->table.stream, &more) == 0 && !more.release;
    if (more.release) more.release(&more);
    if (is_one && (size_t)piece->table.batch.length <= most_rows) return CUT_OK;
    return CUT_FAIL(err, CUT_IO, "the connector's answer is not one batch of at most %zu rows",
                    most_rows);
}

cut_status cut_answer_rows_decode(cut_answer_rows *piece, const cut_feed_setup *setup,
                                  cut_connector_answer *answer, size_t stream, cut_error *err) {
    *piece = (cut_answer_rows){.records = setup->records};
    const char *fault = cut_connector_answer_text(answer, "fault");
    cut_arrow_table *table = &piece->table;
    bool has_row = false;
    cut_status status = cut_arrow_table_open(&answer->rows, table, err);
    if (status == CUT_OK) status = find_columns(piece, err);
    if (status == CUT_OK) status = cut_arrow_table_next(table, &has_row, err);
    if (status == CUT_OK && has_row) status = check_size(piece, err);
    piece->first = cut_connector_answer_number(answer, "next") - table->batch.length;
    if (status == CUT_OK && !*fault &&
        cut_arrow_add_plain_batch(table, &piece->fields, piece->records, stream, piece->first))
        return CUT_OK;
    for (; status == CUT_OK && table->row < table->batch.length; table->row++) {
        if (cut_feed_wants(setup, stream, piece->first + table->row))
            take_row(piece, stream, piece->first + table->row, fault);
    }
    return status;
}

void cut_answer_rows_close(cut_answer_rows *piece) {
    cut_arrow_table_close(&piece->table);
    cut_arrow_fields_free(&piece->fields);
    *piece = (cut_answer_rows){0};
}
