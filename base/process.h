/* base/process.h: runs another program, with no shell in between. For any thread. */
#ifndef CUT_BASE_PROCESS_H
#define CUT_BASE_PROCESS_H

#include "base/buffer.h"
#include "base/error.h"

/* Gives input to the program, which is looked for on the PATH, and appends what it prints to out.
 * arguments starts with its name and ends with NULL. */
cut_status cut_run_filter(char *const *arguments, cut_bytes input, cut_buffer *out, cut_error *err);

#endif
