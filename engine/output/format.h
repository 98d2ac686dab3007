/* engine/output/format.h: the formats that a result is written in. */
#ifndef CUT_ENGINE_OUTPUT_FORMAT_H
#define CUT_ENGINE_OUTPUT_FORMAT_H

#include "base/batch.h"
#include "base/buffer.h"

typedef struct {
    /* Or NULL. */
    cut_status (*begin)(const cut_headings *headings, cut_buffer *out, cut_error *err);
    /* Called from several threads at once. */
    void (*encode)(const cut_headings *headings, const cut_batch *rows, cut_buffer *out);
} cut_format;

extern const cut_format cut_csv_format, cut_json_lines_format, cut_avro_format;
/* CSV with an apostrophe before any text that a spreadsheet would take for a formula. */
extern const cut_format cut_spreadsheet_format;

void cut_json_add_string(cut_buffer *out, cut_bytes text);
typedef void cut_json_value_writer(cut_buffer *out, cut_type type, cut_cell value);
cut_json_value_writer cut_json_add_value;
/* A list or a map, whose items add_item writes. */
void cut_json_add_nested(cut_buffer *out, cut_type type, const cut_string *value,
                         cut_json_value_writer *add_item);
void cut_json_add_record(cut_buffer *out, const cut_headings *headings, const cut_batch *rows,
                         size_t row);

/* The caller frees *out. */
cut_status cut_avro_schema_of(const cut_headings *headings, char **out, cut_error *err);

/* Aligned columns for people, which show only the first rows. Its encoding is one line a row, which
 * cut_table_text_add gathers and cut_table_text_finish lays out. */
extern const cut_format cut_table_format;
typedef struct {
    cut_buffer lines;
    size_t line_count;
} cut_table_text;
void cut_table_text_add(cut_table_text *table, cut_bytes encoded);
void cut_table_text_finish(cut_table_text *table, const cut_headings *headings, cut_buffer *out);

#endif
