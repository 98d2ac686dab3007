/* engine/profile/distribution.h: describes one surveyed column, as a profile gives it for a cut. */
#ifndef CUT_ENGINE_PROFILE_DISTRIBUTION_H
#define CUT_ENGINE_PROFILE_DISTRIBUTION_H

#include "engine/profile/sorted_sample.h"

#include <jansson.h>

/* The caller owns both. A share of nothing is null. */
json_t *cut_json_share(int64_t part, int64_t whole);
json_t *cut_describe_distribution(const cut_survey *survey, const cut_surveyed_column *column,
                                  const cut_sorted_sample *sample);

#endif
