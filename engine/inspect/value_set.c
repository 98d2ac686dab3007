#include "engine/inspect/value_set.h"

/* A member takes about 128 bytes, and the sets get a quarter of the budget. */
enum { BUDGET_BYTES_PER_MEMBER = 512 };

bool cut_value_set_holds(const cut_value_set *set, cut_bytes value) {
    return json_object_getn(set->members, value.bytes, value.size) != NULL;
}

bool cut_value_set_add(cut_value_set *set, cut_bytes value) {
    if (!set->members) set->members = json_object();
    size_t before = json_object_size(set->members);
    json_object_setn_new_nocheck(set->members, value.bytes, value.size, json_true());
    return json_object_size(set->members) > before;
}

bool cut_value_set_remove(cut_value_set *set, cut_bytes value) {
    return json_object_deln(set->members, value.bytes, value.size) == 0;
}

size_t cut_value_set_add_keys(cut_value_set *set, const cut_key *key, cut_batch rows,
                              cut_arena *arena) {
    cut_key_add_column(key, &rows, arena);
    const cut_column *keys = cut_batch_column(&rows, key->id);
    size_t added = 0;
    for (size_t row = 0; row < rows.rows; row++) {
        if (!cut_is_null(keys, row))
            added += cut_value_set_add(set, cut_bytes_of_key(keys->type, &keys->cells[row]));
    }
    return added;
}

cut_status cut_value_set_list(const cut_value_set *set, cut_type type, cut_slice **out,
                              cut_error *err) {
    cut_arena arena = {0};
    cut_cell *keys = CUT_ARRAY(&arena, cut_cell, json_object_size(set->members) + 1);
    size_t count = 0;
    for (void *at = json_object_iter(set->members); at;
         at = json_object_iter_next(set->members, at), count++) {
        const char *bytes = json_object_iter_key(at);
        if (type == CUT_STRING) {
            keys[count].string = cut_string_new(&arena, bytes, json_object_iter_key_len(at));
        } else {
            memcpy(&keys[count], bytes, sizeof *keys);
        }
    }
    cut_status status = cut_slice_of_keys(type, keys, count, out, err);
    cut_arena_free(&arena);
    return status;
}

void cut_value_set_free(cut_value_set *set) {
    json_decref(set->members);
    set->members = NULL;
}

cut_status cut_check_room_for_values(size_t count, const cut_limits *limits, cut_error *err) {
    size_t most = limits->budget_bytes / BUDGET_BYTES_PER_MEMBER;
    if (count <= most) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the entity leads to over %zu keys and joined rows, which is the limit for "
                    "this memory budget; give a larger one with --memory",
                    most);
}
