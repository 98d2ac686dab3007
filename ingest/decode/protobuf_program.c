#include "ingest/decode/protobuf_program.h"

#include "ingest/decode/items.h"

/* Above any number that the wire can hold. */
enum { FIRST_UNWRITTEN_NUMBER = 1 << 29 };

typedef struct {
    cut_records *records;
    cut_record_layout *layout;
    cut_arena *arena;
    cut_field_matching matching;
} compiler;

static cut_protobuf_step compile_value(compiler *at, const cut_protobuf_field *field,
                                       const cut_protobuf_field *later, const cut_path *path);
static cut_protobuf_step compile_field(compiler *at, const cut_protobuf_field *field,
                                       const cut_protobuf_field *later, const cut_path *path);

static cut_protobuf_step step_for(compiler *at, const cut_protobuf_field *field,
                                  const cut_path *path) {
    for (size_t i = 0; i < path->field_count; i++)
        cut_field_set_add(at->layout->present, path->fields[i]);
    return (cut_protobuf_step){
        .field = field, .columns = path->fields, .column_count = path->field_count};
}

static cut_value_look look_of(const cut_protobuf_field *field) {
    if (field->is_repeated) return CUT_LOOKS_OTHER;
    if (field->kind == CUT_PROTOBUF_BOOL) return CUT_LOOKS_BOOL;
    if (field->kind == CUT_PROTOBUF_STRING || field->kind == CUT_PROTOBUF_ENUM)
        return CUT_LOOKS_TEXT;
    if (!field->message)
        return field->kind == CUT_PROTOBUF_BYTES ? CUT_LOOKS_OTHER : CUT_LOOKS_DIGITS;
    switch (field->message->meaning) {
    case CUT_PROTOBUF_WRAPPER: return look_of(field->message->fields);
    case CUT_PROTOBUF_TIMESTAMP:
    case CUT_PROTOBUF_DURATION:
    case CUT_PROTOBUF_DATE:
    case CUT_PROTOBUF_DECIMAL: return CUT_LOOKS_DIGITS;
    default: return CUT_LOOKS_OTHER;
    }
}

static bool is_read(const cut_protobuf_steps *steps, const cut_protobuf_field *field) {
    CUT_EACH(step, *steps) {
        if (step->field && step->field->number == field->number) return true;
    }
    return false;
}

static void note_unread(compiler *at, const cut_protobuf_step *message, const char *prefix) {
    const cut_protobuf_message *type = message->field->message;
    for (const cut_protobuf_field *field = type->fields; field < type->fields + type->field_count;
         field++) {
        if (is_read(&message->parts, field)) continue;
        cut_unread_field *unread = cut_source_fields_member(&at->records->source_fields, prefix,
                                                            cut_bytes_of_text(field->name));
        if (!unread) continue;
        unread->look = look_of(field);
        CUT_ARENA_PUSH(at->arena, at->layout->unread, unread);
    }
}

/* The latest schema shows that the field is not misspelled. But the writer's lacks it, and its
 * default must not hide that it was renamed. A producer that names an older schema than its own may
 * write it all the same. */
static cut_protobuf_step compile_added(compiler *at, const cut_protobuf_step *message,
                                       const cut_protobuf_field *later, const cut_path *path) {
    cut_protobuf_field *field = CUT_ARRAY(at->arena, cut_protobuf_field, 1);
    *field = *later;
    field->oneof = -1;
    field->is_required = false;
    if (cut_protobuf_field_numbered(message->field->message, later->number))
        field->number += FIRST_UNWRITTEN_NUMBER;
    cut_source_fields *fields = &at->records->source_fields;
    fields->is_unsaved = true;
    compiler within = {at->records, &(cut_record_layout){.present = fields->seen}, at->arena,
                       at->matching};
    cut_protobuf_step step = compile_field(&within, field, NULL, path);
    at->layout->has_map |= within.layout->has_map;
    return step;
}

/* The step is for each column at the path or below it. */
static void compile_ambiguous(compiler *at, cut_protobuf_step *message, cut_protobuf_match match,
                              const cut_path *path) {
    cut_protobuf_step step = step_for(at, match.written, path);
    step.renamed_to = match.renamed_to;
    CUT_ARENA_PUSH(at->arena, message->parts, step);
    for (const cut_path *child = path->first_child; child; child = child->sibling)
        compile_ambiguous(at, message, match, child);
}

static void compile_oneof(compiler *at, cut_protobuf_step *message, const cut_path *path) {
    const cut_protobuf_message *type = message->field->message;
    for (size_t i = 0; i < type->oneof_count; i++) {
        if (strcmp(type->oneofs[i], path->name) != 0) continue;
        cut_protobuf_step step = step_for(at, NULL, path);
        step.index = i;
        CUT_ARENA_PUSH(at->arena, message->parts, step);
    }
}

static void compile_member(compiler *at, cut_protobuf_step *message,
                           const cut_protobuf_message *newest, const cut_path *path) {
    cut_protobuf_match match =
        cut_protobuf_match_name(message->field->message, newest, path->name, at->matching);
    if (match.renamed_to) {
        compile_ambiguous(at, message, match, path);
    } else if (match.written || match.later) {
        cut_protobuf_step step = match.written ? compile_field(at, match.written, match.later, path)
                                               : compile_added(at, message, match.later, path);
        CUT_ARENA_PUSH(at->arena, message->parts, step);
    } else {
        compile_oneof(at, message, path);
    }
}

static int compare_numbers(const void *first, const void *second) {
    uint32_t a = ((const cut_protobuf_field *)first)->number;
    uint32_t b = ((const cut_protobuf_field *)second)->number;
    return (a > b) - (a < b);
}

/* What is looked for on the wire is the writer's fields, and those that steps have added. */
static void place_parts(compiler *at, cut_protobuf_step *message) {
    const cut_protobuf_message *writer = message->field->message;
    cut_protobuf_message *type = CUT_ARRAY(at->arena, cut_protobuf_message, 1);
    cut_protobuf_field *fields =
        CUT_ARRAY(at->arena, cut_protobuf_field, writer->field_count + message->parts.count);
    *type = *writer;
    type->fields = fields;
    for (size_t i = 0; i < writer->field_count; i++) fields[i] = writer->fields[i];
    CUT_EACH(step, message->parts) {
        if (step->field && !cut_protobuf_field_numbered(type, step->field->number))
            fields[type->field_count++] = *step->field;
    }
    qsort(fields, type->field_count, sizeof *fields, compare_numbers);
    CUT_EACH(step, message->parts) {
        if (step->field)
            step->index = (size_t)(cut_protobuf_field_numbered(type, step->field->number) - fields);
    }
    message->found =
        cut_protobuf_fields_in(type, cut_arena_alloc(at->arena, cut_protobuf_fields_bytes(type)));
}

/* A path leads into a Struct as into JSON, with no step for the field that holds its members. */
static const cut_protobuf_field *members_of(const cut_protobuf_message *type) {
    if (type->meaning == CUT_PROTOBUF_STRUCT) return type->fields;
    if (type->meaning != CUT_PROTOBUF_ANY_JSON) return NULL;
    const cut_protobuf_field *member = &type->fields[CUT_PROTOBUF_STRUCT_MEMBER];
    return member->message->meaning == CUT_PROTOBUF_STRUCT ? member : NULL;
}

static void compile_message(compiler *at, cut_protobuf_step *message,
                            const cut_protobuf_message *newest, const cut_path *path) {
    const cut_protobuf_field *members = members_of(message->field->message);
    if (members) {
        cut_protobuf_step step =
            compile_field(at, members, NULL, &(cut_path){.first_child = path->first_child});
        CUT_ARENA_PUSH(at->arena, message->parts, step);
    } else {
        for (const cut_path *child = path->first_child; child; child = child->sibling)
            compile_member(at, message, newest, child);
        if (path->prefix) note_unread(at, message, path->prefix);
    }
    place_parts(at, message);
}

static void choose_shortcut(const compiler *at, cut_protobuf_step *step) {
    if (step->column_count != 1 || at->records->node->source.null_values.count > 0) return;
    cut_type type = at->records->fields[step->columns[0]].type;
    if (type == CUT_INT && step->field->kind == CUT_PROTOBUF_INT64) step->shortcut = CUT_STEP_INT64;
    if (type == CUT_FLOAT && step->field->kind == CUT_PROTOBUF_DOUBLE)
        step->shortcut = CUT_STEP_DOUBLE;
}

/* For one value of the field, even if that is repeated. */
static cut_protobuf_step compile_value(compiler *at, const cut_protobuf_field *field,
                                       const cut_protobuf_field *later, const cut_path *path) {
    cut_protobuf_step step = step_for(at, field, path);
    step.later_symbols = later ? later->symbols : NULL;
    choose_shortcut(at, &step);
    if (!field->message) return step;
    if (path->takes_only_scalars && field->message->meaning == CUT_PROTOBUF_PLAIN)
        step.column_count = 0;
    if (path->first_child) compile_message(at, &step, later ? later->message : NULL, path);
    return step;
}

/* A map's keys are data, so each record tells which of them it has. */
static void compile_keys(compiler *at, cut_protobuf_step *map, const cut_protobuf_field *later,
                         const cut_path *path) {
    for (const cut_path *child = path->first_child; child; child = child->sibling) {
        at->layout->has_map = true;
        cut_record_layout layout = {
            .present = cut_source_fields_new_set(&at->records->source_fields, at->arena)};
        cut_protobuf_step step = compile_value(
            &(compiler){at->records, &layout, at->arena, at->matching},
            &map->field->message->fields[1],
            later && cut_protobuf_is_map(later) ? &later->message->fields[1] : NULL, child);
        step.key = (cut_bytes){child->name, child->name_size};
        step.layout = layout;
        CUT_ARENA_PUSH(at->arena, map->parts, step);
    }
}

static void compile_items(compiler *at, cut_protobuf_step *list, const cut_protobuf_field *later) {
    const cut_path *root = NULL;
    for (size_t choice = 0; (root = cut_items_paths(at->records, choice)); choice++) {
        cut_protobuf_step step = compile_value(at, list->field, later, root);
        CUT_ARENA_PUSH(at->arena, list->items, step);
    }
}

static cut_protobuf_step compile_field(compiler *at, const cut_protobuf_field *field,
                                       const cut_protobuf_field *later, const cut_path *path) {
    if (!field->is_repeated) return compile_value(at, field, later, path);
    cut_protobuf_step step = step_for(at, field, path);
    size_t last = path->field_count - 1; /* The array that is unnested is the node's last field. */
    if (cut_protobuf_is_map(field)) {
        compile_keys(at, &step, later, path);
    } else if (path->field_count > 0 && cut_records_unnest_field(at->records, path->fields[last])) {
        step.column_count--;
        compile_items(at, &step, later);
    }
    return step;
}

cut_protobuf_step cut_protobuf_compile(const cut_protobuf_message *writer,
                                       const cut_protobuf_message *newest, const cut_path *root,
                                       const cut_decoder *decoder, cut_record_layout *layout,
                                       cut_arena *arena) {
    cut_protobuf_field *whole = CUT_ARRAY(arena, cut_protobuf_field, 1);
    *whole = (cut_protobuf_field){.kind = CUT_PROTOBUF_MESSAGE, .oneof = -1, .message = writer};
    return compile_value(&(compiler){decoder->records, layout, arena, decoder->matching}, whole,
                         &(cut_protobuf_field){.message = newest}, root);
}
