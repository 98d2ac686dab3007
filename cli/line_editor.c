#include "cli/line_editor.h"

#include <ctype.h>
#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <strings.h>
#include <unistd.h>

enum { REMEMBERED_ENTRIES = 1000 };

struct cut_line_editor {
    EditLine *line; /* NULL when the input is not a terminal. */
    History *history;
    cut_buffer history_path;
    const cut_word_list *words;
    const char *prompt;
    char *piped;
    size_t piped_room;
};

static cut_line_editor *editor_of(EditLine *line) {
    void *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *prompt_of(EditLine *line) { return editor_of(line)->prompt; }

static void list_matches(const cut_word_list *words, cut_bytes typed) {
    CUT_EACH(word, *words) {
        if (strncasecmp(*word, typed.bytes, typed.size) == 0) printf("%s  ", *word);
    }
}

/* Adds as much as all of the matching words share, or else lists them. */
static unsigned char complete(EditLine *line, int key) {
    (void)key;
    const cut_word_list *words = editor_of(line)->words;
    const LineInfo *info = el_line(line);
    const char *start = info->cursor;
    while (start > info->buffer &&
           (isalnum((unsigned char)start[-1]) || start[-1] == '_' || start[-1] == '\\'))
        start--;
    cut_bytes typed = {start, (size_t)(info->cursor - start)};
    cut_bytes shared = {0};
    CUT_EACH(word, *words) {
        if (strncasecmp(*word, typed.bytes, typed.size) != 0) continue;
        if (!shared.bytes) shared = cut_bytes_of_text(*word);
        while (strncasecmp(*word, shared.bytes, shared.size) != 0) shared.size--;
    }
    if (!shared.bytes) return CC_ERROR;
    if (shared.size == typed.size) {
        putchar('\n');
        list_matches(words, typed);
        putchar('\n');
        return CC_REDISPLAY;
    }
    char *rest = strndup(shared.bytes + typed.size, shared.size - typed.size);
    el_insertstr(line, rest);
    free(rest);
    return CC_REFRESH;
}

cut_line_editor *cut_line_editor_new(const cut_word_list *words) {
    cut_line_editor *editor = cut_alloc(1, sizeof *editor);
    editor->words = words;
    if (!isatty(STDIN_FILENO)) return editor;
    (void)setlocale(LC_CTYPE, "");
    HistEvent event;
    editor->history = history_init();
    history(editor->history, &event, H_SETSIZE, REMEMBERED_ENTRIES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    if (getenv("HOME"))
        cut_buffer_printf(&editor->history_path, "%s/.cutline_history", getenv("HOME"));
    history(editor->history, &event, H_LOAD, cut_buffer_text(&editor->history_path));
    editor->line = el_init("cutline", stdin, stdout, stderr);
    el_set(editor->line, EL_CLIENTDATA, editor);
    el_set(editor->line, EL_EDITOR, "emacs");
    el_set(editor->line, EL_PROMPT, prompt_of);
    el_set(editor->line, EL_HIST, history, editor->history);
    el_set(editor->line, EL_ADDFN, "complete", "Complete a name", complete);
    el_set(editor->line, EL_BIND, "^I", "complete", NULL);
    return editor;
}

const char *cut_line_editor_read(cut_line_editor *editor, const char *prompt, bool *is_dropped) {
    *is_dropped = false;
    if (!editor->line)
        return getline(&editor->piped, &editor->piped_room, stdin) < 0 ? NULL : editor->piped;
    editor->prompt = prompt;
    int count = 0;
    el_resize(editor->line);
    const char *line = el_gets(editor->line, &count);
    *is_dropped = !line && count < 0 && errno == EINTR;
    if (!line) putchar('\n');
    return *is_dropped ? "" : line;
}

void cut_line_editor_remember(cut_line_editor *editor, const char *entry) {
    if (!editor->line) return;
    HistEvent event;
    history(editor->history, &event, H_ENTER, entry);
    history(editor->history, &event, H_SAVE, cut_buffer_text(&editor->history_path));
}

void cut_line_editor_free(cut_line_editor *editor) {
    if (editor->line) {
        el_end(editor->line);
        history_end(editor->history);
    }
    cut_buffer_free(&editor->history_path);
    free(editor->piped);
    free(editor);
}
