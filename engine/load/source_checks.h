/* engine/load/source_checks.h: the pipeline's checks that a store neither repeats nor loses records
 * when its sources have changed. */
#ifndef CUT_ENGINE_LOAD_SOURCE_CHECKS_H
#define CUT_ENGINE_LOAD_SOURCE_CHECKS_H

#include "ingest/source.h"
#include "state/writer.h"

/* Fails as reading the node's sources would, if they would be refused. It changes nothing. */
cut_status cut_check_sources(cut_writer *writer, const cut_node *node,
                             const cut_source_options *options, cut_error *err);
/* For a node that has just been rebuilt: fails if its count of records, or a connector's files,
 * show that some are lost. */
cut_status cut_check_rebuilt_count(cut_writer *writer, const cut_node *node,
                                   const cut_source_options *options, cut_error *err);
/* If the node is not read as `earlier` was, reads on in its last source as far as the first
 * records, and stores nothing. */
cut_status cut_try_changed_sources(cut_writer *writer, const cut_node *node,
                                   const cut_node *earlier, cut_source_options options,
                                   cut_error *err);

#endif
