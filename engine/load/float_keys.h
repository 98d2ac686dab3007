/* engine/load/float_keys.h: a whole float in a string key is read as its digits, so 7.0 is 7. A
 * store may hold the key "7.0" all the same, which nothing that is read in that way would match.
 * These checks look for one, and refuse. */
#ifndef CUT_ENGINE_LOAD_FLOAT_KEYS_H
#define CUT_ENGINE_LOAD_FLOAT_KEYS_H

#include "ingest/spine.h"
#include "state/view.h"
#include "state/writer.h"

/* Whether the node's floats become digits in this field, for at least one of its sources. */
bool cut_field_takes_digits(const cut_node *node, const cut_field *field);

/* Scans the fields that take digits from now on and did not before: under format 1, under
 * `keys=text`, or as no part of a key. earlier is the node in the store's graph, or NULL. */
cut_status cut_check_stored_keys(cut_writer *writer, const cut_node *node, const cut_node *earlier,
                                 cut_error *err);

/* For a list of keys in which a float has become its digits. It scans the entities' keys. Where
 * those are not at hand, as with no view or with a group's, it goes by the graph's `keys=text`. */
cut_status cut_check_entity_keys(const cut_plan *plan, const cut_view *view, cut_error *err);
/* Takes spine, and gives one that makes that check once, when it meets such a float. It borrows
 * plan and view. */
cut_spine_reader *cut_spine_checking_keys(cut_spine_reader *spine, const cut_plan *plan,
                                          const cut_view *view);

#endif
