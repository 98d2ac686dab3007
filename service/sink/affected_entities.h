/* service/sink/affected_entities.h: finds the entities whose row may have changed since the sink's
 * saved progress. First it finds, in each node, the keys that have a new row, or one that has
 * crossed the edge of a window (own_keys.c). Then it follows those keys up the edges to the parent
 * (follow_edge.c). Conditions on the cut and counts of days have no such edges, and are evaluated
 * instead (time_steps.c). */
#ifndef CUT_SERVICE_SINK_AFFECTED_ENTITIES_H
#define CUT_SERVICE_SINK_AFFECTED_ENTITIES_H

#include "base/observer.h"
#include "graph/cut_dependence.h"
#include "service/sink/edge_index.h"
#include "service/sink/progress.h"
#include "service/sink/timers.h"
#include "state/view.h"

typedef struct {
    const cut_store *view;
    const cut_store *earlier; /* The view that progress was made from, if it is still held. */
    const cut_sink_progress *progress;
    int64_t cut_us;
    cut_timers *timers; /* Kept from one search to the next. */
    cut_key_bag *bags;  /* For each node, of the keys that its rows are stored under. */
    const cut_observer *observer;
    const cut_time_steps *steps;
    cut_edge_index *indexes; /* For each node, of the edge to it. These are kept too. */
} cut_search;

/* With is_whole it reads all of the node's rows, to set all timers; else only the new ones. */
cut_status cut_search_own_keys(const cut_search *search, const cut_node *node, bool is_whole,
                               cut_error *err);
/* The same for all the rows of the keys in a bag, which it empties. */
cut_status cut_search_due_keys(const cut_search *search, const cut_node *node, cut_key_bag *due,
                               cut_error *err);
/* A part of the first, for the events of a change stream that alter other rows than their own. */
cut_status cut_search_change_stream(const cut_search *search, const cut_node *node, bool is_whole,
                                    cut_error *err);
/* Gives the index of the edge to a node the rows above that are new, if it has been built. */
cut_status cut_search_update_index(const cut_search *search, const cut_node *node, cut_error *err);
/* Empties a node's bag into that of the node above. */
cut_status cut_search_follow_edge(const cut_search *search, const cut_node *node, cut_error *err);

/* Puts the entities that time alone has changed since progress in the parent's bag. The progress
 * must be known, and view holds the search's store. */
cut_status cut_search_time_steps(const cut_search *search, cut_view *view, cut_error *err);

#endif
