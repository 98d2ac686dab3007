/* base/macros.h: the size of an array, and the lesser or greater of two values. */
#ifndef CUT_BASE_MACROS_H
#define CUT_BASE_MACROS_H

#define CUT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CUT_MIN(a, b) ((a) < (b) ? (a) : (b))
#define CUT_MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
