/* engine/diff/needed_sources.h: which nodes of a new graph cannot be made from the stored rows. */
#ifndef CUT_ENGINE_DIFF_NEEDED_SOURCES_H
#define CUT_ENGINE_DIFF_NEEDED_SOURCES_H

#include "engine/inspect/inspection.h"

/* An array with the `node` and the `reason` of each that the audience of the new graph sees. */
json_t *cut_list_needed_sources(const cut_inspection *inspection, cut_audience audience);

#endif
