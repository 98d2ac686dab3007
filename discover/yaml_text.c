#include "discover/yaml_text.h"

#include "discover/words.h"
#include "graph/variables.h"

#include <ctype.h>
#include <utf8proc.h>

enum { LINE_BYTES = 100 };

static bool prints(utf8proc_int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_ZL &&
           category != UTF8PROC_CATEGORY_ZP && character != 0xFEFF && character != 0xFFFE &&
           character != 0xFFFF;
}

/* `marks` are those that get a backslash before them. */
static const char *escape(cut_arena *arena, const char *text, const char *marks) {
    cut_buffer out = {0};
    while (*text) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
        if (strchr(marks, *text)) cut_buffer_add_byte(&out, '\\');
        if (size > 0 && prints(character)) {
            cut_buffer_add(&out, text, (size_t)size);
        } else {
            cut_buffer_printf(&out, "\\u%04X", size > 0 ? character : (unsigned char)*text);
        }
        text += CUT_MAX(size, 1);
    }
    const char *escaped = cut_arena_printf(arena, "%s", cut_buffer_text(&out));
    cut_buffer_free(&out);
    return escaped;
}

const char *cut_printable(cut_arena *arena, const char *text) { return escape(arena, text, ""); }

/* Cutline reads `no` and `12` as text, but other readers of YAML would not. */
static bool may_be_plain(const char *text) {
    for (const char *at = text; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("_./-", *at)) return false;
    }
    return (isalpha((unsigned char)*text) || *text == '/' || strncmp(text, "../", 3) == 0) &&
           !cut_word_is_among(cut_bytes_of_text(text), "null true false yes no on off");
}

const char *cut_yaml_verbatim(cut_arena *arena, const char *text) {
    return may_be_plain(text) ? text
                              : cut_arena_printf(arena, "\"%s\"", escape(arena, text, "\"\\"));
}

const char *cut_yaml_scalar(cut_arena *arena, const char *text) {
    cut_buffer escaped = {0};
    cut_add_with_variables_escaped(&escaped, text);
    const char *scalar =
        cut_yaml_verbatim(arena, cut_arena_printf(arena, "%s", cut_buffer_text(&escaped)));
    cut_buffer_free(&escaped);
    return scalar;
}

void cut_yaml_add_comment(cut_buffer *out, cut_arena *arena, int indent, const char *text) {
    size_t room = LINE_BYTES - (size_t)indent - strlen("# ");
    for (text = cut_printable(arena, text); *text;) {
        size_t size = strlen(text);
        const char *gap = size > room ? memrchr(text, ' ', room + 1) : NULL;
        if (size > room) size = gap ? (size_t)(gap - text) : strcspn(text, " ");
        cut_buffer_printf(out, "%*s# %.*s\n", indent, "", (int)size, text);
        text += size + (text[size] == ' ');
    }
}

/* The size of the text up to and with its first comma that is outside quotes. */
static size_t measure_item(const char *yaml) {
    size_t size = 0;
    for (bool is_quoted = false; yaml[size] && (is_quoted || yaml[size] != ','); size++) {
        is_quoted ^= yaml[size] == '"';
        size += yaml[size] == '\\';
    }
    return size + (yaml[size] == ',');
}

void cut_yaml_add_wrapped(cut_buffer *out, const char *lead, const char *yaml) {
    size_t line_start = out->size;
    cut_buffer_add_text(out, lead);
    for (const char *item = yaml; *item; item += measure_item(item)) {
        if (item > yaml && out->size - line_start + measure_item(item) > LINE_BYTES) {
            line_start = out->size + 1;
            cut_buffer_printf(out, "\n%*s", (int)strlen(lead), "");
        }
        cut_buffer_add(out, item, measure_item(item));
    }
    cut_buffer_add_byte(out, '\n');
}

static void add_settings(cut_buffer *out, cut_arena *arena, const char *key,
                         const cut_settings *settings) {
    if (settings->count > 0) cut_buffer_printf(out, "%s:\n", key);
    CUT_EACH(setting, *settings)
        cut_buffer_printf(out, "  %s: %s\n", cut_yaml_verbatim(arena, setting->name),
                          cut_yaml_verbatim(arena, setting->value));
}

void cut_yaml_add_clients(cut_buffer *out, cut_arena *arena, const cut_client_settings *clients) {
    add_settings(out, arena, "kafka", &clients->kafka);
    add_settings(out, arena, "registry", &clients->registry);
}
