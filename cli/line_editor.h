/* cli/line_editor.h: the shell's input, through libedit: editing, history and completion. */
#ifndef CUT_CLI_LINE_EDITOR_H
#define CUT_CLI_LINE_EDITOR_H

#include "base/buffer.h"

typedef CUT_LIST(const char *) cut_word_list;
typedef struct cut_line_editor cut_line_editor;

/* Borrows the words that Tab completes, which may change between lines. */
cut_line_editor *cut_line_editor_new(const cut_word_list *words);
/* Lends a line until the next call; NULL at the end. After Ctrl-C, it is empty and *is_dropped is
 * set. */
const char *cut_line_editor_read(cut_line_editor *editor, const char *prompt, bool *is_dropped);
void cut_line_editor_remember(cut_line_editor *editor, const char *entry);
void cut_line_editor_free(cut_line_editor *editor);

#endif
