/* cli/shell.c: a session at a prompt. */
#include "api/cuts.h"
#include "api/session.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "base/vocabulary.h"
#include "cli/command.h"
#include "cli/line_editor.h"
#include "cli/shell_tables.h"
#include "cli/terminal.h"
#include "graph/sql/syntax.h"

#include <stdio.h>
#include <unistd.h>

static const char help[] =
    "A query ends with a semicolon:\n"
    "  select * from features where ... order by ... limit 10;\n"
    "  select KEY, sum(...) from NODE group by KEY;\n\n"
    "\\slice 12.34%      only this share of the entities\n"
    "\\slice keys a,b    only these\n"
    "\\slice off         all that the store holds\n"
    "\\cut T             the cut; `off` for the graph's, or now\n"
    "\\history on        a row for each event; `off` to stop\n"
    "\\since T           only the entities with a row since T; `off` to stop\n"
    "\\complete T        the data is whole up to T, for labels; `off` for the watermarks\n"
    "\\d                 the tables; with a name, its columns\n"
    "\\refresh           see what was ingested since the shell began\n"
    "\\q                 leave, as Ctrl-D does\n";

enum { SLICE, CUT, HISTORY, SINCE, COMPLETE, DESCRIBE, REFRESH, QUIT, HELP };
static const char *const commands[] = {"\\slice", "\\cut",     "\\history", "\\since", "\\complete",
                                       "\\d",     "\\refresh", "\\q",       "\\?",     NULL};

typedef struct {
    cutline_session *session;
    bool history, is_done;
    char *since, *complete_until; /* As typed; or NULL. */
    cut_word_list words;
    cut_buffer statement, prompt;
    bool is_in_quotes; /* At the statement's end. */
    cut_line_editor *editor;
} shell;

/* Flags that the shell was started with, or that belong to other commands, keep their names. */
static cut_term_name name_in_shell(const char *term) {
    static const char *const names[] = {"--changed-since",
                                        "\\since", //
                                        "--complete-until",
                                        "\\complete", //
                                        "--cut",
                                        "\\cut", //
                                        "--history",
                                        "\\history on", //
                                        "--slice-keys",
                                        "\\slice keys", //
                                        "--slice-percent",
                                        "\\slice", //
                                        NULL};
    cut_term_name name = cut_vocabulary_look_up(names, term);
    if (!*name.text && strcmp(term, "--final-only") != 0)
        (void)snprintf(name.text, sizeof name.text, term[0] == '-' ? "%s" : "`%s`", term);
    return name;
}

static void list_words(shell *self) {
    self->words.count = 0;
    for (size_t i = 0; commands[i]; i++) CUT_PUSH(self->words, commands[i]);
    cut_shell_list_words(cut_session_plan(self->session), &self->words);
}

static cutline_status set_slice(shell *self, cutline_options *options, const char *argument) {
    cutline_session *session = self->session;
    bool has_keys = strncmp(argument, "keys ", strlen("keys ")) == 0;
    cutline_status status =
        strcmp(argument, "off") == 0
            ? CUTLINE_OK
            : cutline_options_set(options, has_keys ? "slice-keys" : "slice-percent",
                                  has_keys ? argument + strlen("keys ") : argument);
    char cut[CUT_TIMESTAMP_TEXT_BYTES];
    cut_timestamp_format(session->cut_us, cut);
    if (status == CUTLINE_OK && session->has_cut) status = cutline_options_set(options, "cut", cut);
    return status == CUTLINE_OK ? cutline_session_set_defaults(session, options) : status;
}

static cutline_status set_cut(shell *self, cutline_options *options, const char *argument) {
    cutline_session *session = self->session;
    const cut_plan *plan = cut_session_plan(session);
    if (*argument) {
        cutline_status status = strcmp(argument, "off") == 0
                                    ? CUTLINE_OK
                                    : cutline_options_set(options, "cut", argument);
        if (status == CUTLINE_OK)
            status = (cutline_status)cut_options_time(options, CUT_OPTION_CUT, plan,
                                                      &session->cut_us, cut_thread_error());
        if (status != CUTLINE_OK) return status;
        session->has_cut = cut_has_option(options, CUT_OPTION_CUT);
    }
    char cut[CUT_TIMESTAMP_TEXT_BYTES] = "now";
    if (session->has_cut || plan->has_cut_date)
        cut_timestamp_format(session->has_cut ? session->cut_us : plan->cut_date_us, cut);
    printf("the cut is %s\n", cut);
    return CUTLINE_OK;
}

static cutline_status set_time(const shell *self, cutline_options *options, cut_option option,
                               const char *argument, char **kept) {
    bool is_off = strcmp(argument, "off") == 0;
    cutline_status status =
        is_off ? CUTLINE_OK : cutline_options_set(options, cut_option_names[option], argument);
    if (status == CUTLINE_OK)
        status = (cutline_status)cut_options_time(options, option, cut_session_plan(self->session),
                                                  &(int64_t){0}, cut_thread_error());
    if (status != CUTLINE_OK) return status;
    free(*kept);
    *kept = is_off ? NULL : cut_copy_text(argument);
    return CUTLINE_OK;
}

static cutline_status run_command(shell *self, cutline_options *options, char *line) {
    static const char *const switches[] = {"off", "on", NULL};
    const char *name = strsep(&line, " \t");
    const char *argument = line ? line + strspn(line, " \t") : "";
    int choice = 0;
    switch (cut_choose("command", name, commands, cut_thread_error())) {
    case SLICE: return set_slice(self, options, argument);
    case CUT: return set_cut(self, options, argument);
    case SINCE: return set_time(self, options, CUT_OPTION_CHANGED_SINCE, argument, &self->since);
    case COMPLETE:
        return set_time(self, options, CUT_OPTION_COMPLETE_UNTIL, argument, &self->complete_until);
    case HISTORY:
        choice = cut_choose("setting", argument, switches, cut_thread_error());
        if (choice >= 0) self->history = choice;
        return choice < 0 ? CUTLINE_BAD_REQUEST : CUTLINE_OK;
    case DESCRIBE:
        if (*argument) return cut_shell_print_columns(cut_session_plan(self->session), argument);
        cut_shell_print_tables(self->session);
        return CUTLINE_OK;
    case REFRESH: return cutline_session_refresh(self->session);
    case QUIT: self->is_done = true; return CUTLINE_OK;
    case HELP: return cut_print(help);
    default: return CUTLINE_BAD_REQUEST;
    }
}

static cutline_status run_query(const shell *self, cutline_options *options, const char *sql) {
    int64_t start_us = cut_steady_us();
    cutline_options_set(options, "format", "table");
    if (self->history) cutline_options_set(options, "history", NULL);
    if (self->since) cutline_options_set(options, "changed-since", self->since);
    if (self->complete_until) cutline_options_set(options, "complete-until", self->complete_until);
    cutline_status status = cutline_query(self->session, sql, options, NULL);
    if (status == CUTLINE_OK) printf("%.1f ms\n", (double)(cut_steady_us() - start_us) / 1000);
    return status;
}

static const char *make_prompt(shell *self) {
    const cut_slice *slice =
        self->session->slice ? self->session->slice : cut_store_slice(self->session->view->store);
    self->prompt.size = 0;
    cut_buffer_add_text(&self->prompt, slice ? "cutline " : "cutline");
    if (slice) cut_slice_describe(slice, &self->prompt);
    cut_buffer_printf(&self->prompt, "%s%s%s ", self->history ? " history" : "",
                      self->since ? " since" : "", self->statement.size > 0 ? "|" : ">");
    return cut_buffer_text(&self->prompt);
}

/* A line that is a command, as the shell spells it; else NULL. The caller frees it. */
static char *command_in(const shell *self, const char *line, bool is_in_quotes) {
    static const char *const words[][2] = {{"quit", "\\q"}, {"exit", "\\q"}, {"help", "\\?"}};
    cut_bytes text = cut_bytes_trim(cut_bytes_of_text(line));
    while (text.size > 0 && strchr("; \t\r\n", text.bytes[text.size - 1])) text.size--;
    for (size_t i = 0; self->statement.size == 0 && i < CUT_COUNT_OF(words); i++) {
        if (cut_bytes_equal(text, cut_bytes_of_text(words[i][0])))
            return cut_copy_text(words[i][1]);
    }
    return text.size > 0 && text.bytes[0] == '\\' && !is_in_quotes ? strndup(text.bytes, text.size)
                                                                   : NULL;
}

static cutline_status run_text(shell *self, char *text, bool is_command) {
    cut_line_editor_remember(self->editor, text);
    cutline_options *options = cut_terminal_options();
    cutline_status status =
        is_command ? run_command(self, options, text) : run_query(self, options, text);
    cutline_options_free(options);
    free(text);
    (void)fflush(stdout);
    list_words(self);
    return status;
}

/* Drops the statement's first `size` bytes, and the blanks and line comments after them. */
static void drop_start(cut_buffer *statement, size_t size) {
    const char *rest = cut_buffer_text(statement) + size;
    while (strncmp(rest += strspn(rest, " \t\r\n"), "--", 2) == 0) rest += strcspn(rest, "\n");
    statement->size = strlen(rest);
    memmove(statement->bytes, rest, statement->size);
}

static cutline_status take_line(shell *self, const char *line) {
    cut_buffer *statement = &self->statement;
    char *command = command_in(self, line, statement->size > 0 && self->is_in_quotes);
    if (command) return run_text(self, command, true);
    cut_buffer_add_text(statement, line);
    drop_start(statement, 0);
    cutline_status status = CUTLINE_OK;
    for (size_t size = 0;
         status == CUTLINE_OK &&
         (size = cut_statement_size(cut_buffer_text(statement), &self->is_in_quotes));) {
        if (size > 1) status = run_text(self, strndup(statement->bytes, size), false);
        drop_start(statement, status == CUTLINE_OK ? size : statement->size);
    }
    return status;
}

/* A script stops at its first error; a person goes on. */
static cutline_status converse(shell *self) {
    bool is_script = !isatty(STDIN_FILENO);
    if (!is_script)
        puts("End a query with a semicolon. \\? lists the commands, and Tab completes names.");
    list_words(self);
    self->editor = cut_line_editor_new(&self->words);
    cutline_status status = CUTLINE_OK;
    while (status == CUTLINE_OK && !self->is_done && !cut_terminal_was_told_to_end()) {
        cut_terminal_forget_interrupt();
        bool is_dropped = false;
        const char *line = cut_line_editor_read(self->editor, make_prompt(self), &is_dropped);
        self->is_done = !line;
        if (is_dropped) self->statement.size = 0;
        if (line) status = take_line(self, line);
        if (!line && is_script && self->statement.size > 0)
            status = run_text(self, cut_copy_text(cut_buffer_text(&self->statement)), false);
        if (is_script) continue;
        cut_terminal_finish(status);
        status = CUTLINE_OK;
    }
    cut_line_editor_free(self->editor);
    return status;
}

cutline_status cut_run_shell(const cut_invocation *call) {
    const char *complete_until = call->options->values[CUT_OPTION_COMPLETE_UNTIL];
    shell self = {.complete_until = complete_until ? cut_copy_text(complete_until) : NULL};
    call->options->given &= ~CUT_ONLY(COMPLETE_UNTIL);
    cutline_status status = cutline_session_open(call->store, call->session_options, &self.session);
    if (status == CUTLINE_OK) status = cutline_session_set_defaults(self.session, call->options);
    cut_vocabulary_set_for_thread(name_in_shell);
    if (status == CUTLINE_OK) status = converse(&self);
    cut_vocabulary_set_for_thread(NULL);
    cutline_session_free(self.session);
    cut_buffer_free(&self.statement);
    cut_buffer_free(&self.prompt);
    free((void *)self.words.items);
    free(self.since);
    free(self.complete_until);
    return status;
}
