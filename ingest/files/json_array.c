/* Reads a file that is a JSON array of records, or several such arrays, an element at a time. It
 * only finds where each element ends; the decoder checks what is in it. */
#include "ingest/decode/json_format.h"
#include "ingest/files/format.h"

typedef enum { OUTSIDE, BEFORE_ELEMENT, IN_ELEMENT, IN_STRING, IN_ESCAPE, AFTER_ELEMENT } place;

/* How far the input's unused bytes have been looked at. */
typedef struct {
    place place;
    size_t depth; /* Of brackets within the element. */
    size_t start, end;
    int64_t line, start_line;
    bool has_element;
    const char *fault; /* Or NULL. */
} scan;

typedef struct {
    cut_file_reader reader;
    cut_input *input;
    cut_decoder *decoder;
    scan used; /* As it was after the last element. */
    int64_t position;
    cut_bytes text;
} array_reader;

static void end_element(scan *at) {
    at->place = AFTER_ELEMENT;
    at->has_element = true;
}

/* Each of these returns whether it has taken the byte. */
static bool scan_between(scan *at, char byte) {
    if (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n') return true;
    if (byte == ']' && at->place != OUTSIDE) {
        at->place = OUTSIDE;
    } else if (at->place == BEFORE_ELEMENT) {
        at->place = IN_ELEMENT;
        at->start = at->end;
        at->start_line = at->line;
        return false;
    } else if (byte == (at->place == OUTSIDE ? '[' : ',')) {
        at->place = BEFORE_ELEMENT;
    } else {
        at->fault = at->place == OUTSIDE ? "more follows its closing bracket"
                                         : "a comma is missing, or a brace is out of place";
    }
    return true;
}

static bool scan_element(scan *at, char byte) {
    bool closes = byte == '}' || byte == ']';
    if (at->depth == 0 && (closes || byte == ',')) {
        if (at->end == at->start) at->fault = "a comma or a brace is out of place";
        end_element(at);
        return false;
    }
    if (byte == '"') at->place = IN_STRING;
    if (byte == '{' || byte == '[') at->depth++;
    if (closes && --at->depth == 0) end_element(at);
    return true;
}

static bool scan_string(scan *at, char byte) {
    if (byte == '\n') at->fault = "a quote is never closed";
    bool is_plain = at->place == IN_ESCAPE || (byte != '\\' && byte != '"');
    at->place = is_plain ? IN_STRING : byte == '"' ? IN_ELEMENT : IN_ESCAPE;
    return true;
}

static void scan_bytes(scan *at, cut_bytes bytes) {
    while (at->end < bytes.size && !at->has_element && !at->fault) {
        char byte = bytes.bytes[at->end];
        bool is_taken = at->place == IN_STRING || at->place == IN_ESCAPE ? scan_string(at, byte)
                        : at->place == IN_ELEMENT                        ? scan_element(at, byte)
                                                                         : scan_between(at, byte);
        at->end += is_taken;
        at->line += is_taken && byte == '\n' && !at->fault;
    }
}

/* Stops after an element, or at the end of the file. */
static cut_status find_element(array_reader *self, scan *at, cut_bytes *bytes, cut_error *err) {
    const char *path = cut_input_path(self->input);
    while (!at->has_element && !at->fault) {
        cut_status status = cut_input_peek(self->input, at->end + 1, bytes, err);
        if (status != CUT_OK) return status;
        if (bytes->size == at->end) break;
        scan_bytes(at, *bytes);
        if (at->end > CUT_LARGEST_RECORD_BYTES)
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "%s:%ld: the record is over %d MiB, the limit; look for a brace that "
                            "is never closed",
                            path, (long)at->start_line, CUT_LARGEST_RECORD_BYTES >> 20);
    }
    if (at->fault)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s:%ld: the JSON array is broken, since %s; fix the file", path,
                        (long)at->line, at->fault);
    if (at->has_element || at->place == OUTSIDE || cut_input_is_followed(self->input))
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s:%ld: the JSON array is cut off, or a brace from here on is never closed; "
                    "fix the file, or copy it again",
                    path, (long)at->start_line);
}

static cut_status next(cut_file_reader *reader, int64_t *position, cut_bytes *raw, cut_error *err) {
    array_reader *self = (array_reader *)reader;
    scan at = self->used;
    cut_bytes bytes = {0};
    *position = 0;
    cut_status status = find_element(self, &at, &bytes, err);
    if (status != CUT_OK || (!at.has_element && at.place != OUTSIDE)) return status;
    cut_input_use(self->input, at.end);
    self->used = (scan){.place = at.place, .line = at.line, .start_line = at.line};
    if (!at.has_element) return CUT_OK;
    /* Its line, unless records share lines: then each counts as one. */
    *position = self->position = CUT_MAX(at.start_line, self->position + 1);
    *raw = self->text = (cut_bytes){bytes.bytes + at.start, at.end - at.start};
    return CUT_OK;
}

static void decode(cut_file_reader *reader) {
    array_reader *self = (array_reader *)reader;
    cut_decode_value(self->decoder, &cut_json_reader, self->text);
}

static void free_reader(cut_file_reader *reader) { free(reader); }

cut_file_reader *cut_json_array_new(cut_input *input, cut_decoder *decoder) {
    array_reader *self = cut_alloc(1, sizeof *self);
    *self = (array_reader){.reader = {.next = next, .decode = decode, .free = free_reader},
                           .input = input,
                           .decoder = decoder,
                           .used = {.line = 1, .start_line = 1}};
    return &self->reader;
}
