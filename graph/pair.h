/* graph/pair.h: an aggregate has one argument, so one that takes two values gets them as a pair: a
 * string with each one's kind of type and then its value. The first may be NULL. No fragment sees a
 * pair.
 */
#ifndef CUT_GRAPH_PAIR_H
#define CUT_GRAPH_PAIR_H

#include "base/buffer.h"
#include "base/value.h"

typedef struct {
    cut_type type;
    bool is_null;
    cut_cell cell;
} cut_pair_part;

typedef struct {
    cut_pair_part first, second;
} cut_pair;

const cut_string *cut_pair_pack(cut_pair pair, cut_arena *arena);
/* False if the bytes are no pair. A string in *out points into them. */
bool cut_pair_unpack(const cut_string *packed, cut_pair *out);

static inline cut_pair cut_pair_of(cut_cell packed) {
    cut_pair pair;
    cut_pair_unpack(packed.string, &pair);
    return pair;
}

#endif
