#include "ingest/decode/json.h"

#include "ingest/decode/convert.h"

#include "ingest/decode/connect_values.h"
#include <xxhash.h>

enum { MEMBER_SLOTS = 512 };

typedef struct member member;
struct member {
    cut_json_member walked; /* First, since the walker hands it back. */
    const cut_json_member *object;
    bool is_in_other_case; /* Its name, or that of an object around it, is not quite the path's. */
    cut_unread_field *unread; /* If it has no path. */
    member *next_in_slot;
};

/* A value whose name is in another case. It waits, since the exact name may still come. */
typedef struct {
    size_t field;
    const member *from;
    cut_json_kind kind;
    cut_bytes text;
} waiting_value;

struct cut_json_decoder {
    cut_records *records;
    cut_json_walker *walker;
    const cut_connect_type *types; /* Of the text at hand; or NULL. */
    member *slots[MEMBER_SLOTS];
    CUT_LIST(waiting_value) waiting;
    cut_arena arena;
};

cut_json_decoder *cut_json_decoder_new(cut_records *records) {
    cut_json_decoder *decoder = cut_alloc(1, sizeof *decoder);
    decoder->records = records;
    decoder->walker = cut_json_walker_new();
    return decoder;
}

void cut_json_decoder_free(cut_json_decoder *decoder) {
    if (!decoder) return;
    cut_json_walker_free(decoder->walker);
    free(decoder->waiting.items);
    cut_arena_free(&decoder->arena);
    free(decoder);
}

cut_json_walker *cut_json_decoder_walker(const cut_json_decoder *decoder) {
    return decoder->walker;
}

cut_json_member *cut_json_decoder_root(cut_json_decoder *decoder, const cut_path *root) {
    member *added = CUT_ZEROED(&decoder->arena, member, 1);
    added->walked.path = root;
    return &added->walked;
}

static cut_bytes name_of(const member *of) {
    return (cut_bytes){of->walked.name, of->walked.name_size};
}

/* NULL unless there is just one. */
static const cut_path *child_in_other_case(const cut_path *path, cut_bytes name) {
    const cut_path *found = NULL;
    for (const cut_path *child = path->first_child; child; child = child->sibling) {
        if (!cut_bytes_equal_in_any_case((cut_bytes){child->name, child->name_size}, name))
            continue;
        if (found) return NULL;
        found = child;
    }
    return found;
}

static member describe_member(cut_json_decoder *decoder, const member *object, cut_bytes name) {
    const cut_path *within = object->walked.path;
    const cut_path *exact = cut_path_child(within, name.bytes, name.size);
    member described = {.walked.path = exact ? exact : child_in_other_case(within, name),
                        .object = &object->walked,
                        .is_in_other_case = object->is_in_other_case || !exact};
    if (!described.walked.path && within->prefix)
        described.unread =
            cut_source_fields_member(&decoder->records->source_fields, within->prefix, name);
    return described;
}

static cut_json_member *find_member(void *context, cut_json_member *object, const char *name,
                                    size_t size) {
    cut_json_decoder *decoder = context;
    cut_bytes wanted = {name, size};
    member **slot = &decoder->slots[XXH3_64bits(name, size) % MEMBER_SLOTS];
    for (member *known = *slot; known; known = known->next_in_slot) {
        if (known->object == object && cut_bytes_equal(name_of(known), wanted))
            return &known->walked;
    }
    member described = describe_member(decoder, (const member *)object, wanted);
    if (!described.walked.path && !described.unread) return NULL;
    described.walked.name = cut_arena_copy(&decoder->arena, name, size);
    described.walked.name_size = size;
    described.next_in_slot = *slot;
    *slot = memcpy(CUT_ARRAY(&decoder->arena, member, 1), &described, sizeof described);
    return &(*slot)->walked;
}

cut_json_member *cut_json_decoder_member(cut_json_decoder *decoder, cut_json_member *object,
                                         cut_bytes name) {
    return find_member(decoder, object, name.bytes, name.size);
}

const cut_unread_field *cut_json_member_unread(const cut_json_member *of) {
    return ((const member *)of)->unread;
}

bool cut_json_member_is_in_other_case(const cut_json_member *of) {
    return of->path && ((const member *)of)->is_in_other_case;
}

static void put(const cut_json_decoder *decoder, size_t field, cut_json_kind kind, cut_bytes text) {
    cut_records *records = decoder->records;
    cut_field_set_add(records->source_fields.present, field);
    if (decoder->types && decoder->types[field].has_default)
        cut_field_set_add(records->source_fields.has_default, field);
    if (decoder->types && cut_put_connect_value(records, field, &decoder->types[field], kind, text))
        return;
    if (kind == CUT_JSON_WORD) {
        cut_put_json_word(records, field, text);
    } else if (kind == CUT_JSON_STRING) {
        cut_put_local_text(records, field, text);
    } else {
        cut_put_text(records, field, text);
    }
}

static cut_value_look look_of(cut_bytes start) {
    bool is_string = start.size > 1 && start.bytes[0] == '"';
    int first = start.size > 0 ? start.bytes[is_string] : '\0';
    if (first == '-' || (first >= '0' && first <= '9')) return CUT_LOOKS_DIGITS;
    if (is_string) return CUT_LOOKS_TEXT;
    return first == 't' || first == 'f' ? CUT_LOOKS_BOOL : CUT_LOOKS_OTHER;
}

static bool take_value(void *context, cut_json_member *walked, cut_json_kind kind, const char *text,
                       size_t size) {
    cut_json_decoder *decoder = context;
    cut_records *records = decoder->records;
    const member *from = (const member *)walked;
    if (kind == CUT_JSON_UNREAD) {
        cut_source_fields_note_look(&records->source_fields, from->unread,
                                    look_of((cut_bytes){text, size}));
        CUT_PUSH(records->source_fields.present_unread, from->unread);
        return true;
    }
    for (size_t i = 0; i < walked->path->field_count; i++) {
        size_t field = walked->path->fields[i];
        if (from->is_in_other_case) {
            cut_bytes copy = {cut_arena_copy(&records->rows.strings, text, size), size};
            CUT_PUSH(decoder->waiting, (waiting_value){field, from, kind, copy});
        } else {
            put(decoder, field, kind, (cut_bytes){text, size});
        }
    }
    return !records->is_dropped;
}

static const waiting_value *find_rival(const cut_json_decoder *decoder,
                                       const waiting_value *value) {
    const waiting_value *end = decoder->waiting.items + decoder->waiting.count;
    for (const waiting_value *other = value + 1; other < end; other++) {
        if (other->field == value->field) return other;
    }
    return NULL;
}

static void put_waiting(cut_json_decoder *decoder) {
    cut_records *records = decoder->records;
    CUT_EACH(value, decoder->waiting) {
        if (cut_field_set_has(records->source_fields.present, value->field)) continue;
        const waiting_value *rival = find_rival(decoder, value);
        if (rival)
            cut_records_fault(records,
                              "column %s: the record has both %s and %s; give the column the "
                              "`path` of one, in its exact case",
                              records->fields[value->field].name,
                              cut_quote(name_of(value->from)).text,
                              cut_quote(name_of(rival->from)).text);
        put(decoder, value->field, value->kind, value->text);
    }
}

bool cut_json_decode(cut_json_decoder *decoder, cut_bytes text, cut_json_member *root,
                     const cut_connect_type *types) {
    decoder->types = types;
    decoder->waiting.count = 0;
    const char *fault = cut_json_walk(decoder->walker, text.bytes, text.size, root,
                                      &(cut_json_visitor){decoder, find_member, take_value});
    if (fault) cut_records_fault(decoder->records, "the record is not one JSON object: %s", fault);
    put_waiting(decoder);
    return !fault;
}
