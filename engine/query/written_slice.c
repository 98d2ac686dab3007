#include "engine/query/written_slice.h"

#include "base/number_text.h"

static cut_status read_keys(const cut_names *texts, const cut_plan *plan, cut_slice **out,
                            cut_error *err) {
    cut_arena arena = {0};
    cut_cell *keys = CUT_ARRAY(&arena, cut_cell, texts->count);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < texts->count; i++)
        status = cut_key_parse(plan, cut_plan_entity(plan), cut_bytes_of_text(texts->items[i]),
                               &arena, &keys[i], err);
    if (status == CUT_OK)
        status = cut_slice_of_keys(cut_plan_type(plan, cut_plan_entity(plan)->id), keys,
                                   texts->count, out, err);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_slice_read(const cut_written_slice *written, const cut_plan *plan, cut_slice **out,
                          cut_error *err) {
    *out = NULL;
    const char *percent = written->percent;
    if (!written->is_given) return CUT_OK;
    if (!percent) return read_keys(&written->keys, plan, out, err);
    size_t size = strlen(percent);
    double number = 0;
    if (cut_float_parse(percent, size - (size > 0 && percent[size - 1] == '%'), &number))
        return cut_slice_of_percent(number, out, err);
    return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is not a percent; write a number from 0.1 to 100",
                    cut_quote(cut_bytes_of_text(percent)).text);
}

cut_written_slice cut_slice_write(const cut_slice *slice, cut_arena *arena) {
    enum { MILLION = 1000000 };
    cut_written_slice written = {.is_given = slice != NULL};
    if (slice && !cut_slice_is_list(slice))
        written.percent = cut_arena_printf(arena, "%ld.%06ld", (long)(slice->millionths / MILLION),
                                           (long)(slice->millionths % MILLION));
    for (size_t i = 0; slice && i < slice->key_count; i++) {
        char room[CUT_VALUE_TEXT_BYTES];
        cut_bytes key = cut_value_text(slice->key_type, slice->keys[i], room);
        CUT_ARENA_PUSH(arena, written.keys, cut_arena_copy(arena, key.bytes, key.size));
    }
    return written;
}
