/* engine/query/rewrite.h: a query is a graph. These edit the stored graph's draft so that it
 * computes what a query asks for, from the same stored rows and through the same evaluator. */
#ifndef CUT_ENGINE_QUERY_REWRITE_H
#define CUT_ENGINE_QUERY_REWRITE_H

#include "graph/audience.h"
#include "graph/file/draft.h"

/* Leaves only a node, what is below it and a parent of its keys. The node has no reductions yet. */
cut_draft_node *cut_draft_isolate(cut_draft *draft, const cut_plan *stored, const cut_node *node);
/* The output that holds a part of that parent's key. */
const char *cut_isolated_key_name(size_t part, cut_arena *arena);

/* In both, plan is one made from the same draft, whose columns' ids they use. */
/* When one of a node's own rows began to count; NULL if it is undated. */
const cut_syntax *cut_syntax_moment(const cut_node *node, cut_arena *arena);
/* Keeps only the entities with a row, at any depth, that began to count at or after a time; a
 * departure is such a row. False if no node is dated. */
bool cut_draft_keep_changed(cut_draft *draft, const cut_plan *plan, cut_audience audience,
                            int64_t since_us);

#endif
