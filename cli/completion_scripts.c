/* cli/completion_scripts.c: the completions in the languages of bash, zsh and fish. */
#include "cli/completions.h"

/* For a place between single quotes. Each of `marks` gets a backslash before it. */
static void add_quoted(cut_buffer *out, const char *text, const char *marks) {
    for (; *text; text++) {
        if (strchr(marks, *text)) cut_buffer_add_byte(out, '\\');
        *text == '\'' ? cut_buffer_add_text(out, "'\\''") : cut_buffer_add_byte(out, *text);
    }
}

static void add_bash_offer(cut_buffer *out, cut_offer offer) {
    if (offer.kind == CUT_OFFER_WORDS) cut_buffer_printf(out, " words='%s'", offer.words);
    if (offer.kind == CUT_OFFER_FILES) cut_buffer_add_text(out, " compopt -o default");
    if (offer.kind == CUT_OFFER_FOLDERS) cut_buffer_add_text(out, " compopt -o dirnames");
    cut_buffer_add_text(out, " ;;\n");
}

static void add_bash_command(cut_buffer *out, const cut_completed_command *command) {
    cut_buffer_printf(out, "    %s)\n        case $previous,$word in\n", command->name);
    CUT_EACH(flag, command->flags) {
        if (!flag->takes_value) continue;
        cut_buffer_printf(out, "        --%s,*", flag->name);
        if (flag->letter) cut_buffer_printf(out, " | -%c,*", flag->letter);
        cut_buffer_add_byte(out, ')');
        add_bash_offer(out, flag->value);
    }
    cut_buffer_add_text(out, "        *,-*) words='");
    CUT_EACH(flag, command->flags) cut_buffer_printf(out, " --%s", flag->name);
    cut_buffer_add_text(out, "' ;;\n        *)");
    add_bash_offer(out, command->operands);
    cut_buffer_add_text(out, "        esac ;;\n");
}

void cut_write_bash_completions(const cut_completed_commands *commands, cut_buffer *out) {
    cut_buffer_add_text(out, "_cutline() {\n"
                             "    local word=$2 previous=${COMP_WORDS[COMP_CWORD-1]} words=\n"
                             "    local command=${COMP_WORDS[1]}\n"
                             "    # bash makes three words of --flag=value.\n"
                             "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}\n"
                             "    ((COMP_CWORD == 1)) && command=\n"
                             "    case $command in\n"
                             "    '') words='");
    CUT_EACH(command, *commands) cut_buffer_printf(out, " %s", command->name);
    cut_buffer_add_text(out, "'\n        [[ $word == -* ]] && words='--help --version' ;;\n");
    CUT_EACH(command, *commands) add_bash_command(out, command);
    cut_buffer_add_text(out, "    esac\n"
                             "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                             "}\n"
                             "complete -F _cutline cutline\n");
}

static void add_zsh_offer(cut_buffer *out, const char *what, cut_offer offer) {
    cut_buffer_printf(out, ":%s:", what);
    if (offer.kind == CUT_OFFER_NOTHING) cut_buffer_add_byte(out, ' ');
    if (offer.kind == CUT_OFFER_WORDS) cut_buffer_printf(out, "(%s)", offer.words);
    if (offer.kind == CUT_OFFER_FILES) cut_buffer_add_text(out, "_files");
    if (offer.kind == CUT_OFFER_FOLDERS) cut_buffer_add_text(out, "_files -/");
}

static void add_zsh_flag(cut_buffer *out, const cut_completed_flag *flag, bool is_short) {
    if (is_short) cut_buffer_printf(out, "        '-%c[", flag->letter);
    if (!is_short)
        cut_buffer_printf(out, "        '*--%s%s[", flag->name, flag->takes_value ? "=" : "");
    add_quoted(out, flag->help, "[]:\\");
    cut_buffer_add_byte(out, ']');
    if (flag->takes_value) add_zsh_offer(out, flag->name, flag->value);
    cut_buffer_add_text(out, "' \\\n");
}

static void add_zsh_command(cut_buffer *out, const cut_completed_command *command) {
    cut_buffer_printf(out, "    %s) _arguments -S \\\n", command->name);
    CUT_EACH(flag, command->flags) {
        add_zsh_flag(out, flag, false);
        if (flag->letter) add_zsh_flag(out, flag, true);
    }
    cut_buffer_add_text(out, "        '*");
    add_zsh_offer(out, "argument", command->operands);
    cut_buffer_add_text(out, "' ;;\n");
}

void cut_write_zsh_completions(const cut_completed_commands *commands, cut_buffer *out) {
    cut_buffer_add_text(out, "#compdef cutline\n_cutline() {\n    local -a names=(\n");
    CUT_EACH(command, *commands) {
        cut_buffer_printf(out, "        '%s:", command->name);
        add_quoted(out, command->summary, "\\");
        cut_buffer_add_text(out, "'\n");
    }
    cut_buffer_add_text(out, "    )\n"
                             "    if ((CURRENT == 2)); then\n"
                             "        [[ $PREFIX == -* ]] && names=(--help --version)\n"
                             "        _describe command names\n"
                             "        return\n"
                             "    fi\n"
                             "    shift words\n"
                             "    ((CURRENT--))\n"
                             "    case $words[1] in\n");
    CUT_EACH(command, *commands) add_zsh_command(out, command);
    cut_buffer_add_text(out, "    esac\n"
                             "}\n"
                             "# This file may be loaded from $fpath, or be sourced.\n"
                             "if [[ $funcstack[1] == _cutline ]]; then\n"
                             "    _cutline \"$@\"\n"
                             "else\n"
                             "    compdef _cutline cutline\n"
                             "fi\n");
}

static void add_fish_offer(cut_buffer *out, cut_offer offer) {
    cut_buffer_add_text(out, offer.kind == CUT_OFFER_FILES ? " -F" : " -f");
    if (offer.kind == CUT_OFFER_WORDS) cut_buffer_printf(out, " -a '%s'", offer.words);
    if (offer.kind == CUT_OFFER_FOLDERS)
        cut_buffer_add_text(out, " -a '(__fish_complete_directories)'");
}

static void add_fish_help(cut_buffer *out, const char *help) {
    cut_buffer_add_text(out, " -d '");
    add_quoted(out, help, "\\");
    cut_buffer_add_text(out, "'\n");
}

static void add_fish_command(cut_buffer *out, const cut_completed_command *command) {
    cut_buffer_printf(out, "complete -c cutline -n __cutline_is_at -f -a %s", command->name);
    add_fish_help(out, command->summary);
    cut_buffer_printf(out, "complete -c cutline -n '__cutline_takes_operand %s", command->name);
    CUT_EACH(flag, command->flags) {
        if (flag->takes_value) cut_buffer_printf(out, " --%s", flag->name);
    }
    cut_buffer_add_byte(out, '\'');
    add_fish_offer(out, command->operands);
    cut_buffer_add_byte(out, '\n');
    CUT_EACH(flag, command->flags) {
        cut_buffer_printf(out, "complete -c cutline -n '__cutline_is_at %s' -l %s", command->name,
                          flag->name);
        if (flag->letter) cut_buffer_printf(out, " -s %c", flag->letter);
        if (flag->takes_value) cut_buffer_add_text(out, " -r");
        if (flag->takes_value) add_fish_offer(out, flag->value);
        add_fish_help(out, flag->help);
    }
}

void cut_write_fish_completions(const cut_completed_commands *commands, cut_buffer *out) {
    cut_buffer_add_text(
        out, "# Whether the line has this command; with no argument, whether it has none yet.\n"
             "function __cutline_is_at\n"
             "    set -l typed (commandline -opc)\n"
             "    test \"$typed[2]\" = \"$argv[1]\"\n"
             "end\n"
             "# After the command come those of its flags that take a value.\n"
             "function __cutline_takes_operand\n"
             "    __cutline_is_at $argv[1]; and not contains -- (commandline -opc)[-1] $argv[2..]\n"
             "    and not string match -q -- '-*' (commandline -ct)\n"
             "end\n"
             "complete -c cutline -n __cutline_is_at -l help -d 'List the commands.'\n"
             "complete -c cutline -n __cutline_is_at -l version -d 'Name the release.'\n");
    CUT_EACH(command, *commands) add_fish_command(out, command);
}
