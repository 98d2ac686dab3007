#include "ingest/decode/decoder.h"

#include "graph/placeholder.h"
#include "ingest/decode/field_checks.h"
#include "ingest/survey.h"

static cut_path *child_of(cut_path *path, const char *name, size_t size, cut_arena *arena) {
    cut_path *child = (cut_path *)cut_path_child(path, name, size);
    if (child) return child;
    cut_path **end = &path->first_child;
    while (*end) end = &(*end)->sibling;
    *end = CUT_ZEROED(arena, cut_path, 1);
    **end = (cut_path){.name = cut_arena_copy(arena, name, size), .name_size = size};
    if (path->prefix) (*end)->prefix = cut_arena_printf(arena, "%s%s.", path->prefix, (*end)->name);
    return *end;
}

static void add_field(cut_path *path, size_t field, cut_arena *arena) {
    size_t *fields = CUT_ARRAY(arena, size_t, path->field_count + 1);
    for (size_t i = 0; i < path->field_count; i++) fields[i] = path->fields[i];
    fields[path->field_count++] = field;
    path->fields = fields;
}

/* A dot leads into a nested record, or is part of a flat name. */
static void add_path(cut_path *path, const char *steps, size_t field, cut_arena *arena) {
    if (strchr(steps, '.')) add_field(child_of(path, steps, strlen(steps), arena), field, arena);
    while (*steps) {
        size_t size = strcspn(steps, ".");
        path = child_of(path, steps, size, arena);
        steps += size + (steps[size] == '.');
    }
    add_field(path, field, arena);
}

/* One path of one field, on its way into a pass. */
typedef struct {
    cut_decoder *decoder;
    cut_decoder_pass *pass;
    size_t field;
    const char *path;
} placing;

static bool is_whole_row(cut_record_part part) {
    return part == CUT_PART_ROW || part == CUT_PART_FLAT_ROW;
}

/* An hstore that is left out is a map of the placeholder, which then stands for each member. */
static void add_placeholder_path(const placing *at, cut_path *row) {
    cut_arena *arena = &at->decoder->arena;
    size_t size = strcspn(at->path, ".");
    if (!at->path[size]) return;
    cut_path *outer = child_of(row, at->path, size, arena);
    add_field(child_of(outer, CUT_PLACEHOLDER, strlen(CUT_PLACEHOLDER), arena), at->field, arena);
}

/* The first pass also notes the fields of the row that no column reads. */
static void add_to_row(const placing *at, cut_record_part part, cut_path *row) {
    if (is_whole_row(part) && at->pass == at->decoder->passes) row->prefix = "";
    add_path(row, at->path, at->field, &at->decoder->arena);
    if (is_whole_row(part) && at->decoder->records->node->source.debezium)
        add_placeholder_path(at, row);
}

/* Kafka Connect's wrapper is taken off if it starts with its schema. This reads it otherwise. */
static void add_connect_path(const placing *at, cut_record_part part, const char *within) {
    cut_arena *arena = &at->decoder->arena;
    cut_path *root = &at->pass->parts[part];
    cut_path *roots[] = {root, child_of(root, "payload", strlen("payload"), arena)};
    for (size_t i = 0; i < CUT_COUNT_OF(roots); i++)
        add_to_row(at, part, within ? child_of(roots[i], within, strlen(within), arena) : roots[i]);
}

static void add_to_tombstone_key(const placing *at) {
    const cut_records *records = at->decoder->records;
    const cut_column_ids *parts = &records->node->primary_key.parts;
    cut_path *root = &at->pass->parts[CUT_PART_TOMBSTONE_KEY];
    if (!cut_ids_hold(parts, records->fields[at->field].id)) return;
    root->takes_only_scalars = true;
    add_connect_path(at, CUT_PART_TOMBSTONE_KEY, NULL);
    if (parts->count == 1) add_field(root, at->field, &at->decoder->arena);
}

static void place_field(const placing *at) {
    bool has_envelope = at->decoder->records->node->source.debezium;
    cut_field_origin origin = at->decoder->records->fields[at->field].origin;
    if (origin == CUT_FROM_VALUE) add_to_tombstone_key(at);
    if (origin == CUT_FROM_ENVELOPE) {
        add_connect_path(at, CUT_PART_ENVELOPE, NULL);
    } else if (origin == CUT_FROM_VALUE && has_envelope) {
        add_connect_path(at, CUT_PART_ROW, "after");
        add_connect_path(at, CUT_PART_DELETED_ROW, "before");
        add_to_row(at, CUT_PART_FLAT_ROW, &at->pass->parts[CUT_PART_FLAT_ROW]);
        add_to_row(at, CUT_PART_FLAT_DELETED_ROW, &at->pass->parts[CUT_PART_FLAT_DELETED_ROW]);
    } else if (origin == CUT_FROM_KEY && has_envelope && *at->path) {
        add_connect_path(at, CUT_PART_KEY, NULL);
    } else if (origin == CUT_FROM_VALUE || origin == CUT_FROM_KEY) {
        cut_record_part part = origin == CUT_FROM_KEY ? CUT_PART_KEY : CUT_PART_ROW;
        add_to_row(at, part, &at->pass->parts[part]);
    }
}

/* A node with no envelope that declares "__deleted" says by itself what that means. */
static void place_slots(cut_decoder *decoder) {
    const cut_records *records = decoder->records;
    for (size_t i = records->field_count; i < records->fields_and_slots; i++) {
        const char *path = records->fields[i].path;
        if (!cut_path_child(cut_decoder_root(decoder, CUT_PART_ROW), path, strlen(path)))
            place_field(&(placing){decoder, decoder->passes, i, path});
    }
}

void cut_decoder_init(cut_decoder *decoder, cut_records *records) {
    *decoder =
        (cut_decoder){.records = records, .pass_count = 1, .json = cut_json_decoder_new(records)};
    CUT_EACH(field, records->node->source.fields) decoder->pass_count += field->other_paths.count;
    decoder->passes = CUT_ZEROED(&decoder->arena, cut_decoder_pass, decoder->pass_count);
    cut_decoder_pass *last = decoder->passes;
    for (size_t i = 0; i < records->field_count; i++) {
        place_field(&(placing){decoder, decoder->passes, i, records->fields[i].path});
        CUT_EACH(path, records->fields[i].other_paths) {
            (++last)->field = i;
            place_field(&(placing){decoder, last, i, *path});
        }
    }
    place_slots(decoder);
    for (cut_decoder_pass *pass = decoder->passes; pass <= last; pass++) {
        for (size_t part = 0; part < CUT_PARTS; part++)
            pass->json_roots[part] = cut_json_decoder_root(decoder->json, &pass->parts[part]);
    }
}

void cut_decoder_free(cut_decoder *decoder) {
    cut_json_decoder_free(decoder->json);
    cut_connect_schemas_free(&decoder->connect_schemas);
    cut_buffer_free(&decoder->last_delete.key);
    cut_arena_free(&decoder->arena);
}

static bool needs_pass(const cut_decoder *decoder, const cut_decoder_pass *pass,
                       cut_record_part part) {
    cut_cell value;
    return pass->parts[part].first_child && !decoder->records->is_dropped &&
           !cut_records_get(decoder->records, pass->field, &value);
}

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

bool cut_is_wrapped_null(cut_decoder *decoder, cut_bytes text) {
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

static bool decode_json(cut_decoder *decoder, cut_record_part part, cut_bytes text) {
    cut_field_set present = decoder->records->source_fields.present;
    cut_connect_schema *schema = unwrap(decoder, part, &text);
    bool is_json = run_json_pass(decoder, decoder->passes, part, schema, text);
    for (size_t i = 1; is_json && i < decoder->pass_count; i++) {
        const cut_decoder_pass *pass = &decoder->passes[i];
        if (!needs_pass(decoder, pass, part)) continue;
        /* A null at an earlier path must not hide this one in another case. */
        bool was_present = cut_field_set_has(present, pass->field);
        cut_field_set_remove(present, pass->field);
        is_json = run_json_pass(decoder, pass, part, schema, text);
        if (was_present) cut_field_set_add(present, pass->field);
    }
    return is_json;
}

static void compile_part(cut_decoder *decoder, cut_record_part part, cut_avro_reader *avro) {
    cut_arena *arena = &avro->schema.arena;
    cut_record_layout *layout = &avro->layouts[part];
    layout->present = cut_source_fields_new_set(&decoder->records->source_fields, arena);
    avro->programs[part] = CUT_ARRAY(arena, cut_avro_program, decoder->pass_count);
    for (size_t i = 0; i < decoder->pass_count; i++)
        avro->programs[part][i] =
            cut_avro_compile(avro->writer, part < CUT_PART_KEY ? avro->newest : NULL,
                             &decoder->passes[i].parts[part], decoder->records, layout, arena);
}

static bool decode_avro(cut_decoder *decoder, cut_record_part part, cut_avro_reader *avro,
                        cut_bytes bytes) {
    cut_records *records = decoder->records;
    if (!avro->programs[part]) compile_part(decoder, part, avro);
    cut_avro_input input = cut_avro_input_of(bytes);
    cut_avro_run(&avro->programs[part][0], &input, records);
    if (!records->is_dropped && (input.is_broken || input.at != input.end)) {
        records->fault = NULL; /* Any value that it gave is beside the point. */
        cut_records_fault(records, "the Avro data does not fit its schema: %s",
                          input.is_broken ? "it is cut off, or a length or an index is out of range"
                                          : "bytes are left over");
        return false;
    }
    for (size_t i = 1; i < decoder->pass_count; i++) {
        if (!needs_pass(decoder, &decoder->passes[i], part)) continue;
        input = cut_avro_input_of(bytes);
        cut_avro_run(&avro->programs[part][i], &input, records);
    }
    return true;
}

void cut_decode_part(cut_decoder *decoder, cut_record_part part, cut_avro_reader *avro,
                     cut_bytes bytes) {
    cut_source_fields *fields = &decoder->records->source_fields;
    bool is_sound =
        avro ? decode_avro(decoder, part, avro, bytes) : decode_json(decoder, part, bytes);
    cut_record_layout *layout = avro ? &avro->layouts[part] : NULL;
    if (layout && cut_source_fields_know(fields, layout)) return;
    if (layout) cut_source_fields_note_layout(fields, layout);
    if (is_sound && is_whole_row(part)) {
        cut_records_check_row(decoder->records, layout);
    } else {
        cut_source_fields_end_part(fields);
    }
}

/* Returns NULL, or what is wrong with the JSON. */
static const char *add_to_survey(cut_decoder *decoder, cut_survey *survey,
                                 const cut_avro_reader *avro, cut_bytes bytes) {
    if (avro) {
        cut_survey_add_avro(survey, avro->newest ? avro->newest : avro->writer);
        return NULL;
    }
    const cut_connect_schema *wrapper =
        cut_connect_unwrap(&decoder->connect_schemas, bytes, &bytes);
    if (wrapper && cut_survey_add_connect(survey, wrapper->schema)) return NULL;
    return cut_survey_add_json(survey, cut_json_decoder_walker(decoder->json), bytes);
}

void cut_survey_key(cut_decoder *decoder, const cut_avro_type *avro, cut_bytes bytes) {
    cut_survey *survey = decoder->records->options->survey;
    if (!survey->keys) survey->keys = CUT_ZEROED(survey->arena, cut_survey, 1);
    survey->keys->arena = survey->arena;
    add_to_survey(decoder, survey->keys, avro ? &(cut_avro_reader){.writer = avro} : NULL, bytes);
}

static void survey_value(cut_decoder *decoder, const cut_avro_reader *avro, cut_bytes bytes) {
    cut_records *records = decoder->records;
    const char *fault = add_to_survey(decoder, records->options->survey, avro, bytes);
    if (fault) cut_records_fault(records, "the record is not one JSON object: %s", fault);
    records->is_dropped = !fault;
}

void cut_decode_value(cut_decoder *decoder, cut_avro_reader *avro, cut_bytes bytes) {
    if (decoder->records->options->survey) {
        survey_value(decoder, avro, bytes);
    } else if (decoder->records->node->source.debezium) {
        cut_decode_change(decoder, avro, bytes);
    } else {
        cut_decode_part(decoder, CUT_PART_ROW, avro, bytes);
        size_t mark = decoder->records->field_count + CUT_SLOT_DELETED;
        if (cut_records_get(decoder->records, mark, &(cut_cell){0})) cut_heed_deleted_mark(decoder);
    }
}
