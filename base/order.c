#include "base/order.h"

#include "base/memory.h"

#include <string.h>

enum { INSERTION_ITEMS = 16 };

typedef bool (*precedes)(const void *context, const char *a, const char *b);

/* What is being sorted. The functions that take one are always inlined, so that its size and its
 * comparison are constants in each copy: qsort's indirect calls cost several times the sort. */
typedef struct {
    size_t size;
    precedes before;
    const void *context;
} kind;
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED void insertion_sort(kind kind, char *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        char item[sizeof(cut_cell)];
        char *hole = items + i * kind.size;
        memcpy(item, hole, kind.size);
        for (; hole > items && kind.before(kind.context, item, hole - kind.size);
             hole -= kind.size) {
            memcpy(hole, hole - kind.size, kind.size);
        }
        memcpy(hole, item, kind.size);
    }
}

SPECIALISED void merge(kind kind, char *out, const char *right, const char *end, char *spare) {
    if (!kind.before(kind.context, right, right - kind.size)) return;
    const char *left = spare;
    const char *left_end = mempcpy(spare, out, (size_t)(right - out));
    for (; left < left_end && right < end; out += kind.size) {
        bool take_right = kind.before(kind.context, right, left);
        memcpy(out, take_right ? right : left, kind.size);
        right += take_right ? kind.size : 0;
        left += take_right ? 0 : kind.size;
    }
    memcpy(out, left, (size_t)(left_end - left));
}

SPECIALISED void merge_sort(kind kind, char *items, size_t count, char *spare) {
    for (size_t first = 0; first < count; first += INSERTION_ITEMS) {
        insertion_sort(kind, items + first * kind.size, CUT_MIN(INSERTION_ITEMS, count - first));
    }
    for (size_t width = INSERTION_ITEMS; width < count; width *= 2) {
        for (size_t first = 0; first + width < count; first += 2 * width) {
            size_t end = CUT_MIN(first + 2 * width, count);
            merge(kind, items + first * kind.size, items + (first + width) * kind.size,
                  items + end * kind.size, spare);
        }
    }
}

static inline bool row_before(const void *order, const char *a, const char *b) {
    uint32_t left;
    uint32_t right;
    memcpy(&left, a, sizeof left);
    memcpy(&right, b, sizeof right);
    return cut_order_compare(order, left, order, right) < 0;
}

static inline bool cell_before(const void *type, const char *a, const char *b) {
    cut_cell left;
    cut_cell right;
    memcpy(&left, a, sizeof left);
    memcpy(&right, b, sizeof right);
    return cut_cell_compare(*(const cut_type *)type, left, right) < 0;
}

/* Keeps the rows that are not before the last kept one, and returns how many others it set aside.
 */
static size_t set_late_rows_aside(const cut_order *order, uint32_t *rows, size_t count,
                                  uint32_t *late) {
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        uint32_t row = rows[i];
        if (cut_order_compare(order, row, order, rows[kept - 1]) < 0) {
            late[i - kept] = row;
        } else {
            rows[kept++] = row;
        }
    }
    return count - kept;
}

/* Events mostly come in order, so only the late ones are sorted, and then merged in from the end. A
 * late row came after all the kept ones that it equals. */
void cut_order_sort(const cut_order *order, uint32_t *rows, size_t count, uint32_t *spare) {
    kind by_order = {sizeof *rows, row_before, order};
    if (count <= INSERTION_ITEMS) {
        insertion_sort(by_order, (char *)rows, count);
        return;
    }
    size_t late = set_late_rows_aside(order, rows, count, spare);
    size_t kept = count - late;
    merge_sort(by_order, (char *)spare, late, (char *)(rows + kept));
    for (; late > 0; late--) {
        for (; kept > 0 && cut_order_compare(order, spare[late - 1], order, rows[kept - 1]) < 0;
             kept--)
            rows[kept + late - 1] = rows[kept - 1];
        rows[kept + late - 1] = spare[late - 1];
    }
}

void cut_cells_sort(cut_type type, cut_cell *cells, size_t count, cut_cell *spare) {
    merge_sort((kind){sizeof *cells, cell_before, &type}, (char *)cells, count, (char *)spare);
}
