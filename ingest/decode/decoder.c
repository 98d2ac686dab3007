#include "ingest/decode/decoder.h"

#include "graph/placeholder.h"
#include "ingest/decode/field_checks.h"
#include "ingest/survey.h"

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
    cut_path *outer = cut_path_add_child(row, at->path, size, arena);
    cut_path_add_field(cut_path_add_child(outer, CUT_PLACEHOLDER, strlen(CUT_PLACEHOLDER), arena),
                       at->field, arena);
}

/* The first pass also notes the fields of the row that no column reads. */
static void add_to_row(const placing *at, cut_record_part part, cut_path *row) {
    if (is_whole_row(part) && at->pass == at->decoder->passes) row->prefix = "";
    cut_path_add(row, at->path, at->field, &at->decoder->arena);
    if (is_whole_row(part) && at->decoder->records->node->source.debezium)
        add_placeholder_path(at, row);
}

/* Kafka Connect's wrapper is taken off if it starts with its schema. This reads it otherwise. */
static void add_connect_path(const placing *at, cut_record_part part, const char *within) {
    cut_arena *arena = &at->decoder->arena;
    cut_path *root = &at->pass->parts[part];
    cut_path *roots[] = {root, cut_path_add_child(root, "payload", strlen("payload"), arena)};
    for (size_t i = 0; i < CUT_COUNT_OF(roots); i++)
        add_to_row(at, part,
                   within ? cut_path_add_child(roots[i], within, strlen(within), arena) : roots[i]);
}

static void add_to_tombstone_key(const placing *at) {
    const cut_records *records = at->decoder->records;
    const cut_column_ids *parts = &records->node->primary_key.parts;
    cut_path *root = &at->pass->parts[CUT_PART_TOMBSTONE_KEY];
    if (!cut_ids_hold(parts, records->fields[at->field].id)) return;
    root->takes_only_scalars = true;
    add_connect_path(at, CUT_PART_TOMBSTONE_KEY, NULL);
    if (parts->count == 1) cut_path_add_field(root, at->field, &at->decoder->arena);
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
    decoder->plain_columns = CUT_ARRAY(&decoder->arena, cut_column, records->field_count);
    for (size_t i = 0; i < records->field_count; i++)
        decoder->plain_columns[i] =
            cut_column_of_nulls(&decoder->arena, CUT_NO_COLUMN, records->fields[i].type, 1);
    for (cut_decoder_pass *pass = decoder->passes; pass <= last; pass++) {
        for (size_t part = 0; part < CUT_PARTS; part++)
            pass->json_roots[part] = cut_json_decoder_root(decoder->json, &pass->parts[part]);
    }
}

void cut_decoder_free(cut_decoder *decoder) {
    cut_json_decoder_free(decoder->json);
    cut_arena_free(&decoder->json_template.arena);
    cut_connect_schemas_free(&decoder->connect_schemas);
    cut_buffer_free(&decoder->last_delete.key);
    cut_arena_free(&decoder->arena);
}

bool cut_decoder_needs_pass(const cut_decoder *decoder, const cut_decoder_pass *pass,
                            cut_record_part part) {
    cut_cell value;
    const cut_records *records = decoder->records;
    return pass->parts[part].first_child && !records->is_dropped &&
           !cut_records_get(records, pass->field, &value);
}

void cut_decode_part(cut_decoder *decoder, cut_record_part part, cut_wire_reader *reader,
                     cut_bytes bytes) {
    cut_source_fields *fields = &decoder->records->source_fields;
    cut_record_layout *layout = NULL;
    bool is_sound = reader->format->decode(decoder, reader, part, bytes, &layout);
    if (layout && cut_source_fields_know(fields, layout)) return;
    if (layout) cut_source_fields_note_layout(fields, layout);
    if (is_sound && is_whole_row(part)) {
        cut_records_check_row(decoder->records, layout);
    } else {
        cut_source_fields_end_part(fields);
    }
}

static void survey_value(cut_decoder *decoder, const cut_wire_reader *reader, cut_bytes bytes) {
    cut_records *records = decoder->records;
    const char *fault =
        reader->format->survey(decoder, reader, CUT_PART_ROW, bytes, records->options->survey);
    if (fault) cut_records_fault(records, "%s", fault);
    records->is_dropped = !fault;
}

void cut_decode_value(cut_decoder *decoder, cut_wire_reader *reader, cut_bytes bytes) {
    if (decoder->records->options->survey) {
        survey_value(decoder, reader, bytes);
    } else if (decoder->records->node->source.debezium) {
        cut_decode_change(decoder, reader, bytes);
    } else {
        cut_decode_part(decoder, CUT_PART_ROW, reader, bytes);
        size_t mark = decoder->records->field_count + CUT_SLOT_DELETED;
        if (cut_records_get(decoder->records, mark, &(cut_cell){0})) cut_heed_deleted_mark(decoder);
    }
}
