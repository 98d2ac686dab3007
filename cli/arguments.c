/* cli/arguments.c: reads the command line, and runs its command. */
#include "api/requests.h"
#include "base/exhaustion.h"
#include "base/headroom.h"
#include "base/suggest.h"
#include "base/vocabulary.h"
#include "cli/command.h"
#include "cli/terminal.h"

static bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static cutline_status find_command(const char *name, const cut_command **out) {
    if (name[0] == '-')
        return CUT_FAIL(cut_thread_error(), CUTLINE_BAD_REQUEST,
                        "%s is not a command; put the command first and its flags after it, or see "
                        "`cutline --help`",
                        cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion suggestion = {.typed = name};
    for (*out = cut_commands; (*out)->name; (*out)++) {
        if (strcmp((*out)->name, name) == 0) return CUTLINE_OK;
        cut_suggestion_consider(&suggestion, (*out)->name);
    }
    cut_error_set(cut_thread_error(), "unknown command %s",
                  cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion_append(&suggestion, cut_thread_error());
    return CUTLINE_BAD_REQUEST;
}

/* Returns the option; CUT_OPTIONS for --store; or -1. */
static int find_flag(const cut_command *command, const char *name) {
    cut_suggestion suggestion = {.typed = name};
    for (int option = 0; option <= CUT_OPTIONS; option++) {
        if (option == CUT_OPTIONS ? !command->needs_store : !(command->options >> option & 1))
            continue;
        const char *known = option == CUT_OPTIONS ? "store" : cut_option_names[option];
        if (strcmp(name, known) == 0) return option;
        cut_suggestion_consider(&suggestion, known);
    }
    cut_error_set(cut_thread_error(), "%s has no flag --%.100s", command->name, name);
    cut_suggestion_append(&suggestion, cut_thread_error());
    return -1;
}

/* Reads the flag at **rest, and moves on to its value if that is the next argument. */
static cutline_status read_flag(const cut_command *command, char ***rest, cut_invocation *call) {
    const char *flag = strcmp(**rest, "-o") == 0 ? "output" : **rest + 2;
    const char *value = strchr(flag, '=');
    const char *name = cut_arena_copy(&call->options->arena, flag, strcspn(flag, "="));
    int option = find_flag(command, name);
    if (option < 0) return CUTLINE_BAD_REQUEST;
    if (value) {
        value++;
    } else if (option == CUT_OPTIONS || cut_option_takes_value(option)) {
        value = (*rest)[1] ? *++*rest : NULL;
    }
    if (option == CUT_OPTIONS && call->store)
        return CUT_FAIL(cut_thread_error(), CUTLINE_BAD_REQUEST,
                        "--store is given twice; give it once");
    if (option == CUT_OPTIONS) {
        call->store = value;
        return CUTLINE_OK;
    }
    bool is_for_session =
        (CUT_SESSION_OPTIONS >> option & 1) && !(command->options & CUT_ONLY(REBUILD));
    return cutline_options_set(is_for_session ? call->session_options : call->options, name, value);
}

static cutline_status report_missing(const cut_command *command, const char *what) {
    return CUT_FAIL(cut_thread_error(), CUTLINE_BAD_REQUEST, "%s needs %s; see `cutline %s --help`",
                    command->name, what, command->name);
}

static cutline_status check_store(const cut_command *command, const cut_invocation *call) {
    cut_error *err = cut_thread_error();
    bool is_pushdown = cut_has_option(call->options, CUT_OPTION_PUSHDOWN);
    if (is_pushdown && call->store)
        return CUT_FAIL(err, CUTLINE_BAD_REQUEST,
                        "--pushdown reads no store; give a graph in the place of --store");
    if (is_pushdown || !command->needs_store) return CUTLINE_OK;
    if (!call->store && cut_command_needs_nothing(command)) return CUTLINE_OK;
    if (!call->store || !*call->store) return report_missing(command, "--store DIR");
    bool may_ask_workers = command->options & CUT_ONLY(TOKEN_FILE);
    return may_ask_workers ? CUTLINE_OK : (cutline_status)cut_check_is_folder(call->store, err);
}

static cutline_status check_operands(const cut_command *command, const cut_invocation *call) {
    const char *operand =
        cut_has_option(call->options, CUT_OPTION_PUSHDOWN) ? "GRAPH" : command->operand;
    if (cut_has_option(call->options, CUT_OPTION_ROW)) operand = NULL;
    size_t least = operand ? 1 + (strchr(operand, ' ') != NULL) : 0;
    size_t most = operand && command->repeats_operand ? SIZE_MAX : least;
    if (operand && *operand == '[') least = 0, most = 1;
    if (call->operands.count > most)
        return CUT_FAIL(cut_thread_error(), CUTLINE_BAD_REQUEST,
                        "%s did not expect %s; put quotes around an argument with spaces, or see "
                        "`cutline %s --help`",
                        command->name,
                        cut_quote(cut_bytes_of_text(call->operands.items[most])).text,
                        command->name);
    return call->operands.count < least ? report_missing(command, operand) : CUTLINE_OK;
}

static cutline_status run(const cut_command *command, char **rest, cut_invocation *call) {
    if (!command->run && !(*rest && asks_for_help(*rest)))
        return CUT_FAIL(
            cut_thread_error(), CUTLINE_BAD_REQUEST,
            "%s is a part of the Python package; run `python -m cutline %s`. To install "
            "that, in Cutline's checkout run: pip install '.[%s]'",
            command->name, command->name, command->name);
    call->name = command->name;
    bool takes_flags = true;
    for (; *rest; rest++) {
        cutline_status status = CUTLINE_OK;
        if (takes_flags && asks_for_help(*rest)) return cut_print_help(command);
        if (takes_flags && strcmp(*rest, "--") == 0) {
            takes_flags = false;
        } else if (takes_flags && (strncmp(*rest, "--", 2) == 0 || strcmp(*rest, "-o") == 0)) {
            status = read_flag(command, &rest, call);
        } else {
            CUT_ARENA_PUSH(&call->options->arena, call->operands, *rest);
        }
        if (status != CUTLINE_OK) return status;
    }
    cutline_status status = check_store(command, call);
    if (status == CUTLINE_OK) status = check_operands(command, call);
    return status == CUTLINE_OK ? command->run(call) : status;
}

static cutline_status dispatch(char **arguments, cut_invocation *call) {
    const cut_command *command = NULL;
    bool is_help = !*arguments || asks_for_help(*arguments) || strcmp(*arguments, "help") == 0;
    if (is_help && !(*arguments && arguments[1])) return cut_print_help(NULL);
    if (strcmp(*arguments, "--version") == 0) return cut_print("cutline " CUTLINE_VERSION "\n");
    cutline_status status = find_command(arguments[is_help], &command);
    if (status != CUTLINE_OK) return status;
    return is_help ? cut_print_help(command) : run(command, arguments + 1, call);
}

int cutline_main(int count, char **arguments) {
    cut_exhaustion_catch();
    cut_headroom_set_ignored(true);
    cut_terminal_catch_signals();
    cut_vocabulary *callers = cut_vocabulary_set_for_process(NULL);
    char **ended = (char **)cut_alloc((size_t)count + 1, sizeof(char *));
    for (int i = 1; i < count; i++) ended[i - 1] = arguments[i];
    cut_invocation call = {.options = cut_terminal_options(),
                           .session_options = cut_terminal_options()};
    int exit_status = cut_terminal_finish(dispatch(ended, &call));
    cutline_options_free(call.options);
    cutline_options_free(call.session_options);
    free((void *)ended);
    cut_vocabulary_set_for_process(callers);
    cut_headroom_set_ignored(false);
    return count < 2 ? 2 : exit_status;
}
