/* state/converted_view.h: a view of a store as it would be under another graph, with no source
 * read and nothing written. A node that would store other columns gets tables in scratch space. */
#ifndef CUT_STATE_CONVERTED_VIEW_H
#define CUT_STATE_CONVERTED_VIEW_H

#include "base/observer.h"
#include "graph/audience.h"
#include "state/view.h"

/* NULL if the store's rows can give those of a node of the other plan. Else why not, as in "its
 * filters changed". Whether its source is still the same is for the caller to judge. */
const char *cut_why_rows_are_lacking(const cut_store *store, const cut_plan *plan,
                                     const cut_node *node, cut_arena *arena);

/* No node that the audience sees lacks its rows. The view holds base and borrows plan, and is good
 * only for that audience and the entities of slice. The caller releases *out whether this fails or
 * not. */
cut_status cut_view_convert(cut_view *base, const cut_plan *plan, cut_audience audience,
                            const cut_slice *slice, const cut_observer *observer, cut_view **out,
                            cut_error *err);

#endif
