#include "ingest/decode/avro_format.h"

#include "ingest/survey.h"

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

static bool decode(cut_decoder *decoder, cut_wire_reader *reader, cut_record_part part,
                   cut_bytes bytes, cut_record_layout **layout) {
    cut_avro_reader *avro = (cut_avro_reader *)reader;
    *layout = &avro->layouts[part];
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
        if (!cut_decoder_needs_pass(decoder, &decoder->passes[i], part)) continue;
        input = cut_avro_input_of(bytes);
        cut_avro_run(&avro->programs[part][i], &input, records);
    }
    return true;
}

static const char *survey(cut_decoder *decoder, const cut_wire_reader *reader, cut_record_part part,
                          cut_bytes bytes, cut_survey *found) {
    (void)decoder, (void)bytes;
    const cut_avro_reader *avro = (const cut_avro_reader *)reader;
    cut_survey_add_avro(found, avro->newest && part != CUT_PART_KEY ? avro->newest : avro->writer);
    return NULL;
}

static cut_wire_reader *new_reader(const cut_wire_reader *newest) {
    cut_avro_reader *avro = cut_alloc(1, sizeof *avro);
    avro->reader.format = &cut_avro_wire_format;
    if (newest && newest->format == &cut_avro_wire_format)
        avro->newest = ((const cut_avro_reader *)newest)->writer;
    return &avro->reader;
}

static cut_status add_schema(cut_wire_reader *reader, const char *name, cut_bytes text,
                             cut_error *err) {
    (void)name;
    cut_avro_reader *avro = (cut_avro_reader *)reader;
    return cut_avro_schema_add(&avro->schema, text, &avro->writer, err);
}

static void free_reader(cut_wire_reader *reader) {
    cut_avro_schema_free(&((cut_avro_reader *)reader)->schema);
    free(reader);
}

const cut_wire_format cut_avro_wire_format = {"avro", "AVRO", new_reader, add_schema,
                                              decode, survey, NULL,       free_reader};
