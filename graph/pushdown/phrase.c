/* Fills in a dialect's phrases; dialect.h describes them. */
#include "graph/pushdown/writer.h"

/* A phrase may repeat an argument, so nested calls can grow as a power of their depth. */
enum { LONGEST_VALUE_BYTES = 1 << 20 };

typedef struct {
    cut_sql_writer *at;
    cut_type type;
    const char *const *arguments;
} filling;

static const cut_phrase *find_in(const cut_phrase *phrases, const char *name, char letter) {
    size_t size = strlen(name);
    for (; phrases->name; phrases++) {
        if (strncmp(phrases->name, name, size) != 0) continue;
        const char *rest = phrases->name + size;
        if (letter ? rest[0] == ':' && rest[1] == letter : !*rest) return phrases;
    }
    return NULL;
}

static const cut_phrase *find(const cut_sql_writer *at, const char *name, cut_type type) {
    char letter = "bifstd"[cut_type_kind(cut_type_innermost(type))];
    const cut_phrase *found = find_in(at->rules->phrases, name, letter);
    if (!found) found = find_in(cut_common_phrases, name, letter);
    if (!found) found = find_in(at->rules->phrases, name, '\0');
    return found ? found : find_in(cut_common_phrases, name, '\0');
}

bool cut_sql_has_phrase(const cut_sql_writer *at, const char *name, cut_type type) {
    return find(at, name, type) != NULL;
}

const char *cut_sql_refuse(cut_sql_writer *at, const char *advice) {
    cut_violations_add(&at->refusals, at->line, NULL,
                       CUT_SQL_TEXT(at, "%s%sthe dialect %s cannot express %s exactly; %s",
                                    at->node ? at->node->name : "", at->node ? ": " : "",
                                    cut_dialect_names[at->request->dialect], at->construct,
                                    advice ? advice : "leave it out, or export from a store"));
    return "null";
}

const char *cut_sql_bare(cut_sql_writer *at, const char *value) {
    return *value == '(' ? cut_arena_copy(at->arena, value + 1, strlen(value) - 2) : value;
}

static const char *keep(cut_sql_writer *at, cut_buffer *text) {
    const char *kept = cut_arena_copy(at->arena, cut_buffer_text(text), text->size);
    cut_buffer_free(text);
    return kept;
}

const char *cut_sql_join(cut_sql_writer *at, const cut_texts *texts, const char *between) {
    cut_buffer joined = {0};
    CUT_EACH(text, *texts)
        cut_buffer_printf(&joined, "%s%s", text > texts->items ? between : "", *text);
    return keep(at, &joined);
}

/* The first of `stops` that is outside all brackets and quotes; or else the end. */
static const char *find_outside(const char *text, const char *stops) {
    bool is_quoted = false;
    for (int depth = 0; *text; text++) {
        is_quoted ^= *text == '\'';
        if (is_quoted) continue;
        if (depth == 0 && strchr(stops, *text)) break;
        depth += (*text == '(') - (*text == ')');
    }
    return text;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool ends_with(const char *text, size_t size, const char *end) {
    return size >= strlen(end) && starts_with(text + size - strlen(end), end);
}

/* Whether a value needs no brackets between these, since no operator is beside it. */
static bool stands_alone(const cut_buffer *before, const char *after) {
    static const char *const openings[] = {"(", ", ", "when ", "then ", "else "};
    static const char *const closings[] = {")", ",", " as ", " when ", " then ", " else ", " end"};
    bool is_opened = false;
    bool is_closed = false;
    for (size_t i = 0; i < CUT_COUNT_OF(openings); i++)
        is_opened |= ends_with(before->bytes, before->size, openings[i]);
    for (size_t i = 0; i < CUT_COUNT_OF(closings); i++)
        is_closed |= starts_with(after, closings[i]);
    return is_opened && is_closed;
}

static const char *fill(const filling *with, const char *text);

static const char *fill_other_phrase(const filling *with, const char **text) {
    cut_arena *arena = with->at->arena;
    size_t size = strspn(++*text, "abcdefghijklmnopqrstuvwxyz_");
    const char *name = cut_arena_copy(arena, *text, size);
    cut_texts arguments = {0};
    *text += size;
    if (**text == '(') {
        while (**text != ')') {
            const char *start = *text + 1 + strspn(*text + 1, " ");
            *text = find_outside(start, ",)");
            CUT_ASSERT(**text);
            const char *argument =
                fill(with, cut_arena_copy(arena, start, (size_t)(*text - start)));
            CUT_ARENA_PUSH(arena, arguments, argument);
        }
        ++*text;
    }
    CUT_ARENA_PUSH(arena, arguments, NULL);
    return cut_sql_phrase(with->at, name, with->type, arguments.items);
}

/* If the text starts with an argument or another phrase, gives that and moves past it. */
static const char *fill_gap(const filling *with, const char **text) {
    if (**text == '@') return fill_other_phrase(with, text);
    if (**text != '$' || !(*text)[1] || !strchr("123456789*", (*text)[1])) return NULL;
    char which = (*text)[1];
    *text += 2;
    cut_texts all = {0};
    for (size_t i = 0; with->arguments[i]; i++) {
        if (which != '*' && i == (size_t)(which - '1')) return with->arguments[i];
        CUT_ARENA_PUSH(with->at->arena, all, cut_sql_bare(with->at, with->arguments[i]));
    }
    CUT_ASSERT(which == '*');
    return CUT_SQL_TEXT(with->at, "(%s)", cut_sql_join(with->at, &all, ", "));
}

static bool needs_brackets(const char *text, const char *filled) {
    if (starts_with(text, "case ")) return !ends_with(text, strlen(text), " end");
    return *find_outside(text, " ") || *filled == '(' || *filled == '-';
}

static const char *fill(const filling *with, const char *text) {
    cut_buffer out = {0};
    for (const char *rest = text; *rest;) {
        bool is_first = rest == text;
        const char *value = fill_gap(with, &rest);
        if (value && is_first && !*rest) return value;
        if (value)
            cut_buffer_add_text(&out,
                                stands_alone(&out, rest) ? cut_sql_bare(with->at, value) : value);
        if (!value) cut_buffer_add_byte(&out, *rest++);
    }
    const char *filled = keep(with->at, &out);
    if (strlen(filled) > LONGEST_VALUE_BYTES) {
        with->at->construct = "so long a fragment";
        return cut_sql_refuse(with->at, "split it into annotations");
    }
    return needs_brackets(text, filled) ? CUT_SQL_TEXT(with->at, "(%s)", filled) : filled;
}

const char *cut_sql_phrase(cut_sql_writer *at, const char *name, cut_type type,
                           const char *const *arguments) {
    const cut_phrase *phrase = find(at, name, type);
    return phrase && phrase->text ? fill(&(filling){at, type, arguments}, phrase->text)
                                  : cut_sql_refuse(at, NULL);
}
