#include "graph/sql/syntax.h"

#include <string.h>

static cut_syntax *keep(cut_arena *arena, cut_syntax syntax) {
    return memcpy(CUT_ARRAY(arena, cut_syntax, 1), &syntax, sizeof syntax);
}

cut_syntax *cut_syntax_column(cut_arena *arena, const char *name) {
    return keep(arena, (cut_syntax){.kind = CUT_SYNTAX_COLUMN, .name = name});
}

cut_syntax *cut_syntax_literal(cut_arena *arena, cut_type type, cut_cell value) {
    return keep(arena, (cut_syntax){.kind = CUT_SYNTAX_LITERAL, .type = type, .value = value});
}

cut_syntax *cut_syntax_text(cut_arena *arena, const char *text) {
    cut_cell value = {.string = cut_string_new(arena, text, strlen(text))};
    return cut_syntax_literal(arena, CUT_STRING, value);
}

cut_syntax *cut_syntax_cast(cut_arena *arena, const cut_syntax *value, cut_type type) {
    cut_syntax *cast = cut_syntax_call(arena, "cast", value, NULL, NULL);
    cast->kind = CUT_SYNTAX_CAST;
    cast->type = type;
    return cast;
}

cut_syntax *cut_syntax_call(cut_arena *arena, const char *name, const cut_syntax *first,
                            const cut_syntax *second, const cut_syntax *third) {
    const cut_syntax *given[] = {first, second, third, NULL};
    cut_syntax *call = keep(arena, (cut_syntax){.kind = CUT_SYNTAX_CALL, .name = name});
    call->arguments = memcpy(cut_arena_alloc(arena, sizeof given), given, sizeof given);
    while (given[call->count]) call->count++;
    return call;
}
