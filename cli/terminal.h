/* cli/terminal.h: progress, warnings and errors on standard error, and Ctrl-C. */
#ifndef CUT_CLI_TERMINAL_H
#define CUT_CLI_TERMINAL_H

#include "api/cutline.h"

/* From here on, Ctrl-C or SIGTERM cancels the work in hand; a second one ends the process. */
void cut_terminal_catch_signals(void);
/* Options that report to the terminal. */
cutline_options *cut_terminal_options(void);
/* For work whose rows are printed to the same terminal as they come. */
void cut_terminal_hide_progress(void);
bool cut_terminal_was_told_to_end(void);
void cut_terminal_forget_interrupt(void);
/* Takes the progress line away, prints the error if there is one, and returns the exit status. */
int cut_terminal_finish(cutline_status status);

#endif
