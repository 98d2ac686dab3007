#include "ingest/decode/json_format.h"

#include "ingest/decode/plain_records.h"
#include "ingest/survey.h"

/* Whether a column's path goes through the wrapper itself, as `payload.id` does. */
static bool reads_wrapper(const cut_decoder *decoder, cut_record_part part, const json_t *schema) {
    static const char *const names[] = {"payload", "schema"};
    const cut_path *root = cut_decoder_root(decoder, part);
    if (part == CUT_PART_TOMBSTONE_KEY) return false;
    if (root->field_count > 0) return true;
    for (size_t i = 0; !decoder->records->node->source.debezium && i < CUT_COUNT_OF(names); i++) {
        if (cut_path_child(root, names[i], strlen(names[i])) &&
            !cut_connect_member(schema, names[i]))
            return true;
    }
    return false;
}

/* Returns NULL, and leaves the text as it is, unless it is wrapped. */
static cut_connect_schema *unwrap(cut_decoder *decoder, cut_record_part part, cut_bytes *text) {
    if (!cut_may_have_connect_schema(*text)) return NULL;
    cut_bytes payload;
    cut_connect_schema *schema = cut_connect_unwrap(&decoder->connect_schemas, *text, &payload);
    if (!schema || reads_wrapper(decoder, part, schema->schema)) return NULL;
    *text = payload;
    return schema;
}

/* A flattened delete may come as Connect's wrapper around null. */
static bool is_wrapped_null(cut_decoder *decoder, cut_bytes text) {
    return cut_may_have_connect_schema(text) &&
           cut_connect_unwrap(&decoder->connect_schemas, text, &text) &&
           cut_bytes_equal(text, cut_bytes_of_text("null"));
}

static bool run_json_pass(cut_decoder *decoder, const cut_decoder_pass *pass, cut_record_part part,
                          cut_connect_schema *schema, cut_bytes text) {
    const cut_connect_type *types =
        schema
            ? cut_connect_types_at(schema, &pass->parts[part], decoder->records->fields_and_slots)
            : NULL;
    return cut_json_decode(decoder->json, text, pass->json_roots[part], types);
}

static bool parse(cut_decoder *decoder, cut_record_part part, cut_bytes text) {
    cut_field_set present = decoder->records->source_fields.present;
    cut_connect_schema *schema = unwrap(decoder, part, &text);
    bool is_json = run_json_pass(decoder, decoder->passes, part, schema, text);
    for (size_t i = 1; is_json && i < decoder->pass_count; i++) {
        const cut_decoder_pass *pass = &decoder->passes[i];
        if (!cut_decoder_needs_pass(decoder, pass, part)) continue;
        /* A null at an earlier path must not hide this one in another case. */
        bool was_present = cut_field_set_has(present, pass->field);
        cut_field_set_remove(present, pass->field);
        is_json = run_json_pass(decoder, pass, part, schema, text);
        if (was_present) cut_field_set_add(present, pass->field);
    }
    return is_json;
}

static cut_bytes without_line_end(cut_bytes text) {
    text.size -= text.size > 0 && text.bytes[text.size - 1] == '\n';
    text.size -= text.size > 0 && text.bytes[text.size - 1] == '\r';
    return text;
}

static bool read_by_template(cut_decoder *decoder, cut_bytes text) {
    cut_records *records = decoder->records;
    const cut_json_template *known = &decoder->json_template;
    cut_plain_row row = {
        .records = records, .columns = decoder->plain_columns, .strings = &records->string_pool};
    if (!cut_source_fields_know(&records->source_fields, &known->layout) ||
        !cut_json_template_read(known, text, &row))
        return false;
    CUT_EACH(hole, known->holes) {
        if (hole->field != CUT_JSON_NO_FIELD && !row.columns[hole->field].nulls[0])
            cut_records_set(records, hole->field, row.columns[hole->field].cells[0]);
    }
    return true;
}

/* Learning costs as much as parsing, so it is done only now and then. */
static bool learns_template(cut_decoder *decoder, cut_bytes text) {
    enum { MISSES_BETWEEN_LESSONS = 64 };
    const cut_records *records = decoder->records;
    return decoder->pass_count == 1 && cut_records_take_plain(records) && !records->is_dropped &&
           !records->fault && decoder->template_misses++ % MISSES_BETWEEN_LESSONS == 0 &&
           !cut_may_have_connect_schema(text) &&
           cut_json_template_learn(&decoder->json_template, decoder->json,
                                   decoder->passes->json_roots[CUT_PART_ROW], records, text);
}

static bool decode(cut_decoder *decoder, cut_wire_reader *reader, cut_record_part part,
                   cut_bytes text, cut_record_layout **layout) {
    (void)reader;
    if (part != CUT_PART_ROW) return parse(decoder, part, text);
    cut_bytes line = without_line_end(text);
    bool fits = read_by_template(decoder, line);
    bool is_json = fits || parse(decoder, part, text);
    if (fits || (is_json && learns_template(decoder, line)))
        *layout = &decoder->json_template.layout;
    return is_json;
}

static const char *survey(cut_decoder *decoder, const cut_wire_reader *reader, cut_record_part part,
                          cut_bytes text, cut_survey *found) {
    (void)reader, (void)part;
    const cut_connect_schema *wrapper = cut_connect_unwrap(&decoder->connect_schemas, text, &text);
    if (wrapper && cut_survey_add_connect(found, wrapper->schema)) return NULL;
    const char *fault = cut_survey_add_json(found, cut_json_decoder_walker(decoder->json), text);
    return fault ? cut_arena_printf(&decoder->arena, "the record is not one JSON object: %s", fault)
                 : NULL;
}

static cut_wire_reader *new_reader(const cut_wire_reader *newest) {
    (void)newest;
    return &cut_json_reader;
}

static void free_reader(cut_wire_reader *reader) { (void)reader; }

const cut_wire_format cut_json_wire_format = {"json", "JSON", new_reader,      NULL,
                                              decode, survey, is_wrapped_null, free_reader};
cut_wire_reader cut_json_reader = {&cut_json_wire_format};
