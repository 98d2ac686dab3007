/* engine/inspect/row_list.h: counts some of a node's rows, and keeps the newest to show with their
 * places in the source. Its memory goes by its limit, however many rows it is given. */
#ifndef CUT_ENGINE_INSPECT_ROW_LIST_H
#define CUT_ENGINE_INSPECT_ROW_LIST_H

#include "base/builder.h"
#include "state/store.h"

#include <jansson.h>

/* Set the first three, and zero the rest. */
typedef struct {
    const cut_store *store;
    const cut_node *node;
    size_t limit;

    size_t count;
    CUT_LIST(cut_builder) kept; /* One for each set of columns that rows have come with. */
    size_t kept_rows;
} cut_row_list;

/* The time that a node's rows are shown at; or CUT_NO_COLUMN. */
static inline cut_column_id cut_shown_time(const cut_node *node) {
    return node->date_key != CUT_NO_COLUMN ? node->date_key : node->version_key;
}

/* rows has STREAM and POSITION, and any of the node's columns, all of which are shown. */
void cut_row_list_add(cut_row_list *list, const cut_batch *rows);
/* Appends the newest rows to an array, oldest first. */
void cut_row_list_report(const cut_row_list *list, json_t *rows);
/* The node's name and role, and how many rows there are. The caller owns it. */
json_t *cut_row_list_summary(const cut_row_list *list);
void cut_row_list_free(cut_row_list *list);

/* A record's place in its source, as text and in parts. The caller owns it. */
json_t *cut_report_place(const cut_streams *streams, int64_t index, json_int_t position);

#endif
