/* state/extension.h: a view with tables of a query's own beside the store's. They are for nodes
 * that the store's plan lacks, and lie in scratch space. */
#ifndef CUT_STATE_EXTENSION_H
#define CUT_STATE_EXTENSION_H

#include "state/store.h"
#include "state/tables/unsorted_buffer.h"

/* Borrows base. Free it with cut_store_free. */
cut_store *cut_store_extend(const cut_store *base);
/* The same rows under another plan, whose nodes the store has with the same definitions. It borrows
 * both. */
cut_store *cut_store_with_plan(const cut_store *base, const cut_plan *plan);
/* Only before the view is read for that node. The unsorted buffer's rows are all from stream 0. */
cut_status cut_store_add_table(cut_store *store, const char *node, cut_layout layout,
                               const cut_unsorted_buffer *unsorted, cut_error *err);

#endif
