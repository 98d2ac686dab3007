/* base/headroom.h: keeps the library from ending its caller's process. A refusal from malloc cannot
 * be survived, so work stops with an error while the process is still some way from its limits on
 * data and address space, whoever has used the memory. For any thread. */
#ifndef CUT_BASE_HEADROOM_H
#define CUT_BASE_HEADROOM_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* For the whole process: keeps as much free as work within this budget takes between two checks. */
void cut_headroom_fit_budget(size_t budget_bytes);
/* The command line has no caller to protect, and may use all that it is allowed. */
void cut_headroom_set_ignored(bool is_ignored);
/* CUT_IO if too little is left. It is cheap enough to call for every batch. */
cut_status cut_headroom_check(cut_error *err);
/* The lesser of this and what can be taken in one go, between two checks. */
size_t cut_headroom_cap(size_t bytes);

#endif
