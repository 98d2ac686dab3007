#include "ingest/files/format.h"

#include "base/suggest.h"

/* Without the last one's ending, which a file may lack. Blank lines do not count. */
static size_t bytes_of_lines(cut_bytes text, int lines) {
    size_t end = 0;
    for (; lines > 0; lines--) {
        while (end < text.size && cut_ends_line(text.bytes[end])) end++;
        while (end < text.size && !cut_ends_line(text.bytes[end])) end++;
    }
    return end;
}

static size_t csv_head_bytes(const cut_text_options *options, cut_bytes start) {
    return bytes_of_lines(start, options->has_no_header ? 1 : 2);
}

static size_t json_head_bytes(const cut_text_options *options, cut_bytes start) {
    (void)options;
    const char *brace = memchr(start.bytes, '}', start.size);
    return brace ? (size_t)(brace - start.bytes) : start.size;
}

/* Its header ends with random bytes. */
static size_t avro_head_bytes(const cut_text_options *options, cut_bytes start) {
    (void)options;
    size_t size = cut_avro_header_bytes(start);
    return size > 0 ? size : start.size;
}

static cut_status open_csv(cut_input *input, cut_decoder *decoder, const cut_avro_type *newest,
                           cut_file_reader **out, cut_error *err) {
    (void)newest;
    return cut_csv_reader_open(input, decoder->records, false, out, err);
}

static cut_status open_tsv(cut_input *input, cut_decoder *decoder, const cut_avro_type *newest,
                           cut_file_reader **out, cut_error *err) {
    (void)newest;
    return cut_csv_reader_open(input, decoder->records, true, out, err);
}

static cut_status open_json(cut_input *input, cut_decoder *decoder, const cut_avro_type *newest,
                            cut_file_reader **out, cut_error *err) {
    (void)newest;
    return cut_json_lines_open(input, decoder, out, err);
}

const cut_file_format cut_file_formats[] = {
    {"csv", open_csv, csv_head_bytes, "", NULL},
    {"tsv", open_tsv, csv_head_bytes, "", NULL},
    {"jsonl", open_json, json_head_bytes, "}],", NULL},
    {"ndjson", open_json, json_head_bytes, "}],", NULL},
    {"json", open_json, json_head_bytes, "}],", NULL},
    {"avro", cut_avro_container_open, avro_head_bytes, NULL, cut_avro_container_schema},
    {0},
};

cut_status cut_file_format_named(const char *name, const cut_file_format **out, cut_error *err) {
    const char *names[CUT_COUNT_OF(cut_file_formats)];
    for (size_t i = 0; i < CUT_COUNT_OF(names); i++) names[i] = cut_file_formats[i].name;
    int index = cut_choose("format", name, names, err);
    *out = &cut_file_formats[CUT_MAX(index, 0)];
    return index < 0 ? CUT_BAD_REQUEST : CUT_OK;
}
