#include "ingest/decode/source_fields.h"

#include <strings.h>

enum { MOST_UNREAD_FIELDS = 500, LONGEST_NAME_BYTES = 200, MOST_LISTED_BYTES = 1000 };

cut_field_set cut_source_fields_new_set(const cut_source_fields *self, cut_arena *arena) {
    return CUT_ZEROED(arena, uint64_t, self->words);
}

void cut_source_fields_init(cut_source_fields *self, const cut_field *fields, size_t count,
                            size_t room) {
    *self = (cut_source_fields){.fields = fields, .field_count = count, .words = (room + 63) / 64};
    cut_field_set *sets[] = {&self->of_row,  &self->required,     &self->seen,
                             &self->lacked,  &self->has_new_path, &self->has_default,
                             &self->present, &self->arrived};
    for (size_t i = 0; i < CUT_COUNT_OF(sets); i++)
        *sets[i] = cut_source_fields_new_set(self, &self->arena);
    for (size_t i = 0; i < count; i++) {
        if (!cut_field_is_in_value(&fields[i])) continue;
        cut_field_set_add(self->of_row, i);
        if (!fields[i].is_optional) cut_field_set_add(self->required, i);
    }
}

void cut_source_fields_free(cut_source_fields *self) {
    free(self->present_unread.items);
    cut_arena_free(&self->arena);
}

cut_unread_field *cut_source_fields_named(cut_source_fields *self, cut_bytes name) {
    CUT_EACH(unread, self->unread) {
        if (cut_bytes_equal_in_any_case((*unread)->name, name)) return *unread;
    }
    if (self->unread.count == MOST_UNREAD_FIELDS) return NULL;
    cut_unread_field *unread = CUT_ZEROED(&self->arena, cut_unread_field, 1);
    unread->name = (cut_bytes){cut_arena_copy(&self->arena, name.bytes, name.size), name.size};
    unread->lacked = cut_source_fields_new_set(self, &self->arena);
    unread->replaced = cut_source_fields_new_set(self, &self->arena);
    CUT_ARENA_PUSH(&self->arena, self->unread, unread);
    self->is_unsaved = true;
    return unread;
}

bool cut_path_starts_at(const char *path, cut_bytes name) {
    return strlen(path) >= name.size && strncasecmp(path, name.bytes, name.size) == 0 &&
           (path[name.size] == '\0' || path[name.size] == '.');
}

static bool is_on_another_path(const cut_source_fields *self, cut_bytes name) {
    for (size_t i = 0; i < self->field_count; i++) {
        CUT_EACH(path, self->fields[i].other_paths) {
            if (cut_path_starts_at(*path, name)) return true;
        }
    }
    return false;
}

cut_unread_field *cut_source_fields_member(cut_source_fields *self, const char *prefix,
                                           cut_bytes name) {
    char room[LONGEST_NAME_BYTES];
    cut_bytes whole = {room, strlen(prefix) + name.size};
    if (name.size == 0 || whole.size > sizeof room || !cut_bytes_are_utf8(name)) return NULL;
    memcpy(mempcpy(room, prefix, strlen(prefix)), name.bytes, name.size);
    return is_on_another_path(self, whole) ? NULL : cut_source_fields_named(self, whole);
}

void cut_source_fields_note_layout(cut_source_fields *self, const cut_record_layout *layout) {
    for (size_t i = 0; i < self->words; i++) self->present[i] |= layout->present[i];
    CUT_EACH(unread, layout->unread) CUT_PUSH(self->present_unread, *unread);
}

static void add_bits(cut_source_fields *self, uint64_t *word, uint64_t bits) {
    self->is_unsaved |= (bits & ~*word) != 0;
    *word |= bits;
}

static void count_record(cut_source_fields *self, int64_t *count) {
    if (*count == CUT_ENOUGH_RECORDS) return;
    ++*count;
    self->is_unsaved = true;
}

void cut_source_fields_end_part(cut_source_fields *self) {
    for (size_t i = 0; i < self->words; i++) {
        add_bits(self, &self->seen[i], self->present[i]);
        self->present[i] = 0;
    }
    self->present_unread.count = 0;
}

void cut_source_fields_end_partial(cut_source_fields *self) {
    count_record(self, &self->records);
    cut_source_fields_end_part(self);
}

static bool could_be_value_of(const cut_field *field, cut_value_look look) {
    if (field->type == CUT_BOOL) return look == CUT_LOOKS_BOOL;
    return look == CUT_LOOKS_DIGITS || (look == CUT_LOOKS_TEXT && field->type == CUT_STRING);
}

/* A few records may all have a field by chance, and the next leave it out because it is NULL. So
 * until there are enough, a new field counts only if its value could be the old one's. */
static bool takes_place_of(const cut_source_fields *self, const cut_unread_field *unread,
                           size_t field) {
    if (cut_field_set_has(unread->replaced, field)) return true;
    bool may_be_left_out = cut_field_set_has(self->lacked, field) &&
                           !(self->has_whole_rows && cut_field_set_has(self->seen, field));
    if (unread->is_known || self->good_records == 0 || may_be_left_out) return false;
    return self->good_records == CUT_ENOUGH_RECORDS ||
           could_be_value_of(&self->fields[field], unread->look);
}

static void find_renamings(cut_source_fields *self, cut_unread_field *unread, cut_renaming *best) {
    for (size_t word = 0; word < self->words; word++) {
        uint64_t suspects = self->required[word] & ~self->present[word];
        if (unread->is_known) suspects &= unread->replaced[word];
        for (; suspects != 0; suspects &= suspects - 1) {
            size_t field = word * 64 + (size_t)__builtin_ctzll(suspects);
            if (!takes_place_of(self, unread, field)) continue;
            add_bits(self, &unread->replaced[word], suspects & -suspects);
            if (!best->field || could_be_value_of(&self->fields[field], unread->look))
                *best = (cut_renaming){&self->fields[field], unread->name};
        }
    }
}

static bool lacks_a_field(const cut_source_fields *self) {
    uint64_t missing = 0;
    for (size_t i = 0; i < self->words; i++) missing |= self->of_row[i] & ~self->present[i];
    return missing != 0;
}

static cut_renaming judge_missing_fields(cut_source_fields *self, const bool *is_given) {
    for (size_t i = 0; i < self->field_count; i++) {
        if (is_given[i]) cut_field_set_add(self->present, i);
    }
    cut_renaming renaming = {0};
    CUT_EACH(unread, self->present_unread) find_renamings(self, *unread, &renaming);
    for (size_t i = 0; !renaming.field && i < self->words; i++) {
        uint64_t missing = self->of_row[i] & ~self->present[i];
        add_bits(self, &self->lacked[i], missing);
        CUT_EACH(unread, self->present_unread) add_bits(self, &(*unread)->lacked[i], missing);
    }
    return renaming;
}

cut_renaming cut_source_fields_end_row(cut_source_fields *self, const bool *is_given) {
    cut_renaming renaming =
        lacks_a_field(self) ? judge_missing_fields(self, is_given) : (cut_renaming){0};
    if (!renaming.field) {
        count_record(self, &self->good_records);
        CUT_EACH(unread, self->present_unread) {
            self->is_unsaved |= !(*unread)->is_known;
            (*unread)->is_known = true;
        }
    }
    cut_source_fields_end_partial(self);
    return renaming;
}

static bool awaits_a_field(const cut_source_fields *self) {
    uint64_t awaited = 0;
    for (size_t i = 0; i < self->words; i++) awaited |= self->required[i] & ~self->arrived[i];
    return awaited != 0;
}

/* Fields mostly come in one order, so the search starts where the last one ended, at *place. */
static bool is_in_record(const cut_source_fields *self, const cut_unread_field *unread,
                         size_t *place) {
    for (size_t tries = self->present_unread.count; tries > 0; tries--) {
        if (*place == self->present_unread.count) *place = 0;
        if (self->present_unread.items[(*place)++] == unread) return true;
    }
    return false;
}

/* The fields that every whole record had, and that this one lacks. The caller frees the items. */
static cut_unread_fields take_stopped_fields(cut_source_fields *self) {
    cut_unread_fields stopped = {0};
    size_t place = 0;
    CUT_EACH(each, self->unread) {
        cut_unread_field *unread = *each;
        if (self->has_whole_record && !unread->is_in_all) continue;
        bool is_there = is_in_record(self, unread, &place);
        if (unread->is_in_all && !is_there) CUT_PUSH(stopped, unread);
        self->is_unsaved |= unread->is_in_all != is_there;
        unread->is_in_all = is_there;
    }
    self->is_unsaved |= !self->has_whole_record;
    self->has_whole_record = true;
    return stopped;
}

/* Several fields may be renamed at once, and a new name mostly starts as the old one did. */
static const cut_unread_field *likeliest_earlier(const cut_field *field,
                                                 cut_unread_fields stopped) {
    const cut_unread_field *best = NULL;
    size_t most_letters = 0;
    CUT_EACH(each, stopped) {
        cut_bytes name = (*each)->name;
        size_t letters = 0;
        while (letters < name.size && strncasecmp(name.bytes, field->path, letters + 1) == 0)
            letters++;
        if (!could_be_value_of(field, (*each)->look) || (best && letters <= most_letters)) continue;
        best = *each;
        most_letters = letters;
    }
    return best;
}

void cut_source_fields_note_arrivals(cut_source_fields *self, const bool *is_given) {
    if (!awaits_a_field(self)) return;
    cut_unread_fields stopped = take_stopped_fields(self);
    for (size_t i = 0; i < self->field_count; i++) {
        if (cut_field_set_has(self->arrived, i) ||
            !(is_given[i] || cut_field_set_has(self->present, i)))
            continue;
        cut_field_set_add(self->arrived, i);
        self->is_unsaved = true;
        const cut_unread_field *earlier = likeliest_earlier(&self->fields[i], stopped);
        if (earlier && cut_field_set_has(self->required, i))
            self->late = (cut_late_field){&self->fields[i], earlier->name};
    }
    free(stopped.items);
}

static bool is_named_in_records(const cut_field *field) {
    return cut_field_is_in_value(field) || field->origin == CUT_FROM_ENVELOPE ||
           (field->origin == CUT_FROM_KEY && *field->path);
}

const cut_field *cut_source_fields_find_absent(const cut_source_fields *self) {
    /* Inherited records may well have had a field that the few since then leave out. */
    if (self->records < (self->is_inherited ? CUT_ENOUGH_RECORDS : 1)) return NULL;
    for (size_t i = 0; i < self->field_count; i++) {
        const cut_field *field = &self->fields[i];
        if (!field->is_optional && is_named_in_records(field) && !cut_field_set_has(self->seen, i))
            return field;
    }
    return NULL;
}

static void list_name(cut_buffer *out, size_t start, cut_bytes name) {
    if (out->size - start < MOST_LISTED_BYTES)
        cut_buffer_printf(out, "%s%s", out->size > start ? ", " : "", cut_quote(name).text);
}

void cut_source_fields_list(const cut_source_fields *self, cut_buffer *out) {
    size_t start = out->size;
    for (size_t i = 0; i < self->field_count; i++) {
        if (cut_field_set_has(self->seen, i) && cut_field_set_has(self->of_row, i))
            list_name(out, start, cut_bytes_of_text(self->fields[i].path));
    }
    CUT_EACH(unread, self->unread) list_name(out, start, (*unread)->name);
    if (out->size == start) cut_buffer_add_text(out, "none");
}
