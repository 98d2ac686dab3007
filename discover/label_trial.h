/* discover/label_trial.h: the part of a trial that looks at the label. */
#ifndef CUT_DISCOVER_LABEL_TRIAL_H
#define CUT_DISCOVER_LABEL_TRIAL_H

#include "discover/tree.h"
#include "state/store.h"

/* Adds a doubt if the label is NULL for most of the store's entities at the tree's cut. */
cut_status cut_try_label(cut_found_schema *schema, const cut_tree *tree, const cut_store *store,
                         const cut_observer *observer, cut_error *err);

#endif
