/* Reads a file that has a JSON record on each line. */
#include "ingest/decode/json_format.h"
#include "ingest/files/format.h"

enum { MOST_LEADING_SPACES = 4096 };

typedef struct {
    cut_file_reader reader;
    cut_input *input;
    cut_decoder *decoder;
    int64_t line;
    cut_bytes text;
} json_lines;

static bool is_blank(cut_bytes text) {
    while (text.size > 0 && (unsigned char)text.bytes[text.size - 1] <= ' ' &&
           text.bytes[text.size - 1])
        text.size--;
    return text.size == 0;
}

static cut_status next(cut_file_reader *reader, int64_t *position, cut_bytes *raw, cut_error *err) {
    json_lines *self = (json_lines *)reader;
    do {
        cut_status status = cut_input_peek_line(self->input, 0, self->line + 1, &self->text, err);
        if (status != CUT_OK) return status;
        self->line += self->text.size > 0;
        cut_input_use(self->input, self->text.size);
    } while (self->text.size > 0 && is_blank(self->text));
    *position = self->text.size > 0 ? self->line : 0;
    *raw = self->text;
    return CUT_OK;
}

static void decode(cut_file_reader *reader) {
    json_lines *self = (json_lines *)reader;
    cut_decode_value(self->decoder, &cut_json_reader, self->text);
}

static bool describe_lines(cut_file_reader *reader, cut_line_format *out) {
    const cut_decoder *decoder = ((json_lines *)reader)->decoder;
    const cut_json_template *known = &decoder->json_template;
    *out = (cut_line_format){.decode = cut_json_template_read,
                             .context = known,
                             .fields = known->layout.present,
                             .fewest_bytes = known->fewest_bytes};
    return cut_source_fields_know(&decoder->records->source_fields, &known->layout);
}

static int64_t pass_lines(cut_file_reader *reader, size_t count) {
    json_lines *self = (json_lines *)reader;
    self->line += (int64_t)count;
    return self->line - (int64_t)count + 1;
}

static void free_reader(cut_file_reader *reader) { free(reader); }

static cut_status starts_an_array(cut_input *input, bool *out, cut_error *err) {
    cut_bytes start = {0};
    cut_status status = cut_input_peek(input, MOST_LEADING_SPACES, &start, err);
    size_t at = 0;
    while (at < start.size && is_blank((cut_bytes){start.bytes + at, 1})) at++;
    *out = at < start.size && start.bytes[at] == '[';
    return status;
}

cut_status cut_json_lines_open(cut_input *input, cut_decoder *decoder, cut_file_reader **out,
                               cut_error *err) {
    /* Another file's folders may have given what its records lacked. */
    cut_json_template_clear(&decoder->json_template);
    decoder->template_misses = 0;
    bool is_array = false;
    cut_status status = cut_input_start_text(input, err);
    if (status == CUT_OK) status = starts_an_array(input, &is_array, err);
    if (is_array) {
        *out = cut_json_array_new(input, decoder);
        return status;
    }
    json_lines *self = cut_alloc(1, sizeof *self);
    *self = (json_lines){.reader = {next, decode, free_reader, describe_lines, pass_lines},
                         .input = input,
                         .decoder = decoder};
    *out = &self->reader;
    return status;
}
