#include "ingest/decode/protobuf_evolution.h"

static const cut_protobuf_field *field_named(const cut_protobuf_message *type, const char *name) {
    for (size_t i = 0; type && i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) return &type->fields[i];
    }
    return NULL;
}

const cut_protobuf_field *cut_protobuf_field_numbered(const cut_protobuf_message *type,
                                                      uint32_t number) {
    for (size_t i = 0; type && i < type->field_count; i++) {
        if (type->fields[i].number == number) return &type->fields[i];
    }
    return NULL;
}

/* Protobuf lets a field change its type among those of one family. */
static cut_protobuf_kind family_of(cut_protobuf_kind kind) {
    switch (kind) {
    case CUT_PROTOBUF_INT32:
    case CUT_PROTOBUF_UINT32:
    case CUT_PROTOBUF_UINT64: return CUT_PROTOBUF_INT64;
    case CUT_PROTOBUF_SINT32: return CUT_PROTOBUF_SINT64;
    case CUT_PROTOBUF_SFIXED32: return CUT_PROTOBUF_FIXED32;
    case CUT_PROTOBUF_SFIXED64: return CUT_PROTOBUF_FIXED64;
    case CUT_PROTOBUF_BYTES: return CUT_PROTOBUF_STRING;
    default: return kind;
    }
}

static const char *last_name(const char *name) {
    return strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
}

/* A number that has come back with another type is another field. */
static bool are_alike(const cut_protobuf_field *a, const cut_protobuf_field *b) {
    if (!a || !b || family_of(a->kind) != family_of(b->kind) || a->is_repeated != b->is_repeated)
        return false;
    if (cut_protobuf_is_map(a) && cut_protobuf_is_map(b))
        return are_alike(&a->message->fields[0], &b->message->fields[0]) &&
               are_alike(&a->message->fields[1], &b->message->fields[1]);
    return !a->message || strcmp(last_name(a->message->name), last_name(b->message->name)) == 0;
}

/* The latest schema's field with the writer's number, if that has a name which the writer lacks. */
static const cut_protobuf_field *renaming_of(const cut_protobuf_message *writer,
                                             const cut_protobuf_message *newest,
                                             const cut_protobuf_field *written) {
    const cut_protobuf_field *heir =
        written ? cut_protobuf_field_numbered(newest, written->number) : NULL;
    return heir && are_alike(written, heir) && !field_named(writer, heir->name) ? heir : NULL;
}

cut_protobuf_match cut_protobuf_match_name(const cut_protobuf_message *writer,
                                           const cut_protobuf_message *newest, const char *name,
                                           cut_field_matching matching) {
    const cut_protobuf_field *named = field_named(writer, name);
    const cut_protobuf_field *later = field_named(newest, name);
    const cut_protobuf_field *written =
        named || !later ? named : cut_protobuf_field_numbered(writer, later->number);
    const cut_protobuf_field *renamed = renaming_of(writer, newest, written);
    if (!written || !renamed)
        return (cut_protobuf_match){named, !named || are_alike(named, later) ? later : NULL, NULL};
    if (!field_named(newest, written->name)) return (cut_protobuf_match){written, renamed, NULL};
    if (matching == CUT_MATCH_UNSTATED) return (cut_protobuf_match){written, NULL, renamed->name};
    bool is_meant = (matching == CUT_MATCH_NAME) == (named != NULL);
    return (cut_protobuf_match){is_meant ? written : NULL,
                                !is_meant || are_alike(written, later) ? later : NULL, NULL};
}
