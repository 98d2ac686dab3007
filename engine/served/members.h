/* engine/served/members.h: splits JSON into its members, and leaves each as its text. A parser
 * would round a decimal and refuse an infinity, and a logged value must be compared as it was sent.
 */
#ifndef CUT_ENGINE_SERVED_MEMBERS_H
#define CUT_ENGINE_SERVED_MEMBERS_H

#include "base/arena.h"
#include "base/memory.h"
#include "base/value_text.h"

/* An item of an array has no name. */
typedef struct {
    cut_bytes name, value;
} cut_member;
typedef CUT_LIST(cut_member) cut_members;

/* Each returns false for any other text. What it gives lives in arena, or in json. */
bool cut_split_object(cut_bytes json, cut_arena *arena, cut_members *out);
bool cut_split_array(cut_bytes json, cut_arena *arena, cut_members *out);
bool cut_read_json_string(cut_bytes json, cut_arena *arena, cut_bytes *out);
/* The reverse of cut_json_add_value, for a single value that is not null. */
bool cut_read_json_value(cut_type type, cut_bytes json, cut_arena *arena, cut_cell *out);

/* The value of that name; or no bytes at all. It looks at the index `likely` first. */
cut_bytes cut_members_find(const cut_members *members, cut_bytes name, size_t likely);

static inline bool cut_json_is_null(cut_bytes json) {
    return json.size == 0 || cut_bytes_equal(json, cut_bytes_of_text("null"));
}

#endif
