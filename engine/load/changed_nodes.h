/* engine/load/changed_nodes.h: brings the stored rows of nodes whose columns or annotations have
 * changed up to the graph, with no source. */
#ifndef CUT_ENGINE_LOAD_CHANGED_NODES_H
#define CUT_ENGINE_LOAD_CHANGED_NODES_H

#include "state/writer.h"

/* For a writer that has just been opened on that folder. Its rebuild has yet to be ended. */
cut_status cut_convert_changed_nodes(cut_writer *writer, const char *folder,
                                     const cut_observer *observer, cut_error *err);
/* For a node that is being converted. */
bool cut_conversion_drops_columns(const cut_writer *writer, const cut_node *node);
void cut_explain_failed_change(const cut_node *node, cut_error *err);
/* For each field, its index among the earlier ones; or -1. */
const int *cut_find_earlier_places(const cut_node *node, const cut_node *earlier, cut_arena *arena);

#endif
