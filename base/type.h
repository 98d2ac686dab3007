/* base/type.h: what kind of value a column holds. A type is a small description that is packed in
 * one number, so it is copied and compared as that. Only this module knows its bits. */
#ifndef CUT_BASE_TYPE_H
#define CUT_BASE_TYPE_H

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t cut_type;

/* The kinds of type, with the member of a cell that each uses. The first five are whole types too.
 * The number of any type but a list or a map is stored. */
enum {
    CUT_BOOL,      /* integer: 0 or 1 */
    CUT_INT,       /* integer */
    CUT_FLOAT,     /* real: never NaN, which is NULL instead */
    CUT_STRING,    /* string: UTF-8 */
    CUT_TIMESTAMP, /* integer: microseconds since 1970, UTC */
    CUT_DECIMAL,   /* integer: the value times ten to the power of its scale */
    /* Only reductions make these two. */
    CUT_LIST_KIND, /* string: see list.h */
    CUT_MAP_KIND,  /* string: see map.h */
};

enum { CUT_MOST_DECIMAL_DIGITS = 18 };

/* From the lowest bit: a single value's kind, precision and scale; whether there is a list of
 * those; whether there is a map to that; and the type of the map's keys. */
enum {
    CUT_PRECISION_SHIFT = 3,
    CUT_SCALE_SHIFT = 8,
    CUT_LIST_BIT = 1 << 13,
    CUT_MAP_BIT = 1 << 14,
    CUT_MAP_KEY_SHIFT = 15,
};

static inline bool cut_type_is_map(cut_type type) { return type & CUT_MAP_BIT; }
static inline bool cut_type_is_nested(cut_type type) { return type >= CUT_LIST_BIT; }
static inline bool cut_type_is_list(cut_type type) {
    return cut_type_is_nested(type) && !cut_type_is_map(type);
}
static inline cut_type cut_type_kind(cut_type type) {
    if (cut_type_is_nested(type)) return cut_type_is_map(type) ? CUT_MAP_KIND : CUT_LIST_KIND;
    return type % (1 << CUT_PRECISION_SHIFT);
}
static inline bool cut_type_is_decimal(cut_type type) { return cut_type_kind(type) == CUT_DECIMAL; }
static inline bool cut_type_is_number(cut_type type) {
    return type == CUT_INT || type == CUT_FLOAT || cut_type_is_decimal(type);
}
/* Whether cells of this type point to bytes that live elsewhere. */
static inline bool cut_type_has_bytes(cut_type type) {
    return type == CUT_STRING || cut_type_is_nested(type);
}

static inline bool cut_decimal_type_exists(int64_t precision, int64_t scale) {
    return precision >= 1 && precision <= CUT_MOST_DECIMAL_DIGITS && scale >= 0 &&
           scale <= precision;
}
static inline cut_type cut_decimal_type(int precision, int scale) {
    return (cut_type)(CUT_DECIMAL | precision << CUT_PRECISION_SHIFT | scale << CUT_SCALE_SHIFT);
}
/* A decimal's digits, in all and after its point. An int's scale is 0. */
static inline int cut_type_precision(cut_type type) {
    return (int)(type >> CUT_PRECISION_SHIFT) % 32;
}
static inline int cut_type_scale(cut_type type) { return (int)(type >> CUT_SCALE_SHIFT) % 32; }

static inline cut_type cut_type_list_of(cut_type item) { return item | CUT_LIST_BIT; }
/* The value may be a list. */
static inline cut_type cut_type_map_of(cut_type key, cut_type value) {
    return key << CUT_MAP_KEY_SHIFT | CUT_MAP_BIT | value;
}
static inline cut_type cut_type_key_of(cut_type map) { return map >> CUT_MAP_KEY_SHIFT; }
/* Of a list's items, or of a map's values. */
static inline cut_type cut_type_item_of(cut_type nested) {
    return nested % (cut_type_is_map(nested) ? CUT_MAP_BIT : CUT_LIST_BIT);
}
/* Of the single values that it is, or holds at any depth, keys aside. */
static inline cut_type cut_type_innermost(cut_type type) { return type % CUT_LIST_BIT; }

/* For a number that came from outside. */
bool cut_is_type(uint64_t number);

/* As a user reads it: "decimal(18,2)", or "map of string to list of int". */
typedef struct {
    char text[64];
} cut_type_text;
cut_type_text cut_type_name(cut_type type);

#endif
