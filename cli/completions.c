#include "cli/completions.h"

#include "base/suggest.h"

#include <fnmatch.h>

static const char *const shells[] = {"bash", "zsh", "fish", NULL};

static cut_offer with_word(cut_offer offer, const char *word, size_t size, cut_arena *arena) {
    return (cut_offer){CUT_OFFER_WORDS,
                       cut_arena_printf(arena, "%s%s%.*s", offer.words ? offer.words : "",
                                        offer.words ? " " : "", (int)size, word)};
}

/* The items of a list in a help text, such as "csv (the default), jsonl or avro; ...". */
static cut_offer offer_listed(const char *list, cut_arena *arena) {
    cut_offer offer = {0};
    while (list) {
        list += strspn(list, " ,\n");
        size_t size = strspn(list, "abcdefghijklmnopqrstuvwxyz");
        cut_bytes word = {list, size};
        if (*list == '(') {
            list = strchr(list, ')') + 1;
            continue;
        }
        if (size == 0 || cut_bytes_equal(word, cut_bytes_of_text("which"))) break;
        if (!cut_bytes_equal(word, cut_bytes_of_text("or")))
            offer = with_word(offer, list, size, arena);
        list += size;
    }
    return offer;
}

static const char *text_after(const char *text, const char *start) {
    const char *found = strstr(text, start);
    return found ? found + strlen(start) : NULL;
}

/* By the word that stands for the value in the help. */
static cut_offer offer_paths(const char *usage) {
    bool is_path =
        usage && fnmatch("*@(FILE|GRAPH|URI|DIR|FOLDER|BACKUP|LOG)*", usage, FNM_EXTMATCH) == 0;
    return (cut_offer){is_path ? CUT_OFFER_FILES : CUT_OFFER_NOTHING, NULL};
}

static cut_completed_flag describe_flag(const cut_command *command, cut_option option,
                                        cut_arena *arena) {
    const char *usage = cut_flag_help[option][0];
    cut_completed_flag flag = {cut_option_names[option], cut_flag_help[option][1], 0,
                               cut_option_takes_value(option), offer_paths(usage)};
    if (usage[1] != '-') flag.letter = usage[1];
    if (option == CUT_OPTION_DIALECT) flag.value = offer_listed(flag.help, arena);
    if (option == CUT_OPTION_FORMAT) {
        flag.help = "the format to write";
        flag.value = offer_listed(text_after(command->help, "Formats: "), arena);
    }
    return flag;
}

static cut_completed_command describe_command(const cut_command *command, cut_arena *arena) {
    cut_completed_command described = {command->name, command->summary,
                                       .operands = offer_paths(command->operand)};
    if (command->options & CUT_ONLY(PUSHDOWN)) described.operands.kind = CUT_OFFER_FILES;
    for (size_t i = 0; command->run == cut_run_completions && shells[i]; i++)
        described.operands = with_word(described.operands, shells[i], strlen(shells[i]), arena);
    if (command->needs_store)
        CUT_ARENA_PUSH(arena, described.flags,
                       (cut_completed_flag){
                           "store", "the store's folder", 0, true, {CUT_OFFER_FOLDERS, NULL}});
    for (int option = 0; option < CUT_OPTIONS; option++) {
        if (command->options >> option & 1)
            CUT_ARENA_PUSH(arena, described.flags, describe_flag(command, option, arena));
    }
    CUT_ARENA_PUSH(arena, described.flags,
                   (cut_completed_flag){.name = "help", .help = "describe this command"});
    return described;
}

static cut_completed_commands describe_commands(cut_arena *arena) {
    cut_completed_commands commands = {0};
    cut_completed_command help = {.name = "help", .summary = "Describe a command."};
    for (const cut_command *command = cut_commands; command->name; command++) {
        CUT_ARENA_PUSH(arena, commands, describe_command(command, arena));
        help.operands = with_word(help.operands, command->name, strlen(command->name), arena);
    }
    CUT_ARENA_PUSH(arena, commands, help);
    return commands;
}

cutline_status cut_run_completions(const cut_invocation *call) {
    static void (*const writers[])(const cut_completed_commands *, cut_buffer *) = {
        cut_write_bash_completions, cut_write_zsh_completions, cut_write_fish_completions};
    int shell = cut_choose("shell", call->operands.items[0], shells, cut_thread_error());
    if (shell < 0) return CUTLINE_BAD_REQUEST;
    cut_completed_commands commands = describe_commands(&call->options->arena);
    cut_buffer script = {0};
    writers[shell](&commands, &script);
    cutline_status status = cut_print(cut_buffer_text(&script));
    cut_buffer_free(&script);
    return status;
}
