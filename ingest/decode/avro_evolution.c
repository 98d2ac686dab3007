#include "ingest/decode/avro_evolution.h"

#include <string.h>

const cut_avro_member *cut_avro_field(const cut_avro_type *record, const char *name) {
    for (size_t i = 0; record && i < record->members.count; i++) {
        if (strcmp(record->members.items[i].name, name) == 0) return &record->members.items[i];
    }
    return NULL;
}

const cut_avro_member *cut_avro_field_once_named(const cut_avro_type *record, const char *alias) {
    if (!record) return NULL;
    CUT_EACH(field, record->members) {
        for (size_t i = 0; i < json_array_size(field->aliases); i++) {
            const char *name = json_string_value(json_array_get(field->aliases, i));
            if (name && strcmp(name, alias) == 0) return field;
        }
    }
    return NULL;
}

/* Where a union has several kinds of event, one kind's defaults say nothing of another. */
const cut_avro_type *cut_avro_later_type(const cut_avro_type *writer, const cut_avro_type *newest) {
    if (!newest || newest->kind != CUT_AVRO_UNION)
        return newest && newest->kind == writer->kind ? newest : NULL;
    const cut_avro_type *found = NULL;
    size_t count = 0;
    CUT_EACH(branch, newest->members) {
        if (branch->type->kind != writer->kind) continue;
        found = branch->type;
        if (!writer->name || strcmp(found->name, writer->name) == 0) return found;
        count++;
    }
    return count == 1 ? found : NULL;
}

const cut_avro_member *cut_avro_written_field(const cut_avro_type *writer,
                                              const cut_avro_type *newest, const char *name) {
    const cut_avro_member *found = cut_avro_field(writer, name);
    const cut_avro_member *renamed = cut_avro_field(newest, name);
    for (size_t i = 0; !found && renamed && i < json_array_size(renamed->aliases); i++) {
        const char *alias = json_string_value(json_array_get(renamed->aliases, i));
        if (alias) found = cut_avro_field(writer, alias);
    }
    return found ? found : cut_avro_field_once_named(writer, name);
}
