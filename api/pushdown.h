/* api/pushdown.h: a plan as SQL, for the rows that an export's options ask for. */
#ifndef CUT_API_PUSHDOWN_H
#define CUT_API_PUSHDOWN_H

#include "api/options.h"

/* In the options' dialect. slice may be NULL. */
cut_status cut_explain_as_sql(const cut_plan *plan, cutline_options *options,
                              const cut_slice *slice, cut_buffer *out, cut_error *err);

#endif
