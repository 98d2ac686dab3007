#include "ingest/decode/json_template.h"

#include "base/byte_search.h"
#include "base/value_text.h"
#include "ingest/decode/convert.h"
#include "ingest/decode/short_number.h"

enum { MOST_DEPTH = 8, MOST_RECORD_BYTES = 64 << 10 };

/* The first quote, backslash or byte that is not printable ASCII; or the end. */
static inline const char *find_special(const char *at, const char *end) {
    for (; end - at >= CUT_VECTOR_BYTES; at += CUT_VECTOR_BYTES) {
        cut_byte_vector bytes = cut_byte_vector_at(at);
        uint32_t bits = cut_byte_vector_bits((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (bits) return at + __builtin_ctz(bits);
    }
    while (at < end && *at != '"' && *at != '\\' && (signed char)*at >= ' ') at++;
    return at;
}

/* Returns the closing quote of the string that has this first byte; NULL if it is not sound, or has
 * an escape that matters. */
static const char *find_closing_quote(const char *first, const char *end, bool takes_escapes) {
    bool is_ascii = true;
    for (const char *at = find_special(first, end); at < end; at = find_special(at + 1, end)) {
        if (*at == '"')
            return is_ascii || cut_bytes_are_utf8((cut_bytes){first, (size_t)(at - first)}) ? at
                                                                                            : NULL;
        if (*at == '\\' ? !takes_escapes || ++at == end || (signed char)*at < ' '
                        : (unsigned char)*at < ' ')
            return NULL;
        is_ascii &= (signed char)*at >= ' ';
    }
    return NULL;
}

static inline bool is_in_word(char byte) {
    return (byte >= '0' && byte <= '9') || byte == '.' || byte == '-' || byte == '+' ||
           ((byte | ' ') >= 'a' && (byte | ' ') <= 'z');
}

static inline const char *find_word_end(const char *at, const char *end) {
    for (; end - at >= CUT_VECTOR_BYTES; at += CUT_VECTOR_BYTES) {
        cut_byte_vector bytes = cut_byte_vector_at(at);
        cut_byte_vector letters = bytes | ' ';
        uint32_t bits = cut_byte_vector_bits(~(((bytes >= '0') & (bytes <= '9')) | (bytes == '.') |
                                               (bytes == '-') | (bytes == '+') |
                                               ((letters >= 'a') & (letters <= 'z'))));
        if (bits) return at + __builtin_ctz(bits);
    }
    while (at < end && is_in_word(*at)) at++;
    return at;
}

typedef struct {
    cut_json_template *made;
    cut_json_decoder *decoder;
    const cut_records *records;
    const char *at, *end;
    const char *last_hole_end;
} learning;

static bool skip_byte(learning *text, char byte) {
    while (text->at < text->end && (*text->at == ' ' || *text->at == '\t')) text->at++;
    bool found = text->at < text->end && *text->at == byte;
    text->at += found;
    return found;
}

static cut_bytes text_since_hole(const learning *text, const char *end) {
    size_t size = (size_t)(end - text->last_hole_end);
    text->made->fewest_bytes += size;
    return (cut_bytes){cut_arena_copy(&text->made->arena, text->last_hole_end, size), size};
}

/* A slot says what a record does, and a name that comes twice has two values. */
static bool choose_field(const learning *text, const cut_path *path, size_t *out) {
    *out = path && path->field_count > 0 ? path->fields[0] : CUT_JSON_NO_FIELD;
    if (*out == CUT_JSON_NO_FIELD) return !path;
    if (path->field_count > 1 || *out >= text->records->field_count ||
        cut_field_set_has(text->made->layout.present, *out))
        return false;
    cut_field_set_add(text->made->layout.present, *out);
    return true;
}

static bool learn_hole(learning *text, const cut_json_member *member) {
    bool is_string = skip_byte(text, '"');
    const char *start = text->at - is_string;
    const char *end = is_string ? find_closing_quote(text->at, text->end, true)
                                : find_word_end(text->at, text->end);
    cut_json_hole hole = {.before = text_since_hole(text, start),
                          .unread = member ? cut_json_member_unread(member) : NULL};
    if (!end || end == start || !choose_field(text, member ? member->path : NULL, &hole.field))
        return false;
    CUT_ARENA_PUSH(&text->made->arena, text->made->holes, hole);
    text->at = text->last_hole_end = end + is_string;
    return true;
}

static bool learn_value(learning *text, cut_json_member *member, int depth);

static bool learn_member(learning *text, cut_json_member *object, int depth) {
    const char *end = skip_byte(text, '"') ? find_closing_quote(text->at, text->end, false) : NULL;
    if (!end) return false;
    cut_bytes name = {text->at, (size_t)(end - text->at)};
    cut_json_member *member =
        object && object->path ? cut_json_decoder_member(text->decoder, object, name) : NULL;
    text->at = end + 1;
    return !(member && cut_json_member_is_in_other_case(member)) && skip_byte(text, ':') &&
           learn_value(text, member, depth + 1);
}

/* member is NULL where nothing is read or noted. */
static bool learn_value(learning *text, cut_json_member *member, int depth) {
    bool is_object = skip_byte(text, '{');
    if (!is_object && !skip_byte(text, '[')) return learn_hole(text, member);
    if (depth == MOST_DEPTH || (member && member->path && member->path->field_count > 0))
        return false;
    char closing = is_object ? '}' : ']';
    if (skip_byte(text, closing)) return true;
    do {
        if (is_object ? !learn_member(text, member, depth) : !learn_value(text, NULL, depth + 1))
            return false;
    } while (skip_byte(text, ','));
    return skip_byte(text, closing);
}

bool cut_json_template_learn(cut_json_template *self, cut_json_decoder *decoder,
                             cut_json_member *root, const cut_records *records, cut_bytes text) {
    cut_json_template_clear(self);
    self->layout.present = cut_source_fields_new_set(&records->source_fields, &self->arena);
    learning at = {self, decoder, records, text.bytes, text.bytes + text.size, text.bytes};
    if (text.size > MOST_RECORD_BYTES || !learn_value(&at, root, 0) || self->holes.count == 0)
        return false;
    self->ending = text_since_hole(&at, at.end);
    self->fewest_bytes += self->holes.count;
    return true;
}

/* The record starts at `start`. */
static inline bool put_word(const cut_plain_row *row, size_t field, cut_bytes word,
                            const char *start) {
    const cut_field *declared = &row->records->fields[field];
    bool starts_as_number = word.bytes[0] >= '-' && word.bytes[0] <= '9';
    bool suits = declared->type == CUT_BOOL ? word.bytes[0] == 't' || word.bytes[0] == 'f'
                                            : starts_as_number && declared->type != CUT_STRING;
    uint64_t last_bytes = 0;
    const char *end = word.bytes + word.size;
    if (end - start < CUT_SHORT_NUMBER_BYTES) return suits && cut_plain_put_text(row, field, word);
    memcpy(&last_bytes, end - sizeof last_bytes, sizeof last_bytes);
    return suits && cut_plain_put_word(row, field, word, last_bytes);
}

/* Returns where the value ends; NULL if it is not plain. */
static const char *read_hole(const cut_json_hole *hole, const char *at, cut_bytes record,
                             const cut_plain_row *row) {
    const char *end = record.bytes + record.size;
    bool is_read = hole->field != CUT_JSON_NO_FIELD;
    bool is_string = *at == '"';
    const char *first = at + is_string;
    const char *last =
        is_string ? find_closing_quote(first, end, !is_read) : find_word_end(at, end);
    if (!last || last == at) return NULL;
    cut_bytes text = {first, (size_t)(last - first)};
    bool is_plain = true;
    if (!is_string && text.size == 4 && memcmp(first, "null", 4) == 0) {
        if (is_read) cut_plain_put_null(row, hole->field);
    } else if (!is_read) {
        is_plain = !hole->unread || hole->unread->look != CUT_LOOKS_OTHER;
    } else if (is_string) {
        is_plain = !(row->records->text.decimal_mark &&
                     cut_type_is_number(row->records->fields[hole->field].type)) &&
                   cut_plain_put_text(row, hole->field, text);
    } else {
        is_plain = put_word(row, hole->field, text, record.bytes);
    }
    return is_plain ? last + is_string : NULL;
}

bool cut_json_template_read(const void *context, cut_bytes text, const cut_plain_row *row) {
    const cut_json_template *self = context;
    const char *at = text.bytes;
    const char *end = text.bytes + text.size;
    CUT_EACH(hole, self->holes) {
        cut_bytes before = hole->before;
        if ((size_t)(end - at) <= before.size || memcmp(at, before.bytes, before.size) != 0)
            return false;
        at = read_hole(hole, at + before.size, text, row);
        if (!at) return false;
    }
    return cut_bytes_equal((cut_bytes){at, (size_t)(end - at)}, self->ending);
}

void cut_json_template_clear(cut_json_template *self) {
    cut_arena_reset(&self->arena);
    *self = (cut_json_template){.arena = self->arena};
}
