/* Writes the values of a graph's variables into its text, and leaves all else as it is. */
#include "graph/file/substitution.h"

#include <utf8proc.h>

/* libyaml's marks count characters, from after any byte order mark. */
typedef struct {
    const char *at;
    size_t index;
} text_position;

static const char *advance_to(text_position *position, yaml_mark_t mark) {
    for (; position->index < mark.index && *position->at; position->index++) {
        position->at++;
        while ((*position->at & 0xC0) == 0x80) position->at++;
    }
    return position->at;
}

static bool needs_escape(utf8proc_int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
           category == UTF8PROC_CATEGORY_ZP || character == 0xFEFF || character == 0xFFFE ||
           character == 0xFFFF;
}

static void add_escaped(cut_buffer *out, const char *text) {
    while (*text) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)text, -1, &character);
        CUT_ASSERT(size > 0);
        if (character == '"' || character == '\\') cut_buffer_add_byte(out, '\\');
        if (needs_escape(character)) {
            cut_buffer_printf(out, "\\u%04X", character);
        } else {
            cut_buffer_add(out, text, (size_t)size);
        }
        text += size;
    }
}

/* It takes as many lines as the token did, so that messages name the lines of the user's file. A
 * block's token ends at the start of the next line, and any other where its line may go on. */
static void add_quoted(cut_buffer *out, const char *value, const yaml_token_t *token) {
    size_t breaks = token->end_mark.line - token->start_mark.line;
    bool ends_line = token->end_mark.column == 0;
    cut_buffer_add_byte(out, '"');
    add_escaped(out, value);
    for (size_t i = 0; !ends_line && i < breaks; i++)
        cut_buffer_printf(out, "\\\n%*s", i + 1 < breaks ? 0 : (int)token->start_mark.column, "");
    cut_buffer_add_byte(out, '"');
    for (size_t i = 0; ends_line && i < breaks; i++) cut_buffer_add_byte(out, '\n');
}

/* A node's own marks take in its anchor, which must stay. The caller deletes the token. */
static yaml_token_t find_token(yaml_parser_t *parser, const yaml_node_t *scalar) {
    for (yaml_token_t token;; yaml_token_delete(&token)) {
        CUT_ASSERT(yaml_parser_scan(parser, &token) && token.type != YAML_STREAM_END_TOKEN);
        if (token.type == YAML_SCALAR_TOKEN && token.end_mark.index == scalar->end_mark.index)
            return token;
    }
}

void cut_add_substituted_text(const cut_substitution *substitution, const char *text,
                              cut_buffer *out) {
    const char **kept = substitution->kept;
    if (!kept) return;
    yaml_parser_t parser;
    CUT_ASSERT(yaml_parser_initialize(&parser));
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    text_position position = {cut_without_bom(cut_bytes_of_text(text)).bytes, 0};
    const char *rest = text;
    for (const yaml_node_t *node = substitution->yaml->nodes.start;
         node < substitution->yaml->nodes.top; node++) {
        const char *value = *kept++;
        if (!value || strcmp(value, (const char *)node->data.scalar.value) == 0) continue;
        yaml_token_t token = find_token(&parser, node);
        cut_buffer_add(out, rest, (size_t)(advance_to(&position, token.start_mark) - rest));
        add_quoted(out, value, &token);
        rest = advance_to(&position, token.end_mark);
        yaml_token_delete(&token);
    }
    yaml_parser_delete(&parser);
    if (rest != text) cut_buffer_add_text(out, rest);
}
