#include "ingest/decode/source_fields_text.h"

#include <jansson.h>

enum { NAME, IS_KNOWN, LACKED, REPLACED, IS_IN_ALL, LOOK };

static void load_set(const cut_source_fields *self, const json_t *words, cut_field_set set) {
    for (size_t i = 0; i < self->words; i++)
        set[i] |= (uint64_t)json_integer_value(json_array_get(words, i));
}

static void load_count(const json_t *saved, const char *name, int64_t *count) {
    int64_t value = json_integer_value(json_object_get(saved, name));
    *count = CUT_MIN(CUT_MAX(*count, value), CUT_ENOUGH_RECORDS);
}

static void load_unread(cut_source_fields *self, const json_t *entry) {
    const json_t *name = json_array_get(entry, NAME);
    if (!json_is_string(name)) return;
    cut_unread_field *unread = cut_source_fields_named(
        self, (cut_bytes){json_string_value(name), json_string_length(name)});
    if (!unread) return;
    unread->is_known |= json_is_true(json_array_get(entry, IS_KNOWN));
    unread->is_in_all = json_is_true(json_array_get(entry, IS_IN_ALL));
    unread->look = (cut_value_look)json_integer_value(json_array_get(entry, LOOK));
    load_set(self, json_array_get(entry, LACKED), unread->lacked);
    load_set(self, json_array_get(entry, REPLACED), unread->replaced);
    /* Several fields may have appeared at once. A path that was added says which is the one. */
    for (size_t i = 0; i < self->words; i++) unread->replaced[i] &= ~self->has_new_path[i];
}

static void load_saved(cut_source_fields *self, const json_t *saved) {
    load_count(saved, "records", &self->records);
    load_count(saved, "good_records", &self->good_records);
    self->has_three_decimals |= json_is_true(json_object_get(saved, "three_decimals"));
    load_set(self, json_object_get(saved, "seen"), self->seen);
    load_set(self, json_object_get(saved, "lacked"), self->lacked);
    load_set(self, json_object_get(saved, "arrived"), self->arrived);
    self->has_whole_record |= json_is_true(json_object_get(saved, "whole_record"));
    for (size_t i = 0; i < self->field_count; i++) {
        const json_t *count = json_array_get(json_object_get(saved, "path_counts"), i);
        if ((size_t)json_integer_value(count) >= cut_field_path_count(&self->fields[i])) continue;
        cut_field_set_add(self->has_new_path, i);
    }
    const json_t *unread = json_object_get(saved, "unread");
    for (size_t i = 0; i < json_array_size(unread); i++)
        load_unread(self, json_array_get(unread, i));
}

void cut_source_fields_load(cut_source_fields *self, const cut_streams *streams, size_t source) {
    bool has_records = false;
    bool has_any_text = false;
    bool has_own_text = false;
    CUT_EACH(stream, *streams) {
        has_records |= stream->next > 0;
        json_t *saved = stream->fields ? json_loads(stream->fields, JSON_ALLOW_NUL, NULL) : NULL;
        if (!saved) continue;
        has_any_text = true;
        self->is_inherited |= json_is_true(json_object_get(saved, "inherited"));
        if ((size_t)stream->source == source) {
            has_own_text = true;
            load_saved(self, saved);
        }
        json_decref(saved);
    }
    self->is_inherited |= has_records && !has_any_text;
    self->is_unsaved = !has_own_text;
}

bool cut_source_may_have_three_decimals(const cut_streams *streams, size_t source) {
    cut_source_fields fields;
    cut_source_fields_init(&fields, NULL, 0, 1);
    cut_source_fields_load(&fields, streams, source);
    bool may_have = fields.has_three_decimals || fields.is_inherited;
    cut_source_fields_free(&fields);
    return may_have;
}

static json_t *json_of_set(const cut_source_fields *self, const uint64_t *set) {
    json_t *words = json_array();
    for (size_t i = 0; i < self->words; i++)
        json_array_append_new(words, json_integer((json_int_t)set[i]));
    return words;
}

static char *text_of(const cut_source_fields *self) {
    json_t *path_counts = json_array();
    for (size_t i = 0; i < self->field_count; i++)
        json_array_append_new(path_counts,
                              json_integer((json_int_t)cut_field_path_count(&self->fields[i])));
    json_t *unread = json_array();
    CUT_EACH(each, self->unread) {
        const cut_unread_field *field = *each;
        json_array_append_new(unread,
                              json_pack("[s%,b,o,o,b,i]", field->name.bytes, field->name.size,
                                        field->is_known, json_of_set(self, field->lacked),
                                        json_of_set(self, field->replaced), field->is_in_all,
                                        (int)field->look));
    }
    json_t *saved =
        json_pack("{s:I,s:I,s:b,s:o,s:o,s:o,s:o}", "records", (json_int_t)self->records,
                  "good_records", (json_int_t)self->good_records, "inherited", self->is_inherited,
                  "seen", json_of_set(self, self->seen), "lacked", json_of_set(self, self->lacked),
                  "path_counts", path_counts, "unread", unread);
    json_object_set_new(saved, "three_decimals", json_boolean(self->has_three_decimals));
    json_object_set_new(saved, "arrived", json_of_set(self, self->arrived));
    json_object_set_new(saved, "whole_record", json_boolean(self->has_whole_record));
    char *text = json_dumps(saved, JSON_COMPACT);
    json_decref(saved);
    return text;
}

void cut_source_fields_save(cut_source_fields *self, cut_streams *streams, size_t source) {
    if (!self->is_unsaved) return;
    CUT_EACH(stream, *streams) {
        if ((size_t)stream->source != source) continue;
        free(stream->fields);
        stream->fields = text_of(self);
        stream->changed = true;
        self->is_unsaved = false;
        return;
    }
}

static json_t *moved_set(const json_t *words, const int *earlier_places, size_t count,
                         bool has_new_fields) {
    json_t *moved = json_array();
    for (size_t first = 0; first < count; first += 64) {
        uint64_t word = 0;
        for (size_t i = first; i < CUT_MIN(count, first + 64); i++) {
            size_t place = (size_t)earlier_places[i];
            uint64_t old = (uint64_t)json_integer_value(json_array_get(words, place / 64));
            if (earlier_places[i] < 0 ? has_new_fields : cut_field_set_has(&old, place % 64))
                cut_field_set_add(&word, i - first);
        }
        json_array_append_new(moved, json_integer((json_int_t)word));
    }
    return moved;
}

/* That earlier records lacked a new field, and had others, is no sign of a renaming. */
static void move_saved(json_t *saved, const int *earlier_places, size_t count) {
    static const char *const sets[] = {"seen", "lacked", "arrived"};
    for (size_t i = 0; i < CUT_COUNT_OF(sets); i++)
        json_object_set_new(
            saved, sets[i],
            moved_set(json_object_get(saved, sets[i]), earlier_places, count, i > 0));
    json_t *path_counts = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *old =
            json_array_get(json_object_get(saved, "path_counts"), (size_t)earlier_places[i]);
        json_array_append_new(path_counts, json_integer(json_integer_value(old)));
    }
    json_object_set_new(saved, "path_counts", path_counts);
    const json_t *unread = json_object_get(saved, "unread");
    for (size_t i = 0; i < json_array_size(unread); i++) {
        json_t *entry = json_array_get(unread, i);
        for (size_t set = LACKED; set <= REPLACED; set++)
            json_array_set_new(entry, set,
                               moved_set(json_array_get(entry, set), earlier_places, count, false));
    }
}

void cut_source_fields_move(cut_streams *streams, const int *earlier_places, size_t count) {
    CUT_EACH(stream, *streams) {
        json_t *saved = stream->fields ? json_loads(stream->fields, JSON_ALLOW_NUL, NULL) : NULL;
        if (!saved) continue;
        move_saved(saved, earlier_places, count);
        free(stream->fields);
        stream->fields = json_dumps(saved, JSON_COMPACT);
        stream->changed = true;
        json_decref(saved);
    }
}
