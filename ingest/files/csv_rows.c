#include "ingest/files/csv_rows.h"

enum { MOST_FIELDS = 100000 };

static const char unclosed_quote[] =
    "a quote is never closed, or text follows a closing quote; if quotes are plain text in this "
    "file, add ?quote=none to its name";
static const char quote_over_rows[] =
    "a quote is not closed on its line, and what follows are whole rows; if quotes are plain text "
    "in this file, add ?quote=none to its name, and if a value does hold such lines, "
    "?quote=multiline";

static int is_never_space(unsigned char byte) {
    (void)byte;
    return 0;
}

static int is_space(unsigned char byte) { return byte == ' '; }

static void restart(const cut_csv_rows *rows, cut_csv_splitter *splitter) {
    csv_free(&splitter->parser);
    csv_init(&splitter->parser, CSV_EMPTY_IS_NULL);
    csv_set_delim(&splitter->parser, rows->delimiter);
    csv_set_space_func(&splitter->parser, rows->is_padded ? is_space : is_never_space);
    csv_set_blk_size(&splitter->parser, 64 << 10);
}

void cut_csv_rows_go_back(cut_csv_rows *rows, int64_t line) {
    rows->scanned = 0;
    rows->next_line = line;
    restart(rows, &rows->row);
    restart(rows, &rows->line);
}

void cut_csv_rows_use(cut_csv_rows *rows) {
    cut_input_use(rows->input, rows->scanned);
    rows->scanned = 0;
}

static void free_splitter(cut_csv_splitter *splitter) {
    csv_free(&splitter->parser);
    cut_arena_free(&splitter->arena);
    free(splitter->fields.items);
}

void cut_csv_rows_free(cut_csv_rows *rows) {
    free_splitter(&rows->row);
    free_splitter(&rows->line);
}

static void add_field(void *bytes, size_t size, void *context) {
    cut_csv_splitter *splitter = context;
    if (splitter->fields.count > MOST_FIELDS) return;
    CUT_PUSH(splitter->fields,
             (cut_bytes){bytes ? cut_arena_copy(&splitter->arena, bytes, size) : NULL, size});
}

static void end_row(int ending, void *context) {
    (void)ending;
    ((cut_csv_splitter *)context)->has_row = true;
}

static void begin_row(cut_csv_splitter *splitter) {
    splitter->fields.count = 0;
    splitter->has_row = false;
    cut_arena_reset(&splitter->arena);
}

static bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

static cut_bytes without_ending(cut_bytes line) {
    while (line.size > 0 && is_line_end(line.bytes[line.size - 1])) line.size--;
    return line;
}

static bool parse(cut_csv_splitter *splitter, cut_bytes text) {
    return csv_parse(&splitter->parser, text.bytes, text.size, add_field, end_row, splitter) ==
           text.size;
}

/* A file's last line may have no ending. */
static bool parse_line(cut_csv_splitter *splitter, cut_bytes line) {
    return parse(splitter, line) && ((line.size > 0 && is_line_end(line.bytes[line.size - 1])) ||
                                     parse(splitter, cut_bytes_of_text("\n")));
}

/* libcsv always has a quote character. */
static void split_without_quotes(cut_csv_rows *rows, cut_bytes line) {
    line = without_ending(line);
    for (size_t start = 0; start <= line.size;) {
        const char *end = memchr(line.bytes + start, rows->delimiter, line.size - start);
        cut_bytes field = {line.bytes + start,
                           end ? (size_t)(end - line.bytes) - start : line.size - start};
        start += field.size + 1;
        if (rows->is_padded) field = cut_bytes_trim(field);
        add_field(field.size > 0 ? (char *)field.bytes : NULL, field.size, &rows->row);
    }
    rows->row.has_row = true;
}

size_t cut_csv_filled_width(const cut_csv_row *row) {
    size_t width = row->count;
    while (width > 0 &&
           (!row->fields[width - 1].bytes ||
            (row->fields[width - 1].size > 0 && cut_bytes_trim(row->fields[width - 1]).size == 0)))
        width--;
    return width;
}

static cut_bytes copy_bytes(cut_bytes bytes, cut_arena *arena) {
    return (cut_bytes){bytes.bytes ? cut_arena_copy(arena, bytes.bytes, bytes.size) : NULL,
                       bytes.size};
}

cut_csv_row cut_csv_row_copy(const cut_csv_row *row, cut_arena *arena) {
    cut_bytes *fields = CUT_ARRAY(arena, cut_bytes, row->count);
    for (size_t i = 0; i < row->count; i++) fields[i] = copy_bytes(row->fields[i], arena);
    return (cut_csv_row){.fields = fields,
                         .count = row->count,
                         .line = row->line,
                         .raw = copy_bytes(row->raw, arena),
                         .fault = row->fault ? cut_arena_printf(arena, "%s", row->fault) : NULL};
}

/* Splits a line by itself, without the byte at `left_out` if that is not NULL. */
static cut_csv_row split_alone(cut_csv_rows *rows, cut_bytes line, const char *left_out) {
    cut_csv_splitter *splitter = &rows->line;
    begin_row(splitter);
    line = without_ending(line);
    size_t before = left_out ? (size_t)(left_out - line.bytes) : line.size;
    parse(splitter, (cut_bytes){line.bytes, before});
    if (left_out) parse(splitter, (cut_bytes){left_out + 1, line.size - before - 1});
    csv_fini(&splitter->parser, add_field, end_row, splitter);
    return (cut_csv_row){.fields = splitter->fields.items, .count = splitter->fields.count};
}

static bool has_space_after_a_delimiter(const cut_csv_row *row) {
    for (size_t i = 1; i < row->count; i++) {
        if (row->fields[i].size > 0 && row->fields[i].bytes[0] == ' ') return true;
    }
    return false;
}

static int count_values(const cut_csv_rows *rows, const cut_csv_row *row) {
    return rows->reading.count_values(rows->reading.context, row);
}

/* Prose has commas too, but with a space after each, and seldom between two numbers or dates. */
static bool starts_as_a_row(const cut_csv_rows *rows, const cut_csv_row *row) {
    int values = count_values(rows, row);
    return values >= 2 ||
           (values >= 0 && row->count >= rows->width && !has_space_after_a_delimiter(row));
}

static size_t count_delimiters(const cut_csv_rows *rows, cut_bytes text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) count += (unsigned char)text.bytes[i] == rows->delimiter;
    return count;
}

static bool is_a_row_without_its_quote(cut_csv_rows *rows, cut_bytes line) {
    cut_csv_row row = split_alone(rows, line, memrchr(line.bytes, '"', line.size));
    return starts_as_a_row(rows, &row);
}

/* The last line of a real value is followed by the rest of its row, so it may well look whole. It
 * is a row only if the value holds a row's delimiters and the first line is a row too. One of those
 * signs is enough where the fields add up to a short row, or to one with empty extra fields, and
 * none is needed where they add up to no row. */
static bool closes_in_a_row_of_its_own(cut_csv_rows *rows, cut_bytes value, cut_bytes first_line) {
    cut_csv_row joined = {.fields = rows->row.fields.items, .count = rows->row.fields.count};
    size_t delimiters = count_delimiters(rows, value);
    bool holds_a_row = delimiters + 1 >= rows->width;
    if (!rows->row.has_row || joined.count == rows->width)
        return holds_a_row && is_a_row_without_its_quote(rows, first_line);
    if (cut_csv_filled_width(&joined) > rows->width || count_values(rows, &joined) < 0) return true;
    return holds_a_row || (delimiters > 0 && is_a_row_without_its_quote(rows, first_line));
}

/* The search for the end of a quoted field that its first line leaves open. */
typedef struct {
    size_t start, first_size; /* Of that line. */
    int64_t balance;          /* How many more of the later lines are rows than are not. */
    bool may_hold_record;     /* One of those could be read as one. */
} open_quote;

/* Returns a fault once the quote shows itself a stray one: as soon as most of the lines so far are
 * rows, so that no later line can change that. A row that is already as wide as the header ends the
 * search too, which keeps the time linear. */
static const char *add_line(cut_csv_rows *rows, open_quote *quote, cut_bytes text) {
    cut_bytes line = {text.bytes + rows->scanned, text.size - rows->scanned};
    rows->scanned = text.size;
    rows->next_line++;
    size_t open_field = rows->row.fields.count;
    if (open_field >= (rows->width > 0 ? rows->width : MOST_FIELDS) ||
        !parse_line(&rows->row, line))
        return unclosed_quote;
    if (cut_bytes_trim(without_ending(line)).size == 0) return NULL;
    cut_csv_row alone = split_alone(rows, line, NULL);
    quote->may_hold_record |= rows->width == 0 || count_values(rows, &alone) >= 0;
    if (rows->reading.quoting != CUT_QUOTE_CHECKED || rows->width < 2) return NULL;
    cut_bytes first_line = {text.bytes + quote->start, quote->first_size};
    bool is_row =
        cut_csv_filled_width(&alone) <= rows->width && starts_as_a_row(rows, &alone) &&
        (rows->row.fields.count == open_field ||
         closes_in_a_row_of_its_own(rows, rows->row.fields.items[open_field], first_line));
    quote->balance += is_row ? 1 : -1;
    return quote->balance > 0 ? quote_over_rows : NULL;
}

static void drop_row(cut_csv_rows *rows, size_t scanned, int64_t next_line) {
    rows->scanned = scanned;
    rows->next_line = next_line;
    rows->row.fields.count = 0;
    restart(rows, &rows->row);
}

/* Parses on from a first line, at `start`, that ends within quotes. */
static cut_status close_quote(cut_csv_rows *rows, size_t start, cut_csv_row *out, bool *is_at_end,
                              cut_error *err) {
    open_quote quote = {.start = start, .first_size = rows->scanned - start};
    csv_set_opts(&rows->row.parser, CSV_EMPTY_IS_NULL | CSV_STRICT);
    bool has_ended = false;
    while (!rows->row.has_row && !out->fault) {
        cut_bytes text;
        cut_status status = cut_input_peek_line(rows->input, rows->scanned, out->line, &text, err);
        if (status != CUT_OK && status != CUT_BAD_DATA) return status;
        has_ended = status == CUT_OK && text.size == rows->scanned;
        /* Past the largest record, the quote counts as never closed. Other bad data is met again.
         */
        out->fault = status != CUT_OK || has_ended ? unclosed_quote : add_line(rows, &quote, text);
    }
    csv_set_opts(&rows->row.parser, CSV_EMPTY_IS_NULL);
    if (has_ended && cut_input_is_followed(rows->input)) {
        *is_at_end = true; /* The rest of the row is not written yet. */
        out->fault = NULL;
        drop_row(rows, start, out->line);
    } else if (has_ended && !quote.may_hold_record) {
        drop_row(rows, rows->scanned, rows->next_line); /* One record, which is cut off. */
    } else if (out->fault) {
        drop_row(rows, start + quote.first_size, out->line + 1);
    }
    return CUT_OK;
}

/* It has values, a usual ending, and nothing that libcsv would take otherwise than as text between
 * delimiters. */
static bool is_bare(const cut_csv_rows *rows, cut_bytes line) {
    if (line.bytes[line.size - 1] != '\n') return false;
    line = without_ending(line);
    return !rows->is_padded && line.size > 0 && !memchr(line.bytes, '"', line.size) &&
           !memchr(line.bytes, '\r', line.size);
}

/* Parses the lines of one row, or one blank line. */
static cut_status parse_row(cut_csv_rows *rows, cut_csv_row *out, bool *is_at_end, cut_error *err) {
    *out = (cut_csv_row){.line = rows->next_line};
    cut_csv_splitter *row = &rows->row;
    size_t start = rows->scanned;
    cut_bytes text;
    cut_status status = cut_input_peek_line(rows->input, start, out->line, &text, err);
    *is_at_end = status != CUT_OK || text.size == start;
    if (*is_at_end) return status;
    cut_bytes line = {text.bytes + start, text.size - start};
    rows->scanned = text.size;
    rows->next_line++;
    begin_row(row);
    /* A line with no quote needs no parser, which takes several times as long. */
    if (rows->reading.quoting == CUT_QUOTE_NONE || is_bare(rows, line)) {
        split_without_quotes(rows, line);
    } else if (parse_line(row, line) && !row->has_row && memchr(line.bytes, '"', line.size)) {
        status = close_quote(rows, start, out, is_at_end, err);
        if (status == CUT_OK) status = cut_input_peek(rows->input, rows->scanned, &text, err);
    }
    if (row->fields.count > MOST_FIELDS)
        out->fault = cut_arena_printf(
            &row->arena, "the row has over %d fields, the limit; look for line ends that were lost",
            MOST_FIELDS);
    if (out->fault && row->fields.count == 0) add_field(NULL, 0, row);
    out->fields = row->fields.items;
    out->count = row->fields.count;
    out->raw = (cut_bytes){text.bytes + start, rows->scanned - start};
    return status;
}

/* With one column, a row of NULLs is an empty line. */
static bool keep_empty_row(cut_csv_rows *rows, cut_csv_row *row) {
    size_t count = CUT_MAX(row->count, 1);
    bool fits = count == rows->width || (count < rows->width && rows->reading.allows_short_rows);
    if (!rows->reading.keeps_empty_rows || !fits) return false;
    if (row->count == 0) add_field(NULL, 0, &rows->row);
    row->fields = rows->row.fields.items;
    row->count = count;
    return true;
}

cut_status cut_csv_rows_next(cut_csv_rows *rows, cut_csv_row *out, cut_error *err) {
    for (bool is_at_end = false; !is_at_end;) {
        cut_status status = parse_row(rows, out, &is_at_end, err);
        if (status != CUT_OK || out->fault || cut_csv_filled_width(out) > 0) return status;
        if (!is_at_end && keep_empty_row(rows, out)) return CUT_OK;
    }
    out->count = 0;
    return CUT_OK;
}
