#include "ingest/decode/avro_program.h"

#include "ingest/decode/avro_decimal.h"
#include "ingest/decode/avro_evolution.h"
#include "ingest/decode/avro_json.h"
#include "ingest/decode/avro_values.h"

#include <stdio.h>

typedef enum {
    SKIP,
    SKIP_LONG,
    READ,      /* Any type, into the path's fields. */
    READ_LONG, /* These four set one field of the same type, and are most of the work. */
    READ_DOUBLE,
    READ_TIME,
    READ_STRING,
    READ_ITEMS, /* The array that the node unnests. */
    BRANCH,     /* Reads a union's index, and runs that one of programs. */
    LOOK_UP,    /* Reads a map, running one of programs for each key that is a child of the path. */
    DEFAULT,    /* Runs the one program on constant bytes. */
} operation;

struct cut_avro_step {
    operation operation;
    const cut_avro_type *type, *newest;
    const cut_path *path;
    cut_avro_program *programs;
    cut_record_layout *layouts; /* For each of a map's programs. */
    cut_bytes constant;
};

typedef struct {
    cut_records *records;
    cut_record_layout *layout;
    cut_arena *arena;
} compiler;

static void compile(compiler *at, const cut_avro_type *writer, const cut_avro_type *newest,
                    const cut_path *path, cut_avro_program *out);

/* A default must not stand in for a value that the writer has under another of a column's paths. */
static bool has_by_another_path(const compiler *at, const cut_avro_type *writer,
                                const cut_path *child) {
    for (size_t i = 0; i < child->field_count; i++) {
        const cut_field *field = &at->records->fields[child->fields[i]];
        for (size_t k = 0; k < cut_field_path_count(field); k++) {
            const char *path = cut_field_path_at(field, k);
            if (cut_avro_field(writer, strchr(path, '.') ? strrchr(path, '.') + 1 : path))
                return true;
        }
    }
    return false;
}

static cut_value_look look_of(const cut_avro_type *type) {
    switch (type->kind) {
    case CUT_AVRO_BOOLEAN: return CUT_LOOKS_BOOL;
    case CUT_AVRO_INT:
    case CUT_AVRO_LONG:
    case CUT_AVRO_FLOAT:
    case CUT_AVRO_DOUBLE: return CUT_LOOKS_DIGITS;
    case CUT_AVRO_STRING:
    case CUT_AVRO_ENUM: return CUT_LOOKS_TEXT;
    case CUT_AVRO_UNION:
        CUT_EACH(branch, type->members) {
            if (branch->type->kind != CUT_AVRO_NULL) return look_of(branch->type);
        }
        return CUT_LOOKS_OTHER;
    default: return type->meaning == CUT_AVRO_DECIMAL ? CUT_LOOKS_DIGITS : CUT_LOOKS_OTHER;
    }
}

static void note_unread(compiler *at, const char *prefix, const cut_avro_member *field) {
    cut_unread_field *unread = cut_source_fields_member(&at->records->source_fields, prefix,
                                                        cut_bytes_of_text(field->name));
    if (!unread) return;
    unread->look = look_of(field->type);
    CUT_ARENA_PUSH(at->arena, at->layout->unread, unread);
}

/* The newest schema shows that the field is not misspelled. But the record itself lacks it, and its
 * default must not hide that it was renamed. */
static void compile_default(compiler *at, const cut_avro_member *field, const cut_path *path,
                            cut_avro_program *out) {
    cut_avro_step step = {.operation = DEFAULT,
                          .programs = CUT_ZEROED(at->arena, cut_avro_program, 1)};
    cut_source_fields *fields = &at->records->source_fields;
    compiler within = {at->records, &(cut_record_layout){.present = fields->seen}, at->arena};
    compile(&within, field->type, NULL, path, step.programs);
    fields->is_unsaved = true;
    cut_buffer bytes = {0};
    if (cut_avro_encode_default(field->type, field->default_value, &bytes)) {
        step.constant =
            (cut_bytes){cut_arena_copy(at->arena, cut_buffer_text(&bytes), bytes.size), bytes.size};
        CUT_ARENA_PUSH(at->arena, *out, step);
    }
    cut_buffer_free(&bytes);
}

static void compile_record(compiler *at, const cut_avro_type *writer, const cut_avro_type *newest,
                           const cut_path *path, cut_avro_program *out) {
    CUT_EACH(field, writer->members) {
        const cut_path *child = cut_path_child(path, field->name, strlen(field->name));
        for (const cut_path *other = path->first_child; !child && other; other = other->sibling) {
            if (cut_avro_written_field(writer, newest, other->name) == field) child = other;
        }
        if (!child && path->prefix) note_unread(at, path->prefix, field);
        const cut_avro_member *later = child ? cut_avro_field(newest, child->name) : NULL;
        compile(at, field->type, later ? later->type : NULL, child, out);
    }
    for (const cut_path *child = path->first_child; child; child = child->sibling) {
        const cut_avro_member *later = cut_avro_field(newest, child->name);
        if (later && !cut_avro_written_field(writer, newest, child->name) &&
            !has_by_another_path(at, writer, child))
            compile_default(at, later, child, out);
    }
}

static void compile_map(compiler *at, cut_avro_step *step) {
    size_t count = 0;
    for (const cut_path *child = step->path->first_child; child; child = child->sibling) count++;
    step->operation = LOOK_UP;
    step->programs = CUT_ZEROED(at->arena, cut_avro_program, count);
    step->layouts = CUT_ZEROED(at->arena, cut_record_layout, count);
    at->layout->has_map = true;
    size_t i = 0;
    for (const cut_path *child = step->path->first_child; child; child = child->sibling, i++) {
        compiler within = {at->records, &step->layouts[i], at->arena};
        within.layout->present = cut_source_fields_new_set(&at->records->source_fields, at->arena);
        compile(&within, step->type->members.items[0].type, NULL, child, &step->programs[i]);
    }
}

static operation reading_operation(const compiler *at, const cut_avro_type *writer,
                                   const cut_path *path) {
    if (writer->kind == CUT_AVRO_ARRAY && cut_records_unnest_field(at->records, path->fields[0]))
        return READ_ITEMS;
    if (path->field_count != 1 || at->records->node->source.null_values.count > 0) return READ;
    cut_type type = at->records->fields[path->fields[0]].type;
    bool is_whole = writer->kind == CUT_AVRO_INT || writer->kind == CUT_AVRO_LONG;
    if (writer->meaning == CUT_AVRO_TIME && is_whole && type == CUT_TIMESTAMP &&
        !writer->time.is_local)
        return READ_TIME;
    if (writer->meaning != CUT_AVRO_PLAIN) return READ;
    if (type == CUT_INT && is_whole) return READ_LONG;
    if (type == CUT_STRING && writer->kind == CUT_AVRO_STRING) return READ_STRING;
    return type == CUT_FLOAT && writer->kind == CUT_AVRO_DOUBLE ? READ_DOUBLE : READ;
}

static void compile(compiler *at, const cut_avro_type *writer, const cut_avro_type *newest,
                    const cut_path *path, cut_avro_program *out) {
    bool is_whole = writer->kind == CUT_AVRO_INT || writer->kind == CUT_AVRO_LONG;
    cut_avro_step step = {
        .operation = is_whole ? SKIP_LONG : SKIP, .type = writer, .newest = newest, .path = path};
    for (size_t i = 0; path && i < path->field_count; i++)
        cut_field_set_add(at->layout->present, path->fields[i]);
    bool wants_parts =
        path && path->first_child && (path->field_count == 0 || path->takes_only_scalars);
    if (wants_parts && writer->kind == CUT_AVRO_RECORD) {
        compile_record(at, writer, cut_avro_later_type(writer, newest), path, out);
        return;
    }
    if (path && writer->kind == CUT_AVRO_UNION) {
        step.operation = BRANCH;
        step.programs = CUT_ZEROED(at->arena, cut_avro_program, writer->members.count);
        for (size_t i = 0; i < writer->members.count; i++)
            compile(at, writer->members.items[i].type, newest, path, &step.programs[i]);
    } else if (wants_parts && writer->kind == CUT_AVRO_MAP) {
        compile_map(at, &step);
    } else if (path && path->field_count > 0) {
        step.operation = reading_operation(at, writer, path);
    }
    if (writer->kind != CUT_AVRO_NULL) CUT_ARENA_PUSH(at->arena, *out, step);
}

cut_avro_program cut_avro_compile(const cut_avro_type *writer, const cut_avro_type *newest,
                                  const cut_path *root, cut_records *records,
                                  cut_record_layout *layout, cut_arena *arena) {
    compiler at = {records, layout, arena};
    cut_avro_program program = {0};
    compile(&at, writer, newest, root, &program);
    return program;
}

static size_t read_index(const cut_avro_type *type, cut_avro_input *input) {
    uint64_t index = (uint64_t)cut_avro_long(input);
    input->is_broken |= index >= type->members.count;
    return index;
}

/* A schema may nest empty records so that skipping nothing takes for ever; so steps are counted. */
typedef struct {
    cut_avro_input *input;
    int64_t steps_left;
} skipper;

static void skip(skipper *at, const cut_avro_type *type, int depth);

static void skip_items(skipper *at, const cut_avro_type *type, int depth) {
    cut_avro_input *input = at->input;
    for (uint64_t count = 0; (count = cut_avro_block_count(input)) > 0;) {
        /* If one item takes no bytes, none does. */
        for (const char *start = NULL; count > 0 && !input->is_broken && start != input->at;
             count--) {
            start = input->at;
            if (type->kind == CUT_AVRO_MAP) cut_avro_bytes(input);
            skip(at, type->members.items[0].type, depth + 1);
        }
    }
}

static void skip(skipper *at, const cut_avro_type *type, int depth) {
    cut_avro_input *input = at->input;
    input->is_broken |= depth > CUT_AVRO_DEPTH || --at->steps_left < 0;
    if (input->is_broken) return;
    switch (type->kind) {
    case CUT_AVRO_NULL: break;
    case CUT_AVRO_BOOLEAN: cut_avro_take(input, 1); break;
    case CUT_AVRO_INT:
    case CUT_AVRO_LONG:
    case CUT_AVRO_ENUM: cut_avro_long(input); break;
    case CUT_AVRO_FLOAT: cut_avro_take(input, sizeof(float)); break;
    case CUT_AVRO_DOUBLE: cut_avro_take(input, sizeof(double)); break;
    case CUT_AVRO_BYTES:
    case CUT_AVRO_STRING: cut_avro_bytes(input); break;
    case CUT_AVRO_FIXED: cut_avro_take(input, type->fixed_bytes); break;
    case CUT_AVRO_ARRAY:
    case CUT_AVRO_MAP: skip_items(at, type, depth); break;
    case CUT_AVRO_RECORD:
        CUT_EACH(field, type->members) skip(at, field->type, depth + 1);
        break;
    case CUT_AVRO_UNION: {
        size_t index = read_index(type, input);
        if (!input->is_broken) skip(at, type->members.items[index].type, depth + 1);
    }
    }
}

void cut_avro_skip(const cut_avro_type *type, cut_avro_input *input) {
    skip(&(skipper){input, CUT_AVRO_DEPTH * (1000 + (input->end - input->at))}, type, 0);
}

static void put_bytes(cut_records *records, size_t field, const cut_avro_type *type,
                      cut_bytes bytes) {
    char room[CUT_AVRO_UUID_TEXT_BYTES];
    cut_put_text(records, field, cut_avro_text_of_bytes(type, bytes, room));
}

/* A column of a change stream may be of any type that its database has. */
static bool is_read_as_json(const cut_avro_type *type, const cut_records *records, size_t field) {
    return records->node->source.debezium && records->fields[field].type == CUT_STRING &&
           (type->kind == CUT_AVRO_ARRAY || type->kind == CUT_AVRO_MAP ||
            type->kind == CUT_AVRO_RECORD || type->kind == CUT_AVRO_BYTES);
}

static void read_into(const cut_avro_type *type, cut_avro_input *input, cut_records *records,
                      size_t field) {
    cut_bytes bytes = {0};
    if (type->meaning == CUT_AVRO_DECIMAL) {
        cut_avro_read_decimal(type, input, records, field);
    } else if (type->kind == CUT_AVRO_INT || type->kind == CUT_AVRO_LONG) {
        int64_t value = cut_avro_long(input);
        if (input->is_broken) return;
        type->meaning == CUT_AVRO_TIME ? cut_put_time(records, field, value, type->time)
                                       : cut_put_int(records, field, value);
    } else if (is_read_as_json(type, records, field)) {
        cut_avro_read_as_json(type, input, records, field);
    } else if (type->kind == CUT_AVRO_STRING || type->kind == CUT_AVRO_BYTES ||
               type->kind == CUT_AVRO_FIXED) {
        bytes = type->kind == CUT_AVRO_FIXED ? cut_avro_take(input, type->fixed_bytes)
                                             : cut_avro_bytes(input);
        if (!input->is_broken) put_bytes(records, field, type, bytes);
    } else if (type->kind == CUT_AVRO_FLOAT || type->kind == CUT_AVRO_DOUBLE) {
        double value = cut_avro_real(input, type->kind == CUT_AVRO_DOUBLE);
        if (input->is_broken) return;
        type->kind == CUT_AVRO_DOUBLE ? cut_put_float(records, field, value)
                                      : cut_put_float32(records, field, (float)value);
    } else if (type->kind == CUT_AVRO_BOOLEAN) {
        bytes = cut_avro_take(input, 1);
        if (!input->is_broken) cut_put_bool(records, field, bytes.bytes[0] != 0);
    } else if (type->kind == CUT_AVRO_ENUM) {
        size_t index = read_index(type, input);
        if (!input->is_broken)
            cut_put_text(records, field, cut_bytes_of_text(type->members.items[index].name));
    } else {
        cut_avro_skip(type, input);
        cut_records_fault(records,
                          "column %s: the field is an Avro record, map or array; name one value in "
                          "it, as `path: outer.inner`",
                          records->fields[field].name);
    }
}

static void read_map_entry(const cut_avro_step *step, cut_avro_input *input, cut_records *records) {
    cut_source_fields *fields = &records->source_fields;
    cut_bytes key = cut_avro_bytes(input);
    const cut_path *found = cut_path_child(step->path, key.bytes, key.size);
    if (!found) {
        cut_avro_skip(step->type->members.items[0].type, input);
        return;
    }
    size_t index = 0;
    for (const cut_path *child = step->path->first_child; child != found; child = child->sibling)
        index++;
    cut_source_fields_note_layout(fields, &step->layouts[index]);
    cut_avro_run(&step->programs[index], input, records);
}

static void look_up(const cut_avro_step *step, cut_avro_input *input, cut_records *records) {
    for (uint64_t count = 0; !records->is_dropped && (count = cut_avro_block_count(input)) > 0;) {
        for (; count > 0 && !input->is_broken && !records->is_dropped; count--)
            read_map_entry(step, input, records);
    }
}

static void read_into_all(const cut_avro_step *step, cut_avro_input *input, cut_records *records) {
    const char *start = input->at;
    for (size_t i = 0; i < step->path->field_count; i++) {
        input->at = start;
        read_into(step->type, input, records, step->path->fields[i]);
    }
}

/* These two leave a value that is not sound to the usual way, which says what is wrong with it. */
static inline void read_time(const cut_avro_step *step, cut_avro_input *input,
                             cut_records *records) {
    int64_t count = cut_avro_long(input);
    cut_cell time;
    if (input->is_broken) return;
    if (cut_scale_time(count, step->type->time.unit_us, &time.integer)) {
        cut_records_set(records, step->path->fields[0], time);
    } else {
        cut_put_time(records, step->path->fields[0], count, step->type->time);
    }
}

static inline void read_string(const cut_avro_step *step, cut_avro_input *input,
                               cut_records *records) {
    cut_bytes text = cut_avro_bytes(input);
    if (input->is_broken) return;
    cut_cell value = {.string = cut_string_pool_add_utf8(&records->string_pool, text)};
    if (value.string) {
        cut_records_set(records, step->path->fields[0], value);
    } else {
        cut_put_text(records, step->path->fields[0], text);
    }
}

void cut_avro_run(const cut_avro_program *program, cut_avro_input *input, cut_records *records) {
    for (size_t i = 0; i < program->count && !input->is_broken && !records->is_dropped; i++) {
        const cut_avro_step *step = &program->items[i];
        cut_cell value;
        switch (step->operation) {
        case SKIP: cut_avro_skip(step->type, input); break;
        case SKIP_LONG: cut_avro_long(input); break;
        case READ: read_into_all(step, input, records); break;
        case READ_ITEMS:
            cut_avro_read_items(step->type, step->newest, input, records, step->path->fields[0]);
            break;
        case READ_LONG:
            value.integer = cut_avro_long(input);
            if (!input->is_broken) cut_records_set(records, step->path->fields[0], value);
            break;
        case READ_DOUBLE:
            value.real = cut_avro_real(input, true);
            if (!__builtin_isnan(value.real))
                cut_records_set(records, step->path->fields[0], value);
            break;
        case READ_TIME: read_time(step, input, records); break;
        case READ_STRING: read_string(step, input, records); break;
        case BRANCH: {
            size_t index = read_index(step->type, input);
            if (!input->is_broken) cut_avro_run(&step->programs[index], input, records);
            break;
        }
        case LOOK_UP: look_up(step, input, records); break;
        case DEFAULT: {
            cut_avro_input constant = cut_avro_input_of(step->constant);
            cut_avro_run(step->programs, &constant, records);
        }
        }
    }
}
