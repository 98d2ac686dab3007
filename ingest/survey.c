#include "ingest/survey.h"

#include "ingest/arrow/table.h"
#include "ingest/decode/connect_json.h"

#include <fnmatch.h>

enum { DEEPEST_RECORD = 6 };

static bool is_full(const cut_survey *survey) {
    return survey->fields.count > CUT_MOST_SURVEYED_FIELDS;
}

static cut_surveyed_field *add_member(cut_survey *survey, cut_surveyed_field *record,
                                      cut_bytes name) {
    cut_surveyed_field *field = CUT_ZEROED(survey->arena, cut_surveyed_field, 1);
    const char *copy = cut_arena_copy(survey->arena, name.size ? name.bytes : "", name.size);
    field->step = (cut_path){.name = copy,
                             .name_size = name.size,
                             .sibling = record->step.first_child,
                             .field_count = 1};
    field->member = (cut_json_member){.name = copy, .name_size = name.size, .path = &field->step};
    field->path =
        record->path ? cut_arena_printf(survey->arena, "%s.%s", record->path, copy) : copy;
    field->depth = record->depth + 1;
    record->step.first_child = &field->step;
    CUT_ARENA_PUSH(survey->arena, survey->fields, field);
    return field;
}

void cut_survey_add_heading(cut_survey *survey, cut_bytes name) {
    survey->is_csv = true;
    if (!is_full(survey)) add_member(survey, &survey->root, cut_bytes_trim(name));
}

static cut_type type_of(const cut_avro_type *type) {
    if (type->meaning == CUT_AVRO_TIME) return CUT_TIMESTAMP;
    if (type->meaning == CUT_AVRO_DECIMAL) return CUT_FLOAT;
    switch (type->kind) {
    case CUT_AVRO_BOOLEAN: return CUT_BOOL;
    case CUT_AVRO_INT:
    case CUT_AVRO_LONG: return CUT_INT;
    case CUT_AVRO_FLOAT:
    case CUT_AVRO_DOUBLE: return CUT_FLOAT;
    default: return CUT_STRING;
    }
}

static void note_type(cut_surveyed_field *field, cut_type type) {
    /* Text can hold any branch of a union. */
    field->type = field->has_type && field->type != type ? CUT_STRING : type;
    field->has_type = true;
}

static cut_surveyed_field *find_member(cut_survey *survey, cut_surveyed_field *record,
                                       const char *name) {
    cut_surveyed_field *known =
        (cut_surveyed_field *)cut_path_child(&record->step, name, strlen(name));
    return known ? known : add_member(survey, record, cut_bytes_of_text(name));
}

void cut_survey_add_name(cut_survey *survey, const char *name) {
    if (!is_full(survey)) find_member(survey, &survey->root, name);
}

static void add_scalar(cut_surveyed_field *field, const cut_avro_type *type) {
    bool is_raw = type->kind == CUT_AVRO_BYTES || type->kind == CUT_AVRO_FIXED;
    field->is_unreadable |= is_raw && type->meaning == CUT_AVRO_PLAIN;
    note_type(field, type_of(type));
}

static void add_type(cut_survey *survey, cut_surveyed_field *field, const cut_avro_type *type);

static void add_record(cut_survey *survey, cut_surveyed_field *field, const cut_avro_type *type) {
    field->is_record = true;
    CUT_EACH(member, type->members) {
        if (is_full(survey)) return;
        add_type(survey, find_member(survey, field, member->name), member->type);
    }
}

static void add_type(cut_survey *survey, cut_surveyed_field *field, const cut_avro_type *type) {
    bool is_record = type->kind == CUT_AVRO_RECORD && type->meaning == CUT_AVRO_PLAIN;
    if (type->kind == CUT_AVRO_UNION) {
        CUT_EACH(branch, type->members) add_type(survey, field, branch->type);
    } else if (is_record && field->depth < DEEPEST_RECORD) {
        add_record(survey, field, type);
    } else if (is_record || type->kind == CUT_AVRO_ARRAY || type->kind == CUT_AVRO_MAP) {
        field->is_unreadable = true;
    } else if (type->kind != CUT_AVRO_NULL) {
        add_scalar(field, type);
    }
}

/* It is PREFIX.SCHEMA.TABLE.Value. */
static bool names_debezium_row(const char *name) {
    return name && fnmatch("*.*.*.Value", name, 0) == 0;
}

void cut_survey_add_avro(cut_survey *survey, const cut_avro_type *type) {
    if (type != survey->last_type) add_type(survey, &survey->root, type);
    survey->last_type = type;
    survey->is_flattened |= names_debezium_row(type->name);
}

static void add_protobuf_field(cut_survey *survey, cut_surveyed_field *field,
                               const cut_protobuf_field *type);

static void add_members(cut_survey *survey, cut_surveyed_field *field,
                        const cut_protobuf_message *type) {
    field->is_record = true;
    for (size_t i = 0; i < type->field_count && !is_full(survey); i++)
        add_protobuf_field(survey, find_member(survey, field, type->fields[i].name),
                           &type->fields[i]);
    for (size_t i = 0; i < type->oneof_count && !is_full(survey); i++)
        note_type(find_member(survey, field, type->oneofs[i]), CUT_STRING);
}

static void add_message(cut_survey *survey, cut_surveyed_field *field,
                        const cut_protobuf_message *type) {
    switch (type->meaning) {
    case CUT_PROTOBUF_WRAPPER: add_protobuf_field(survey, field, type->fields); break;
    case CUT_PROTOBUF_TIMESTAMP:
    case CUT_PROTOBUF_DATE: note_type(field, CUT_TIMESTAMP); break;
    case CUT_PROTOBUF_DURATION:
    case CUT_PROTOBUF_DECIMAL: note_type(field, CUT_FLOAT); break;
    default:
        if (type->meaning == CUT_PROTOBUF_PLAIN && field->depth < DEEPEST_RECORD) {
            add_members(survey, field, type);
        } else {
            field->is_unreadable = true;
        }
    }
}

static void add_protobuf_field(cut_survey *survey, cut_surveyed_field *field,
                               const cut_protobuf_field *type) {
    field->is_unreadable |= type->is_repeated || type->kind == CUT_PROTOBUF_BYTES;
    if (field->is_unreadable) return;
    switch (type->kind) {
    case CUT_PROTOBUF_GROUP:
    case CUT_PROTOBUF_MESSAGE: add_message(survey, field, type->message); break;
    case CUT_PROTOBUF_UINT64:
    case CUT_PROTOBUF_FIXED64: break; /* Only its values tell whether an int can hold them. */
    case CUT_PROTOBUF_BOOL: note_type(field, CUT_BOOL); break;
    case CUT_PROTOBUF_FLOAT:
    case CUT_PROTOBUF_DOUBLE: note_type(field, CUT_FLOAT); break;
    case CUT_PROTOBUF_ENUM:
    case CUT_PROTOBUF_STRING: note_type(field, CUT_STRING); break;
    default: note_type(field, CUT_INT);
    }
}

void cut_survey_add_protobuf(cut_survey *survey, const cut_protobuf_message *type) {
    if (type != survey->last_type) add_members(survey, &survey->root, type);
    survey->last_type = type;
    survey->is_flattened |= names_debezium_row(type->name);
}

static cut_type connect_type_of(const json_t *schema, const char *kind) {
    cut_connect_type type = cut_connect_type_of(schema);
    if (type.meaning == CUT_CONNECT_TIME) return CUT_TIMESTAMP;
    if (cut_connect_is_scalar(type) || strncmp(kind, "float", strlen("float")) == 0 ||
        strcmp(kind, "double") == 0)
        return CUT_FLOAT;
    if (strncmp(kind, "int", strlen("int")) == 0) return CUT_INT;
    return strcmp(kind, "boolean") == 0 ? CUT_BOOL : CUT_STRING;
}

static void add_connect(cut_survey *survey, cut_surveyed_field *field, const json_t *schema) {
    const char *kind = json_string_value(json_object_get(schema, "type"));
    if (!kind) return;
    bool is_plain = !cut_connect_is_scalar(cut_connect_type_of(schema));
    const json_t *members = json_object_get(schema, "fields");
    if (!members || !is_plain || field->depth == DEEPEST_RECORD) {
        field->is_unreadable |=
            is_plain && fnmatch("@(struct|array|map|bytes)", kind, FNM_EXTMATCH) == 0;
        note_type(field, connect_type_of(schema, kind));
        return;
    }
    field->is_record = true;
    for (size_t i = 0; i < json_array_size(members) && !is_full(survey); i++) {
        const json_t *member = json_array_get(members, i);
        const char *name = json_string_value(json_object_get(member, "field"));
        if (name) add_connect(survey, find_member(survey, field, name), member);
    }
}

bool cut_survey_add_connect(cut_survey *survey, const json_t *schema) {
    if (json_array_size(json_object_get(schema, "fields")) == 0) return false;
    add_connect(survey, &survey->root, schema);
    survey->is_flattened |= names_debezium_row(json_string_value(json_object_get(schema, "name")));
    return true;
}

static void add_arrow(cut_survey *survey, cut_surveyed_field *field,
                      const cut_arrow_schema *schema) {
    const char *format = schema->format;
    field->is_record |= strcmp(format, "+s") == 0 && field->depth < DEEPEST_RECORD;
    if (field->is_record) {
        for (int64_t i = 0; i < schema->n_children && !is_full(survey); i++) {
            const cut_arrow_schema *child = schema->children[i];
            add_arrow(survey, find_member(survey, field, child->name ? child->name : ""), child);
        }
    } else if (strcmp(format, "n") != 0) {
        cut_arrow_column column = cut_arrow_column_of(schema);
        field->is_unreadable |= !column.is_supported || strchr("zZ", format[format[0] == 'v']);
        bool is_whole = fnmatch("d:+([0-9]),0?(,*)", format, FNM_EXTMATCH) == 0;
        note_type(field, is_whole ? CUT_INT : format[0] == 'd' ? CUT_FLOAT : column.type);
    }
}

void cut_survey_add_arrow(cut_survey *survey, const cut_arrow_schema *schema) {
    add_arrow(survey, &survey->root, schema);
}

typedef struct {
    cut_survey *survey;
    bool has_grown;
} json_walk;

static cut_json_member *find_json_member(void *context, cut_json_member *object, const char *name,
                                         size_t size) {
    json_walk *walk = context;
    cut_surveyed_field *field = (cut_surveyed_field *)cut_path_child(object->path, name, size);
    if (!field && !is_full(walk->survey))
        field =
            add_member(walk->survey, (cut_surveyed_field *)object->path, (cut_bytes){name, size});
    return field ? &field->member : NULL;
}

static bool visit(void *context, cut_json_member *member, cut_json_kind kind, const char *text,
                  size_t size) {
    json_walk *walk = context;
    (void)size;
    cut_surveyed_field *field = (cut_surveyed_field *)member->path;
    if (is_full(walk->survey)) return false;
    if (kind == CUT_JSON_NESTED && text[0] == '{' && field->depth < DEEPEST_RECORD) {
        field->is_record = walk->has_grown = true;
        field->step.field_count = 0; /* So that the next walk goes inside. */
    } else if (kind == CUT_JSON_NESTED) {
        field->is_unreadable = true;
    }
    return true;
}

/* The walker goes only into objects that are known to be records, so each walk learns one level
 * more. */
const char *cut_survey_add_json(cut_survey *survey, cut_json_walker *walker, cut_bytes text) {
    const char *fault = NULL;
    survey->root.member.path = &survey->root.step;
    for (json_walk walk = {survey, true}; walk.has_grown && !fault;) {
        walk.has_grown = false;
        fault = cut_json_walk(walker, text.bytes, text.size, &survey->root.member,
                              &(cut_json_visitor){&walk, find_json_member, visit});
    }
    return fault;
}
