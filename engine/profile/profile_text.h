/* engine/profile/profile_text.h: a profile as a small table for each column. */
#ifndef CUT_ENGINE_PROFILE_PROFILE_TEXT_H
#define CUT_ENGINE_PROFILE_PROFILE_TEXT_H

#include "base/buffer.h"

#include <jansson.h>

void cut_profile_write_text(const json_t *profile, cut_buffer *out);

#endif
