/* engine/diff/compared_views.h: the same records under the store's graph and under another. They
 * are the stored rows where those suffice. Otherwise both graphs read their sources into temporary
 * stores, since the store lacks the records that have come since it was written. */
#ifndef CUT_ENGINE_DIFF_COMPARED_VIEWS_H
#define CUT_ENGINE_DIFF_COMPARED_VIEWS_H

#include "engine/inspect/inspection.h"

typedef struct {
    cut_view *old, *new;
    json_t *rebuilt; /* An array with the `node` and the `reason` of each that needs its source. */
    char *folder;    /* Of the temporary stores; or NULL. */
} cut_compared_views;

/* audience is that of the new graph. Close *out whether this fails or not. */
cut_status cut_compared_views_open(const cut_inspection *inspection, cut_audience audience,
                                   cut_compared_views *out, cut_error *err);
void cut_compared_views_close(cut_compared_views *views);

#endif
