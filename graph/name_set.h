/* graph/name_set.h: a set of a graph's tags or roles, with a bit for each in order of mention. */
#ifndef CUT_GRAPH_NAME_SET_H
#define CUT_GRAPH_NAME_SET_H

#include "base/memory.h"

#include <stdint.h>
#include <string.h>

typedef CUT_LIST(const char *) cut_names;
typedef uint64_t cut_name_set;

/* The bit after the last name's stands for every name that the graph does not mention. */
enum { CUT_MOST_NAMES = 63 };
#define CUT_EVERY_NAME UINT64_MAX

static inline cut_name_set cut_name_bit(size_t index) { return (cut_name_set)1 << index; }

/* names->count if it is not there. */
static inline size_t cut_names_find(const cut_names *names, const char *name) {
    size_t index = 0;
    while (index < names->count && strcmp(names->items[index], name) != 0) index++;
    return index;
}

#endif
