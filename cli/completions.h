/* cli/completions.h: what a shell may offer after each command, taken from the table of commands
 * and from their help, and a writer of each shell's script. */
#ifndef CUT_CLI_COMPLETIONS_H
#define CUT_CLI_COMPLETIONS_H

#include "cli/command.h"

/* What may be typed in one place. */
typedef struct {
    enum { CUT_OFFER_NOTHING, CUT_OFFER_WORDS, CUT_OFFER_FILES, CUT_OFFER_FOLDERS } kind;
    const char *words; /* With spaces between them. */
} cut_offer;

typedef struct {
    const char *name, *help;
    char letter; /* Of its short form; or 0. */
    bool takes_value;
    cut_offer value;
} cut_completed_flag;

typedef struct {
    const char *name, *summary;
    CUT_LIST(cut_completed_flag) flags;
    cut_offer operands;
} cut_completed_command;
typedef CUT_LIST(cut_completed_command) cut_completed_commands;

void cut_write_bash_completions(const cut_completed_commands *commands, cut_buffer *out);
void cut_write_zsh_completions(const cut_completed_commands *commands, cut_buffer *out);
void cut_write_fish_completions(const cut_completed_commands *commands, cut_buffer *out);

#endif
