#include "ingest/decode/protobuf_run.h"

#include "ingest/decode/avro_decimal.h"
#include "ingest/decode/base64.h"
#include "ingest/decode/items.h"
#include "ingest/decode/protobuf_json.h"

static void run_value(cut_protobuf_run *run, cut_protobuf_step *step, cut_protobuf_value value);

static void refuse(cut_records *records, size_t column, const char *reason) {
    cut_records_fault(records, "column %s: %s", records->fields[column].name, reason);
}

/* A number would pass for another value than the name that a later schema gives it. */
static void put_symbol(cut_records *records, size_t column, const cut_protobuf_step *step,
                       cut_protobuf_scalar symbol) {
    const char *name = symbol.text.bytes
                           ? symbol.text.bytes
                           : cut_protobuf_symbol_name(step->later_symbols, symbol.integer);
    if (cut_type_is_number(records->fields[column].type)) {
        cut_put_int(records, column, symbol.integer);
    } else if (name) {
        cut_put_text(records, column, cut_bytes_of_text(name));
    } else {
        cut_records_fault(records,
                          "column %s: the enum has no name for %ld; register a schema that has "
                          "one, or read the field as an int",
                          records->fields[column].name, (long)symbol.integer);
    }
}

/* A change stream has the text that Kafka Connect's JSON would. */
static void put_bytes(cut_records *records, size_t column, cut_bytes bytes) {
    cut_buffer text = {0};
    if (records->node->source.debezium && records->fields[column].type == CUT_STRING) {
        cut_base64_add(&text, bytes);
        bytes = (cut_bytes){cut_buffer_text(&text), text.size};
    }
    cut_put_text(records, column, bytes);
    cut_buffer_free(&text);
}

static void put_time(cut_records *records, size_t column, cut_protobuf_scalar time) {
    cut_type type = records->fields[column].type;
    type == CUT_TIMESTAMP || type == CUT_STRING
        ? cut_put_time(records, column, time.integer, time.time)
        : refuse(records, column, "the field is a time; give the column the type timestamp");
}

static void put(cut_protobuf_run *run, size_t column, const cut_protobuf_step *step,
                cut_protobuf_value value) {
    cut_records *records = run->records;
    cut_protobuf_scalar scalar = cut_protobuf_scalar_of(step->field, value, &run->input);
    switch (scalar.kind) {
    case CUT_SCALAR_NULL: break;
    case CUT_SCALAR_BOOL: cut_put_bool(records, column, scalar.integer); break;
    case CUT_SCALAR_INT: cut_put_int(records, column, scalar.integer); break;
    case CUT_SCALAR_FLOAT: cut_put_float(records, column, scalar.real); break;
    case CUT_SCALAR_FLOAT32: cut_put_float32(records, column, (float)scalar.real); break;
    case CUT_SCALAR_DIGITS: cut_put_decimal(records, column, scalar.text); break;
    case CUT_SCALAR_DECIMAL:
        cut_put_unscaled_decimal(records, column, scalar.text, scalar.integer);
        break;
    case CUT_SCALAR_TEXT: cut_put_text(records, column, scalar.text); break;
    case CUT_SCALAR_BYTES: put_bytes(records, column, scalar.text); break;
    case CUT_SCALAR_SYMBOL: put_symbol(records, column, step, scalar); break;
    case CUT_SCALAR_TIME: put_time(records, column, scalar); break;
    case CUT_SCALAR_NESTED:
        cut_protobuf_put_message_json(records, column, scalar.message, scalar.text, &run->input);
        break;
    case CUT_SCALAR_BAD: refuse(records, column, scalar.text.bytes);
    }
}

static void put_default(cut_protobuf_run *run, const cut_protobuf_step *step) {
    for (const size_t *column = step->columns; column < step->columns + step->column_count;
         column++) {
        if (run->records->fields[*column].other_paths.count == 0) {
            put(run, *column, step, step->field->default_value);
        } else if (!run->waiting[*column]) {
            run->waiting[*column] = step;
            run->has_waiting = true;
        }
    }
}

static void put_waiting_defaults(cut_protobuf_run *run, bool of_items) {
    for (size_t i = 0; run->has_waiting && i < run->records->field_count; i++) {
        const cut_protobuf_step *step = run->waiting[i];
        if (!step || (run->records->fields[i].origin == CUT_FROM_ITEM) != of_items) continue;
        run->waiting[i] = NULL;
        if (!cut_records_get(run->records, i, &(cut_cell){0}))
            put(run, i, step, step->field->default_value);
    }
}

static void run_items(cut_protobuf_run *run, cut_protobuf_step *list, cut_protobuf_items items) {
    cut_records *records = run->records;
    for (cut_protobuf_value item; !records->fault && !run->input.problem &&
                                  cut_protobuf_next_item(&items, &item, &run->input);) {
        size_t row = cut_items_add(records);
        CUT_EACH(step, list->items) {
            run_value(run, step, item);
            cut_items_take_values(records, row);
        }
        if (!run->has_waiting) continue;
        put_waiting_defaults(run, true);
        cut_items_take_values(records, row);
    }
}

static void look_up_keys(cut_protobuf_run *run, cut_protobuf_step *map, cut_protobuf_items items) {
    const cut_protobuf_message *type = map->field->message;
    CUT_EACH(step, map->parts) step->has_value = false;
    cut_protobuf_value parts[3];
    for (cut_protobuf_value item; cut_protobuf_next_item(&items, &item, &run->input) &&
                                  cut_protobuf_split(type, item.bytes, parts, &run->input);) {
        char room[CUT_NUMBER_TEXT_BYTES];
        cut_bytes key = cut_protobuf_key_text(type->fields, parts[0], room, &run->input);
        CUT_EACH(step, map->parts) {
            if (!cut_bytes_equal(step->key, key)) continue;
            step->value = parts[1];
            step->has_value = true;
        }
    }
    CUT_EACH(step, map->parts) {
        if (!step->has_value) continue;
        cut_source_fields_note_layout(&run->records->source_fields, &step->layout);
        run_value(run, step, step->value);
    }
}

static void run_repeated(cut_protobuf_run *run, cut_protobuf_step *step, cut_protobuf_items items) {
    for (size_t i = 0; i < step->column_count; i++)
        cut_protobuf_put_items_json(run->records, step->columns[i], items, &run->input);
    if (step->parts.count > 0) look_up_keys(run, step, items);
    if (step->items.count > 0) run_items(run, step, items);
}

static void put_member_name(cut_records *records, const cut_protobuf_step *step,
                            const cut_protobuf_fields *found) {
    int member = found->chosen[step->index];
    for (size_t i = 0; member >= 0 && i < step->column_count; i++)
        cut_put_text(records, step->columns[i],
                     cut_bytes_of_text(found->type->fields[member].name));
}

static void refuse_ambiguous(cut_records *records, const cut_protobuf_step *step) {
    if (step->column_count == 0) return;
    const char *name = step->field->name;
    cut_records_fault(records,
                      "column %s: the field %s of this message has the number of %s in the latest "
                      "schema, which has another %s. If it was renamed, add &match=number to the "
                      "source; if it was renumbered, &match=name",
                      records->fields[step->columns[0]].name, name, step->renamed_to, name);
}

static void run_field(cut_protobuf_run *run, cut_protobuf_step *step,
                      const cut_protobuf_fields *found) {
    const cut_protobuf_field *field = step->field;
    if (!field) {
        put_member_name(run->records, step, found);
    } else if (step->renamed_to) {
        refuse_ambiguous(run->records, step);
    } else if (field->is_repeated) {
        run_repeated(run, step, cut_protobuf_items_at(found, step->index));
    } else if (found->counts[step->index] > 0) {
        run_value(run, step, cut_protobuf_value_at(found, step->index, &run->input));
    } else if (field->has_default) {
        put_default(run, step);
    } else if (field->is_required) {
        cut_protobuf_fail(
            &run->input,
            cut_arena_printf(run->input.arena, "it lacks the required field %s", field->name));
    }
}

static void run_value(cut_protobuf_run *run, cut_protobuf_step *step, cut_protobuf_value value) {
    if (step->shortcut != CUT_STEP_ANY) {
        cut_cell cell = {.integer = (int64_t)value.bits};
        if (step->shortcut == CUT_STEP_INT64 || !__builtin_isnan(cell.real))
            cut_records_set(run->records, step->columns[0], cell);
        return;
    }
    for (size_t i = 0; i < step->column_count; i++) put(run, step->columns[i], step, value);
    if (!step->found.type || !cut_protobuf_find_fields(&step->found, value.bytes, &run->input))
        return;
    CUT_EACH(part, step->parts) {
        if (run->records->is_dropped) return;
        run_field(run, part, &step->found);
    }
}

void cut_protobuf_run_step(cut_protobuf_run *run, cut_protobuf_step *step, cut_bytes message) {
    run_value(run, step, (cut_protobuf_value){0, message});
}

void cut_protobuf_run_end(cut_protobuf_run *run) { put_waiting_defaults(run, false); }
