/* ingest/files/format.h: reads the records of one file, in one of the formats. */
#ifndef CUT_INGEST_FILES_FORMAT_H
#define CUT_INGEST_FILES_FORMAT_H

#include "ingest/decode/avro_schema.h"
#include "ingest/decode/decoder.h"
#include "ingest/files/plain_lines.h"

typedef struct cut_file_reader cut_file_reader;
struct cut_file_reader {
    /* Moves to the next record, and lends its bytes. Its position is its line, or its number from 1
     * where there are no lines; 0 at the end. */
    cut_status (*next)(cut_file_reader *reader, int64_t *position, cut_bytes *raw, cut_error *err);
    /* Decodes that one into the current record. */
    void (*decode)(cut_file_reader *reader);
    void (*free)(cut_file_reader *reader);
    /* NULL unless records are lines. Says how to read plain ones, or returns false until the reader
     * has met what all of them would tell it. */
    bool (*describe_lines)(cut_file_reader *reader, cut_line_format *out);
    /* Says that so many were used, and returns the position of the first. */
    int64_t (*pass_lines)(cut_file_reader *reader, size_t count);
};

/* Each borrows its arguments, and sets *out even when it fails, for the caller to free. */
cut_status cut_csv_reader_open(cut_input *input, cut_records *records, bool is_tsv,
                               cut_file_reader **out, cut_error *err);
/* It also reads a file that is a JSON array. */
cut_status cut_json_lines_open(cut_input *input, cut_decoder *decoder, cut_file_reader **out,
                               cut_error *err);
/* For an input whose text has been started, and begins with "[". */
cut_file_reader *cut_json_array_new(cut_input *input, cut_decoder *decoder);
/* newest is as for cut_avro_compile. */
cut_status cut_avro_container_open(cut_input *input, cut_decoder *decoder,
                                   const cut_avro_type *newest, cut_file_reader **out,
                                   cut_error *err);

/* The size of the header that a container starts with; 0 if start does not hold all of it. */
size_t cut_avro_header_bytes(cut_bytes start);
cut_status cut_avro_container_schema(const char *path, cut_avro_schema *schema,
                                     const cut_avro_type **out, cut_error *err);

/* A kind of file. Each is a reader in this folder, and a row in format.c. */
typedef struct {
    const char *name; /* As an extension, and in ?format=. */
    cut_status (*open)(cut_input *input, cut_decoder *decoder, const cut_avro_type *newest,
                       cut_file_reader **out, cut_error *err);
    /* How much of a file's start, which is not empty, stays the same while the file grows. Files
     * that differ there are no copies of each other. */
    size_t (*head_bytes)(const cut_text_options *options, cut_bytes start);
    /* The bytes, beside line ends, that a record may end with. NULL if records are not text. */
    const char *record_ends;
    /* Reads the schema that a file holds. NULL if it holds none. */
    cut_status (*read_schema)(const char *path, cut_avro_schema *schema, const cut_avro_type **out,
                              cut_error *err);
} cut_file_format;

/* They end with one that has no name. */
extern const cut_file_format cut_file_formats[];

cut_status cut_file_format_named(const char *name, const cut_file_format **out, cut_error *err);

static inline bool cut_ends_line(char byte) { return byte == '\n' || byte == '\r'; }

#endif
