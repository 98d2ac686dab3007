/* cli/command.h: the commands of the program. */
#ifndef CUT_CLI_COMMAND_H
#define CUT_CLI_COMMAND_H

#include "api/options.h"

/* A command line, once it is read. */
typedef struct {
    const char *name; /* Of the command. */
    const char *store;
    cut_names operands;
    cutline_options *options;
    cutline_options *session_options; /* Those that belong to opening the store. */
} cut_invocation;

typedef struct {
    const char *name, *summary;
    /* What it takes beside flags, a word for each; or NULL. Brackets make it optional. */
    const char *operand;
    bool repeats_operand, needs_store;
    cut_option_set options;
    cutline_status (*run)(const cut_invocation *call); /* NULL if only the Python package has it. */
    const char *help;
} cut_command;

extern const cut_command cut_commands[];
/* How each flag is written, and what it does. */
extern const char *const cut_flag_help[CUT_OPTIONS][2];

/* One that may be given a graph can do without it, and without a store. */
static inline bool cut_command_needs_nothing(const cut_command *command) {
    return command->operand && strstr(command->operand, "[GRAPH") == command->operand;
}

cutline_status cut_run_shell(const cut_invocation *call);
cutline_status cut_run_service(const cut_invocation *call);
cutline_status cut_run_backup(const cut_invocation *call);
cutline_status cut_run_restore(const cut_invocation *call);
cutline_status cut_run_verify(const cut_invocation *call);
cutline_status cut_run_forget(const cut_invocation *call);
cutline_status cut_run_clear_rejects(const cut_invocation *call);
cutline_status cut_run_discover(const cut_invocation *call);
cutline_status cut_run_inspection(const cut_invocation *call);
cutline_status cut_run_ui(const cut_invocation *call);
cutline_status cut_run_completions(const cut_invocation *call);
cutline_status cut_run_demo(const cut_invocation *call);
/* For a command that reports on a store, and gives no features. */
void cut_allow_unfinished(const cut_invocation *call);
/* With no command, it lists them all. */
cutline_status cut_print_help(const cut_command *command);
/* Writes to standard output. */
cutline_status cut_print(const char *text);

#endif
