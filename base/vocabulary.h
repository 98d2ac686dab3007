/* base/vocabulary.h: what messages call options and commands, which differs by interface.
 *
 * A message's format is written for the command line: "read it again with --rebuild %s". Its terms
 * are the flags, and the commands in backticks. Under another vocabulary they get that one's names,
 * and a clause of advice whose term it lacks is left out. Only the format is searched, so the text
 * that fills it in is never changed. */
#ifndef CUT_BASE_VOCABULARY_H
#define CUT_BASE_VOCABULARY_H

#include "base/status.h"

#include <stdarg.h>

/* One that ends in "=" takes the value that follows the flag in the message. */
typedef struct {
    char text[64];
} cut_term_name;

/* term is such as "--rebuild", "-o" or "cutline plan". The name is empty if the interface has no
 * such thing. NULL stands for the command line's own vocabulary. */
typedef cut_term_name cut_vocabulary(const char *term);

/* For a vocabulary that is a list of terms, each followed by its name, and then NULL. */
cut_term_name cut_vocabulary_look_up(const char *const *pairs, const char *term);

/* Returns the one before. */
cut_vocabulary *cut_vocabulary_set_for_process(cut_vocabulary *vocabulary);
/* Takes the place of the process's on this thread, unless it is NULL. */
void cut_vocabulary_set_for_thread(cut_vocabulary *vocabulary);
cut_vocabulary *cut_vocabulary_of_thread(void);

/* What the present vocabulary calls a flag, with no value. flag is given without its dashes. */
cut_term_name cut_vocabulary_name_flag(const char *flag);
/* As vsnprintf, in the present vocabulary. No argument may point into out. */
void cut_vocabulary_format(cut_error *out, const char *format, va_list arguments) CUT_PRINTF(2, 0);

#endif
