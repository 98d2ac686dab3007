#include "ingest/kafka/change_key.h"

#include <strings.h>

static bool is_in_primary_key(const cut_records *records, const char *path) {
    CUT_EACH(id, records->node->primary_key.parts) {
        int index = cut_records_field_of(records, *id);
        if (index >= 0 && strcasecmp(records->fields[index].path, path) == 0) return true;
    }
    return false;
}

void cut_check_change_key(cut_records *records, const cut_survey *key) {
    size_t shared = 0;
    const char *other = NULL;
    CUT_EACH(field, key->fields) {
        if (is_in_primary_key(records, (*field)->path)) {
            shared++;
        } else if (!other && !strchr((*field)->path, '.')) {
            other = (*field)->path;
        }
    }
    if (!other || shared < records->node->primary_key.parts.count) return;
    records->refusal = cut_arena_printf(
        &records->rows.strings,
        "the messages' keys also have the field %s, which the primary_key of %s lacks, so "
        "different rows would replace each other. Add it to the primary_key or, if that is "
        "unique without it, add key_check=off to the source's options",
        cut_quote(cut_bytes_of_text(other)).text, records->node->name);
}
