#include "graph/rules/violations.h"

#include "base/buffer.h"

void cut_violations_add(cut_violations *violations, int line, const char *rule,
                        const char *message) {
    cut_arena *arena = violations->arena;
    const char *text = rule && line > 0 ? cut_arena_printf(arena, "%.1500s [%s]", message, rule)
                                        : cut_arena_printf(arena, "%.1500s", message);
    CUT_ARENA_PUSH(arena, violations->list, (cut_violation){line, text});
}

static int compare(const void *left, const void *right) {
    const cut_violation *a = left;
    const cut_violation *b = right;
    return a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                              : strcmp(a->text, b->text);
}

cut_status cut_violations_report(cut_violations *violations, const char *path, cut_error *err) {
    if (violations->list.count == 0) return CUT_OK;
    qsort(violations->list.items, violations->list.count, sizeof(cut_violation), compare);
    cut_buffer text = {0};
    size_t untold = 0;
    CUT_EACH(each, violations->list) {
        if (each > violations->list.items && compare(each, each - 1) == 0) continue;
        /* Half of the message is left for the last line, and for what callers put before it. */
        if (text.size > sizeof err->message / 2) {
            untold++;
            continue;
        }
        if (text.size > 0) cut_buffer_add_byte(&text, '\n');
        if (each->line > 0) cut_buffer_printf(&text, "%s:%d: ", path, each->line);
        cut_buffer_add_text(&text, each->text);
    }
    if (untold > 0) cut_buffer_printf(&text, "\nand %zu more", untold);
    cut_error_set(err, "%s", cut_buffer_text(&text));
    cut_buffer_free(&text);
    return CUT_BAD_REQUEST;
}
