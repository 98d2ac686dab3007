#include "ingest/decode/protobuf_format.h"

#include "base/avro_number.h"
#include "ingest/decode/protobuf_run.h"
#include "ingest/survey.h"

/* One type that messages have had, and its programs, which are compiled when first needed. */
typedef struct {
    cut_bytes indexes; /* As they were written. */
    const cut_protobuf_message *writer, *newest;
    cut_protobuf_step *programs[CUT_PARTS]; /* For each pass; or NULL. */
    cut_record_layout layouts[CUT_PARTS];
} message_type;

typedef struct {
    cut_wire_reader reader;
    cut_protobuf_schema *schema;
    cut_protobuf_schema *newest; /* Borrowed, or NULL. */
    CUT_LIST(message_type *) types;
    const cut_protobuf_step **waiting;
    cut_arena arena;
} protobuf_reader;

/* The indexes are a count and then each of them, in zigzag as Avro's numbers are. None means the
 * first message. */
static const cut_protobuf_message *read_indexes(cut_protobuf_schema *schema, cut_bytes *bytes,
                                                const char **problem) {
    cut_avro_input input = cut_avro_input_of(*bytes);
    int64_t indexes[CUT_PROTOBUF_DEPTH] = {0};
    int64_t count = cut_avro_long(&input);
    input.is_broken |= count < 0 || count > CUT_PROTOBUF_DEPTH;
    for (int64_t i = 0; i < count && !input.is_broken; i++) indexes[i] = cut_avro_long(&input);
    *bytes = (cut_bytes){input.at, (size_t)(input.end - input.at)};
    *problem = "it does not start with the indexes of its message's type";
    return input.is_broken
               ? NULL
               : cut_protobuf_schema_at(schema, indexes, (size_t)CUT_MAX(count, 1), problem);
}

static const cut_protobuf_message *newest_of(const protobuf_reader *self,
                                             const cut_protobuf_message *writer) {
    return self->newest ? cut_protobuf_schema_named(self->newest, writer->name) : NULL;
}

/* Takes the indexes off the bytes. */
static message_type *take_type(protobuf_reader *self, cut_bytes *bytes, const char **problem) {
    const char *start = bytes->bytes;
    CUT_EACH(known, self->types) {
        size_t size = (*known)->indexes.size;
        if (size > bytes->size || memcmp(start, (*known)->indexes.bytes, size) != 0) continue;
        *bytes = (cut_bytes){start + size, bytes->size - size};
        return *known;
    }
    const cut_protobuf_message *writer = read_indexes(self->schema, bytes, problem);
    if (!writer) return NULL;
    CUT_EACH(known, self->types) {
        if ((*known)->writer == writer) return *known;
    }
    size_t size = (size_t)(bytes->bytes - start);
    message_type *type = CUT_ARRAY(&self->arena, message_type, 1);
    *type = (message_type){.indexes = {cut_arena_copy(&self->arena, start, size), size},
                           .writer = writer,
                           .newest = newest_of(self, writer)};
    CUT_ARENA_PUSH(&self->arena, self->types, type);
    return type;
}

static void compile_part(protobuf_reader *self, cut_decoder *decoder, cut_record_part part,
                         message_type *type) {
    cut_records *records = decoder->records;
    cut_record_layout *layout = &type->layouts[part];
    layout->present = cut_source_fields_new_set(&records->source_fields, &self->arena);
    self->waiting = CUT_ZEROED(&self->arena, const cut_protobuf_step *, records->field_count);
    type->programs[part] = CUT_ARRAY(&self->arena, cut_protobuf_step, decoder->pass_count);
    for (size_t i = 0; i < decoder->pass_count; i++)
        type->programs[part][i] =
            cut_protobuf_compile(type->writer, part < CUT_PART_KEY ? type->newest : NULL,
                                 &decoder->passes[i].parts[part], decoder, layout, &self->arena);
}

static bool refuse(cut_records *records, const char *problem) {
    records->fault = NULL; /* Any value that it gave is beside the point. */
    cut_records_fault(records, "the Protobuf data does not fit its schema: %s", problem);
    return false;
}

static bool decode(cut_decoder *decoder, cut_wire_reader *reader, cut_record_part part,
                   cut_bytes bytes, cut_record_layout **layout) {
    protobuf_reader *self = (protobuf_reader *)reader;
    cut_records *records = decoder->records;
    const char *problem = NULL;
    message_type *type = take_type(self, &bytes, &problem);
    if (!type) return refuse(records, problem);
    if (!type->programs[part]) compile_part(self, decoder, part, type);
    *layout = &type->layouts[part];
    cut_protobuf_run run = {records, {.arena = &records->rows.strings}, self->waiting, false};
    cut_protobuf_run_step(&run, type->programs[part], bytes);
    for (size_t i = 1; i < decoder->pass_count; i++) {
        if (cut_decoder_needs_pass(decoder, &decoder->passes[i], part))
            cut_protobuf_run_step(&run, &type->programs[part][i], bytes);
    }
    cut_protobuf_run_end(&run);
    return !run.input.problem || refuse(records, run.input.problem);
}

/* Before a topic has a message, only a schema with one type says what its messages will be. */
static const char *survey(cut_decoder *decoder, const cut_wire_reader *reader, cut_record_part part,
                          cut_bytes bytes, cut_survey *found) {
    const protobuf_reader *self = (const protobuf_reader *)reader;
    const char *problem = NULL;
    const cut_protobuf_message *writer = bytes.bytes
                                             ? read_indexes(self->schema, &bytes, &problem)
                                             : cut_protobuf_schema_only_message(self->schema);
    if (!writer && !problem) return NULL;
    if (!writer)
        return cut_arena_printf(&decoder->records->rows.strings,
                                "the Protobuf data does not fit its schema: %s", problem);
    const cut_protobuf_message *newest = part == CUT_PART_KEY ? NULL : newest_of(self, writer);
    cut_survey_add_protobuf(found, newest ? newest : writer);
    return NULL;
}

static cut_wire_reader *new_reader(const cut_wire_reader *newest) {
    protobuf_reader *self = cut_alloc(1, sizeof *self);
    self->reader.format = &cut_protobuf_wire_format;
    self->schema = cut_protobuf_schema_new();
    if (newest && newest->format == &cut_protobuf_wire_format)
        self->newest = ((const protobuf_reader *)newest)->schema;
    return &self->reader;
}

static cut_status add_schema(cut_wire_reader *reader, const char *name, cut_bytes text,
                             cut_error *err) {
    return cut_protobuf_schema_add(((protobuf_reader *)reader)->schema, name, text, err);
}

static void free_reader(cut_wire_reader *reader) {
    protobuf_reader *self = (protobuf_reader *)reader;
    cut_protobuf_schema_free(self->schema);
    cut_arena_free(&self->arena);
    free(self);
}

const cut_wire_format cut_protobuf_wire_format = {"protobuf", "PROTOBUF", new_reader, add_schema,
                                                  decode,     survey,     NULL,       free_reader};
