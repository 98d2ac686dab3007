/* engine/load/widening_check.h: widening a store adds the rows of each entity that its slice
 * lacked, so it must not meet any that are there already. */
#ifndef CUT_ENGINE_LOAD_WIDENING_CHECK_H
#define CUT_ENGINE_LOAD_WIDENING_CHECK_H

#include "state/writer.h"

/* Refuses if a sliced node has rows of other entities, from a graph that kept it whole. */
cut_status cut_check_rows_are_within_slice(cut_writer *writer, cut_error *err);

#endif
