#include "ingest/decode/wire_formats.h"

#include "base/file.h"
#include "ingest/decode/avro_format.h"
#include "ingest/decode/json_format.h"
#include "ingest/decode/protobuf_format.h"

const cut_wire_format *const cut_wire_formats[] = {&cut_json_wire_format, &cut_avro_wire_format,
                                                   &cut_protobuf_wire_format, NULL};

const cut_wire_format *cut_wire_format_of_registry_type(const char *type) {
    const cut_wire_format *const *format = cut_wire_formats;
    while (*format && strcmp((*format)->registry_type, type ? type : "AVRO") != 0) format++;
    return *format;
}

cut_status cut_wire_reader_of_file(const cut_wire_format *format, const char *path,
                                   cut_wire_reader **out, cut_error *err) {
    *out = format->new_reader(NULL);
    cut_buffer text = {0};
    cut_status status = cut_file_read(path, CUT_LARGEST_RECORD_BYTES, &text, err);
    if (status == CUT_OK) {
        status = format->add_schema(*out, NULL, cut_without_bom(cut_bytes_of(&text)), err);
        if (status != CUT_OK) cut_error_prefix(err, "%s", path);
    }
    cut_buffer_free(&text);
    return status;
}

void cut_wire_reader_free(cut_wire_reader *reader) {
    if (reader) reader->format->free_reader(reader);
}
