#include "ingest/files/csv.h"

#include "ingest/files/format.h"

#include <ctype.h>
#include <jansson.h>

enum { MOST_TITLE_ROWS = 20, SHAPE_ROWS = 100, SHAPE_BYTES = 1 << 20 };

struct cut_csv {
    cut_csv_rows rows;
    bool has_header, is_at_first_row;
    CUT_LIST(cut_csv_row) titles; /* The rows above the header. */
    int64_t header_line;
    cut_bytes header_text;
    bool has_even_rows; /* Some row has just as many fields as the header. */
    cut_arena arena;
};

/* The first wins a tie, as when a file has one column. */
static const char *delimiters_of(const cut_csv *csv) {
    return csv->rows.reading.is_tsv ? "\t,;|" : ",\t;|";
}

static void rewind_with(cut_csv *csv, unsigned char delimiter) {
    csv->rows.delimiter = delimiter;
    cut_csv_rows_go_back(&csv->rows, 1);
}

cut_csv *cut_csv_new(cut_input *input, cut_csv_reading reading) {
    cut_csv *csv = cut_alloc(1, sizeof *csv);
    csv->rows = (cut_csv_rows){.input = input, .reading = reading};
    rewind_with(csv, ',');
    return csv;
}

void cut_csv_free(cut_csv *csv) {
    if (!csv) return;
    cut_csv_rows_free(&csv->rows);
    cut_arena_free(&csv->arena);
    free(csv);
}

/* False at the end, and at a failure, which a later reading meets again. */
static bool peek_row(cut_csv *csv, cut_csv_row *out) {
    cut_error ignored;
    return cut_csv_rows_next(&csv->rows, out, &ignored) == CUT_OK && out->count > 0;
}

void cut_csv_look_ahead(cut_csv *csv, size_t most_bytes,
                        bool (*look)(void *context, const cut_csv_row *row), void *context) {
    int64_t line = csv->rows.next_line;
    cut_csv_row row;
    while (csv->rows.scanned < most_bytes && peek_row(csv, &row) && look(context, &row)) continue;
    cut_csv_rows_go_back(&csv->rows, line);
}

/* One delimiter too many may push a row's last value, which was empty, past the header's end. So
 * empty fields there are harmless only in a file whose rows all have them. */
static bool is_too_wide(cut_csv *csv, const cut_csv_row *row) {
    csv->has_even_rows |= row->count == csv->rows.width;
    return row->count > csv->rows.width &&
           (csv->has_even_rows || cut_csv_filled_width(row) > csv->rows.width);
}

typedef struct {
    cut_csv *csv;
    size_t rows;
} search;

static bool look_for_even_rows(void *context, const cut_csv_row *row) {
    search *at = context;
    at->csv->has_even_rows = !row->fault && row->count == at->csv->rows.width;
    return !at->csv->has_even_rows && ++at->rows < SHAPE_ROWS;
}

static const char *describe_wide_row(cut_csv *csv, const cut_csv_row *row) {
    if (csv->has_header)
        return cut_arena_printf(&csv->rows.row.arena,
                                "the row has %zu fields and the header %zu; a value that holds the "
                                "delimiter, such as a decimal comma, needs quotes",
                                row->count, csv->rows.width);
    return cut_arena_printf(&csv->rows.row.arena,
                            "the row has %zu fields and the node %zu columns; with ?header=no, "
                            "declare each column of the file, in order",
                            row->count, csv->rows.width);
}

/* Without its ending, and without the byte order mark that a file may have started with. */
static cut_bytes bare_line(cut_bytes line) {
    while (line.size > 0 && cut_ends_line(line.bytes[line.size - 1])) line.size--;
    bool has_mark = line.size >= 3 && memcmp(line.bytes, "\xEF\xBB\xBF", 3) == 0;
    return has_mark ? (cut_bytes){line.bytes + 3, line.size - 3} : line;
}

/* In a file of one column, its name may just as well be a value. */
static bool repeats_header(const cut_csv *csv, const cut_csv_row *row) {
    return csv->has_header && row->count > 1 &&
           cut_bytes_equal(bare_line(row->raw), csv->header_text);
}

cut_status cut_csv_next(cut_csv *csv, cut_csv_row *out, cut_error *err) {
    /* So that the first row is judged as the later ones will be. */
    if (csv->is_at_first_row)
        cut_csv_look_ahead(csv, SHAPE_BYTES, look_for_even_rows, &(search){csv, 0});
    csv->is_at_first_row = false;
    cut_status status = cut_csv_rows_next(&csv->rows, out, err);
    cut_csv_rows_use(&csv->rows);
    if (status == CUT_OK && !out->fault && csv->rows.width > 0 && is_too_wide(csv, out))
        out->fault = describe_wide_row(csv, out);
    if (status == CUT_OK && repeats_header(csv, out))
        out->fault = "the row repeats the header, as when files are joined with cat; remove that "
                     "line, or keep the files apart";
    return status;
}

bool cut_csv_describe_shape(const cut_csv *csv, cut_csv_shape *out) {
    *out = (cut_csv_shape){.delimiter = (char)csv->rows.delimiter,
                           .has_quotes = csv->rows.reading.quoting != CUT_QUOTE_NONE,
                           .width = csv->rows.width,
                           .header = csv->header_text};
    return csv->has_even_rows && !csv->rows.is_padded && csv->rows.width > 0;
}

int64_t cut_csv_pass_lines(cut_csv *csv, size_t count) {
    csv->rows.next_line += (int64_t)count;
    return csv->rows.next_line - (int64_t)count;
}

static int plain_letter(char letter) {
    return letter == ' ' || letter == '-' ? '_' : tolower((unsigned char)letter);
}

static bool names_match(cut_bytes written, const char *name) {
    written = cut_bytes_trim(written);
    if (!name || written.size != strlen(name)) return false;
    for (size_t i = 0; i < written.size; i++) {
        if (plain_letter(written.bytes[i]) != plain_letter(name[i])) return false;
    }
    return true;
}

/* For each text in the row, the indexes of the fields that have it. */
static json_t *index_fields(const cut_csv_row *row) {
    json_t *index = json_object();
    for (size_t i = 0; i < row->count; i++) {
        cut_bytes field = row->fields[i];
        if (!field.bytes) continue;
        json_t *places = json_object_getn(index, field.bytes, field.size);
        if (!places)
            json_object_setn_new_nocheck(index, field.bytes, field.size, places = json_array());
        json_array_append_new(places, json_integer((json_int_t)i));
    }
    return index;
}

/* Returns how many of the row's fields could be the column. */
static size_t find_column(const cut_csv_row *row, const json_t *index, cut_csv_column *column) {
    const json_t *exact = json_object_get(index, column->name);
    size_t matches = json_array_size(exact);
    column->index =
        exact ? (size_t)json_integer_value(json_array_get(exact, matches - 1)) : CUT_CSV_ABSENT;
    for (size_t i = 0; !exact && i < row->count; i++) {
        cut_bytes field = row->fields[i];
        if (!field.bytes ||
            !(names_match(field, column->name) || names_match(field, column->other_name)))
            continue;
        column->index = i;
        matches++;
    }
    return matches;
}

typedef struct {
    size_t count;
    const cut_csv_column *twice; /* The first that is there more than once; or NULL. */
} found_columns;

static found_columns find_columns(const cut_csv_row *row, cut_csv_column *columns, size_t count) {
    json_t *index = index_fields(row);
    found_columns found = {0};
    for (cut_csv_column *column = columns; column < columns + count; column++) {
        size_t matches = find_column(row, index, column);
        found.count += matches > 0;
        if (matches > 1 && !found.twice) found.twice = column;
    }
    json_decref(index);
    return found;
}

static const char *advice_on_header(const cut_csv *csv, const cut_csv_row *row,
                                    cut_csv_column *columns, size_t count) {
    _Static_assert(MOST_TITLE_ROWS == 20, "the advice says so");
    bool is_source = csv->rows.reading.is_source;
    if (!cut_bytes_are_utf8(row->raw))
        return "It is not UTF-8, so add ?encoding=NAME, such as windows-1252, to the file's name";
    if (find_columns(row, columns, count).count > 0)
        return is_source ? "Fix the name in the file, or give the column a `path`, which may list "
                           "several names; if a file need not have it, give it `optional: true`"
                         : "Fix the name in the file";
    return is_source
               ? "The file needs a header that names the columns, under at most 20 rows of titles; "
                 "if it has other names, give each column a `path`; if it has none, add ?header=no "
                 "to "
                 "the source, and declare its columns in order"
               : "The file needs a header that names the columns, under at most 20 rows of titles";
}

/* The first that is needed and not there, nor any of its alternatives; or NULL. */
static const cut_csv_column *find_absent(const cut_csv_column *columns, size_t count) {
    const cut_csv_column *absent = NULL;
    for (const cut_csv_column *column = columns; column < columns + count; column++) {
        if (!column->is_alternative && absent) break;
        if (!column->is_alternative) absent = column;
        if (column->is_optional || column->index != CUT_CSV_ABSENT) absent = NULL;
    }
    return absent;
}

static cut_status check_header(const cut_csv *csv, const cut_csv_row *row, cut_csv_column *columns,
                               size_t count, cut_error *err) {
    const char *path = cut_input_path(csv->rows.input);
    if (row->fault)
        return CUT_FAIL(err, CUT_BAD_DATA, "%s:%ld: %s", path, (long)row->line, row->fault);
    const cut_csv_column *twice = find_columns(row, columns, count).twice;
    if (twice)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s:%ld: the header has the column \"%s\" twice; rename one", path,
                        (long)row->line, twice->name);
    const cut_csv_column *absent = find_absent(columns, count);
    if (!absent) return CUT_OK;
    cut_buffer names = {0};
    for (size_t i = 0; i < row->count && names.size < 1000; i++)
        cut_buffer_printf(&names, "%s%s", i ? ", " : "", cut_quote(row->fields[i]).text);
    cut_error_set(err, "%s:%ld: the header has no column \"%s\"; it has %s. %s", path,
                  (long)row->line, absent->name, cut_buffer_text(&names),
                  advice_on_header(csv, row, columns, count));
    cut_buffer_free(&names);
    return CUT_BAD_DATA;
}

typedef struct {
    unsigned char delimiter;
    size_t row, found, width;
} candidate;

/* The header is the first row that has the most of the columns. Where delimiters tie, it is the one
 * that splits that row furthest. */
static void consider(cut_csv *csv, unsigned char delimiter, cut_csv_column *columns, size_t count,
                     candidate *best) {
    rewind_with(csv, delimiter);
    cut_csv_row row;
    for (size_t index = 0; index <= MOST_TITLE_ROWS && peek_row(csv, &row); index++) {
        candidate this = {delimiter, index, find_columns(&row, columns, count).count, row.count};
        if (this.found > best->found ||
            (this.found == best->found && index == best->row && this.width > best->width))
            *best = this;
        if (this.found == count) return;
    }
}

static bool has_space_after_each_delimiter(const cut_csv_row *row) {
    for (size_t i = 1; i < row->count; i++) {
        if (row->fields[i].size == 0 || row->fields[i].bytes[0] != ' ') return false;
    }
    return row->count > 1;
}

static cut_status read_header(cut_csv *csv, candidate chosen, cut_csv_row *header, cut_error *err) {
    rewind_with(csv, chosen.delimiter);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i <= chosen.row; i++) {
        if (i > 0) CUT_ARENA_PUSH(&csv->arena, csv->titles, cut_csv_row_copy(header, &csv->arena));
        status = cut_csv_rows_next(&csv->rows, header, err);
    }
    return status;
}

void cut_csv_follow_padding(cut_csv *csv, const cut_csv_row *header) {
    csv->rows.is_padded = has_space_after_each_delimiter(header);
    cut_csv_rows_use(&csv->rows);
    cut_csv_rows_go_back(&csv->rows, csv->rows.next_line);
}

cut_status cut_csv_find_header(cut_csv *csv, cut_csv_column *columns, size_t count,
                               cut_csv_row *header, cut_error *err) {
    candidate best = {.delimiter = (unsigned char)*delimiters_of(csv)};
    for (const char *delimiter = delimiters_of(csv); *delimiter; delimiter++)
        consider(csv, (unsigned char)*delimiter, columns, count, &best);
    cut_status status = read_header(csv, best, header, err);
    if (status != CUT_OK || header->count == 0) return status;
    status = check_header(csv, header, columns, count, err);
    if (status != CUT_OK) return status;
    csv->header_line = header->line;
    csv->header_text = bare_line(cut_csv_row_copy(header, &csv->arena).raw);
    csv->rows.width = header->count;
    cut_csv_follow_padding(csv, header);
    csv->has_header = csv->is_at_first_row = true;
    return CUT_OK;
}

/* A title fills few fields, or is prose. Over a single column of strings nothing tells it from a
 * record, and only a list of keys may have one there. */
static bool is_a_record(const cut_csv *csv, const cut_csv_row *row) {
    const cut_csv_rows *rows = &csv->rows;
    if (row->fault || cut_csv_filled_width(row) > rows->width) return false;
    int values = rows->reading.count_values(rows->reading.context, row);
    if (values < 0 || values >= 2) return values >= 2;
    size_t filled = 0;
    for (size_t i = 0; i < row->count; i++) filled += row->fields[i].size > 0;
    if (rows->width == 1) return values > 0 || rows->reading.is_source;
    return 2 * filled > rows->width && (rows->is_padded || !has_space_after_each_delimiter(row));
}

cut_status cut_csv_check_titles(const cut_csv *csv, cut_error *err) {
    CUT_EACH(title, csv->titles) {
        if (!is_a_record(csv, title)) continue;
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s:%ld: the row reads as a record, but is above the header on line %ld, "
                        "as in a file that was sorted with its header; move the header to the top "
                        "or, if the row is a title, remove it",
                        cut_input_path(csv->rows.input), (long)title->line, (long)csv->header_line);
    }
    return CUT_OK;
}

/* How well a delimiter splits the first rows of a file that has no header. */
typedef struct {
    const cut_csv_rows *rows;
    size_t row_count;
    size_t fitting_fields; /* Those of the rows that could be records. A value counts twice. */
    size_t fields;
} fit;

static bool add_to_fit(void *context, const cut_csv_row *row) {
    fit *total = context;
    const cut_csv_reading *reading = &total->rows->reading;
    int values = reading->count_values(reading->context, row);
    if (values >= 0 && row->count > 1 && cut_csv_filled_width(row) <= total->rows->width)
        total->fitting_fields += row->count + (size_t)values;
    total->fields += row->count;
    return ++total->row_count < SHAPE_ROWS;
}

static unsigned char find_fitting_delimiter(cut_csv *csv) {
    unsigned char chosen = ',';
    fit best = {0};
    for (const char *delimiter = delimiters_of(csv); *delimiter; delimiter++) {
        fit this = {.rows = &csv->rows};
        rewind_with(csv, (unsigned char)*delimiter);
        cut_csv_look_ahead(csv, SHAPE_BYTES, add_to_fit, &this);
        if (this.fitting_fields == best.fitting_fields ? this.fields <= best.fields
                                                       : this.fitting_fields < best.fitting_fields)
            continue;
        best = this;
        chosen = (unsigned char)*delimiter;
    }
    return chosen;
}

cut_status cut_csv_start_without_header(cut_csv *csv, cut_csv_column *columns, size_t count,
                                        cut_error *err) {
    csv->rows.width = count;
    rewind_with(csv, count > 1 ? find_fitting_delimiter(csv) : (unsigned char)*delimiters_of(csv));
    cut_csv_row row;
    if (peek_row(csv, &row) && count > 0 && find_columns(&row, columns, count).count == count)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s:%ld: the row is a header; remove header=no from the source",
                        cut_input_path(csv->rows.input), (long)row.line);
    cut_csv_rows_go_back(&csv->rows, 1);
    csv->is_at_first_row = true;
    return CUT_OK;
}

typedef struct {
    size_t count, width, filled;
} row_shape;

static size_t read_shapes(cut_csv *csv, unsigned char delimiter, row_shape *shapes) {
    rewind_with(csv, delimiter);
    cut_csv_row row;
    size_t count = 0;
    while (count < SHAPE_ROWS && csv->rows.scanned < SHAPE_BYTES && peek_row(csv, &row)) {
        shapes[count] = (row_shape){row.count, cut_csv_filled_width(&row), 0};
        for (size_t i = 0; i < row.count; i++) shapes[count].filled += row.fields[i].size > 0;
        count++;
    }
    return count;
}

/* A header is mostly filled in, and the rows below it are split too, but no further. A title is
 * narrower than they are. Returns how many rows bear that out, itself among them. */
static size_t count_support(const row_shape *shapes, size_t count) {
    if (shapes[0].filled < 2 || shapes[0].filled * 2 <= shapes[0].width) return 0;
    size_t fitting = 0;
    for (size_t i = 0; i < count; i++)
        fitting += shapes[i].count > 1 && shapes[i].width <= shapes[0].width;
    return fitting * 2 > count ? fitting : 0;
}

static candidate guess_by_shape(cut_csv *csv) {
    candidate best = {.delimiter = (unsigned char)*delimiters_of(csv)};
    for (const char *delimiter = delimiters_of(csv); *delimiter; delimiter++) {
        row_shape shapes[SHAPE_ROWS];
        size_t count = read_shapes(csv, (unsigned char)*delimiter, shapes);
        candidate this = {.delimiter = (unsigned char)*delimiter};
        for (size_t row = 0; this.found == 0 && row < count && row <= MOST_TITLE_ROWS; row++)
            this = (candidate){this.delimiter, row, count_support(shapes + row, count - row),
                               shapes[row].width};
        if (this.found > best.found ||
            (this.found > 0 && this.found == best.found && this.width > best.width))
            best = this;
    }
    return best;
}

cut_status cut_csv_guess_header(cut_csv *csv, cut_csv_row *header, cut_error *err) {
    return read_header(csv, guess_by_shape(csv), header, err);
}

size_t cut_csv_guess_width(cut_csv *csv) {
    row_shape shapes[SHAPE_ROWS];
    size_t count = read_shapes(csv, guess_by_shape(csv).delimiter, shapes);
    size_t width = 0;
    for (size_t i = 0; i < count; i++) width = CUT_MAX(width, shapes[i].count);
    cut_csv_rows_go_back(&csv->rows, 1);
    return width;
}

void cut_csv_rewind(cut_csv *csv) {
    csv->rows.is_padded = true;
    rewind_with(csv, ',');
}

bool cut_csv_has_title(const cut_csv *csv) { return csv->titles.count > 0; }
char cut_csv_delimiter(const cut_csv *csv) { return (char)csv->rows.delimiter; }
