#include "ingest/decode/decoder.h"

#include "ingest/decode/json.h"
#include "ingest/survey.h"

static cut_path *child_of(cut_path *path, const char *name, size_t size, cut_arena *arena) {
    cut_path *child = (cut_path *)cut_path_child(path, name, size);
    if (child) return child;
    cut_path **end = &path->first_child;
    while (*end) end = &(*end)->sibling;
    *end = CUT_ZEROED(arena, cut_path, 1);
    **end = (cut_path){.name = cut_arena_copy(arena, name, size), .name_size = size};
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

/* Kafka Connect's JSON may wrap a message as {"schema": ..., "payload": ...}. */
static void add_connect_path(cut_decoder *decoder, cut_part part, const char *within,
                             size_t field) {
    cut_arena *arena = &decoder->arena;
    cut_path *roots[] = {&decoder->parts[part],
                         child_of(&decoder->parts[part], "payload", strlen("payload"), arena)};
    for (size_t i = 0; i < CUT_COUNT_OF(roots); i++) {
        add_path(within ? child_of(roots[i], within, strlen(within), arena) : roots[i],
                 decoder->records->fields[field].path, field, arena);
    }
}

static void add_tombstone_key(cut_decoder *decoder) {
    const cut_column_ids *parts = &decoder->records->node->primary_key.parts;
    cut_path *root = &decoder->parts[CUT_PART_TOMBSTONE_KEY];
    root->takes_only_scalars = true;
    CUT_EACH(id, *parts) {
        int field = cut_records_field_of(decoder->records, *id);
        if (field < 0 || decoder->records->fields[field].origin != CUT_FROM_VALUE) continue;
        add_connect_path(decoder, CUT_PART_TOMBSTONE_KEY, NULL, (size_t)field);
        if (parts->count == 1) add_field(root, (size_t)field, &decoder->arena);
    }
}

void cut_decoder_init(cut_decoder *decoder, cut_records *records) {
    *decoder = (cut_decoder){.records = records, .walker = cut_json_walker_new()};
    decoder->parts[CUT_PART_ROW].name = "";
    bool has_envelope = records->node->source.debezium;
    for (size_t i = 0; i < records->field_count + has_envelope; i++) {
        const cut_field *field = &records->fields[i];
        if (field->origin == CUT_FROM_ENVELOPE) {
            add_connect_path(decoder, CUT_PART_ENVELOPE, NULL, i);
        } else if (field->origin == CUT_FROM_VALUE && has_envelope) {
            add_connect_path(decoder, CUT_PART_ROW, "after", i);
            add_connect_path(decoder, CUT_PART_DELETED_ROW, "before", i);
        } else if (field->origin == CUT_FROM_KEY && has_envelope && *field->path) {
            add_connect_path(decoder, CUT_PART_KEY, NULL, i);
        } else if (field->origin == CUT_FROM_VALUE || field->origin == CUT_FROM_KEY) {
            add_path(&decoder->parts[field->origin == CUT_FROM_KEY ? CUT_PART_KEY : CUT_PART_ROW],
                     field->path, i, &decoder->arena);
        }
    }
    add_tombstone_key(decoder);
}

void cut_decoder_free(cut_decoder *decoder) {
    cut_json_walker_free(decoder->walker);
    cut_arena_free(&decoder->arena);
}

void cut_decode_part(cut_decoder *decoder, cut_part part, cut_avro_reader *avro, cut_bytes bytes) {
    cut_records *records = decoder->records;
    if (!avro) {
        cut_json_decode(decoder->walker, bytes, &decoder->parts[part], part == CUT_PART_ROW,
                        records);
        return;
    }
    if (!avro->is_compiled[part]) {
        avro->programs[part] =
            cut_avro_compile(avro->writer, part < CUT_PART_KEY ? avro->newest : NULL,
                             &decoder->parts[part], records, &avro->schema.arena);
        avro->is_compiled[part] = true;
    }
    cut_avro_input input = cut_avro_input_of(bytes);
    cut_avro_run(&avro->programs[part], &input, records);
    if (!records->is_dropped && (input.is_broken || input.at != input.end)) {
        records->fault = NULL; /* Any value that it gave is beside the point. */
        cut_records_fault(records, "the Avro data does not fit its schema: %s",
                          input.is_broken ? "it is cut off, or a length or an index is out of range"
                                          : "bytes are left over");
    }
}

static void decode_change(cut_decoder *decoder, cut_avro_reader *avro, cut_bytes bytes) {
    cut_records *records = decoder->records;
    cut_decode_part(decoder, CUT_PART_ENVELOPE, avro, bytes);
    cut_cell operation;
    if (!cut_records_get(records, cut_records_operation_field(records), &operation)) {
        cut_records_fault(records, "the record has no \"op\", so it is not a Debezium envelope");
        return;
    }
    switch (operation.string->size == 1 ? operation.string->bytes[0] : '?') {
    case 'c':
    case 'r':
    case 'u': cut_decode_part(decoder, CUT_PART_ROW, avro, bytes); break;
    case 'd':
        cut_decode_part(decoder, CUT_PART_DELETED_ROW, avro, bytes);
        cut_records_set_deletes(records);
        break;
    case 'm': records->is_dropped = true; break; /* A message, which changes no row. */
    default:
        cut_records_fault(
            records,
            "the Debezium operation %s is not applied, so the rows that it changed are as before",
            cut_quote(cut_bytes_of_string(operation.string)).text);
    }
}

static void survey_value(cut_decoder *decoder, const cut_avro_reader *avro, cut_bytes bytes) {
    cut_records *records = decoder->records;
    cut_survey *survey = records->options->survey;
    if (avro) cut_survey_add_avro(survey, avro->newest ? avro->newest : avro->writer);
    const char *fault = avro ? NULL : cut_survey_add_json(survey, decoder->walker, bytes);
    if (fault)
        cut_records_fault(records, "%s is not one JSON object: %s", cut_quote(bytes).text, fault);
    records->is_dropped = !fault;
}

void cut_decode_value(cut_decoder *decoder, cut_avro_reader *avro, cut_bytes bytes) {
    if (decoder->records->options->survey) {
        survey_value(decoder, avro, bytes);
    } else if (decoder->records->node->source.debezium) {
        decode_change(decoder, avro, bytes);
    } else {
        cut_decode_part(decoder, CUT_PART_ROW, avro, bytes);
    }
}
