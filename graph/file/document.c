#include "graph/file/document.h"

#include "base/suggest.h"
#include "base/timestamp.h"
#include "graph/variables.h"

#include <jansson.h>
#include <stdarg.h>
#include <strings.h>

enum { MOST_VALUES = 1000000, DEEPEST_NESTING = 32 };

bool cut_fault(cut_faults *faults, int line, const char *format, ...) {
    if (faults->failed) return false;
    faults->failed = true;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(faults->err->message, sizeof faults->err->message, format, arguments);
    va_end(arguments);
    if (line > 0) cut_error_prefix(faults->err, "%s:%d", faults->path, line);
    return false;
}

static void start_parser(yaml_parser_t *parser, const char *text) {
    CUT_ASSERT(yaml_parser_initialize(parser));
    yaml_parser_set_input_string(parser, (const unsigned char *)text, strlen(text));
}

static const char *advice_on_syntax(const yaml_parser_t *parser, const char *text) {
    if (parser->context && strstr(parser->context, "flow") && strstr(text, "${"))
        return "inside { } or [ ], a value with a ${NAME} needs quotes around it";
    return strstr(text, "\u00A0")
               ? "the file holds no-break spaces, as text copied from a page does, so type those "
                 "again"
               : "indent with spaces, and put SQL that holds \": \" or starts with a "
                 "quote in double quotes";
}

static void refuse_yaml(cut_document *document, const yaml_parser_t *parser, const char *text) {
    int line = (int)parser->problem_mark.line + 1;
    bool is_encoding = parser->error == YAML_READER_ERROR;
    for (size_t i = 0; is_encoding && i < parser->problem_offset && text[i]; i++)
        line += text[i] == '\n';
    cut_fault(&document->faults, line, "not valid YAML: %s; %s", parser->problem,
              is_encoding ? "save the file as UTF-8" : advice_on_syntax(parser, text));
}

/* Either would drop a part of the value in silence, as with `filters: ! is_test`. */
static void check_scalar(cut_document *document, const yaml_event_t *event, int line) {
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && tag[0] == '!')
        cut_fault(&document->faults, line,
                  "YAML takes the \"!\" that starts this value for a tag; write `not` in SQL, and "
                  "else put the value in quotes");
    if (memchr(event->data.scalar.value, 0, event->data.scalar.length))
        cut_fault(&document->faults, line,
                  "YAML takes the \\0 in this value for a NUL byte; put it in single quotes");
}

/* Before loading, since libyaml's time grows with the square of the depth. */
static void check_shape(cut_document *document, const char *text) {
    yaml_parser_t parser;
    start_parser(&parser, text);
    yaml_event_type_t type = YAML_NO_EVENT;
    for (int depth = 0, documents = 0; type != YAML_STREAM_END_EVENT && !document->faults.failed;) {
        yaml_event_t event;
        if (!yaml_parser_parse(&parser, &event)) refuse_yaml(document, &parser, text);
        type = event.type;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
        documents += type == YAML_DOCUMENT_START_EVENT;
        int line = (int)event.start_mark.line + 1;
        if (type == YAML_SCALAR_EVENT) check_scalar(document, &event, line);
        if (depth > DEEPEST_NESTING)
            cut_fault(&document->faults, line,
                      "the YAML nests over %d deep, the limit; look for a [ or a { too many",
                      DEEPEST_NESTING);
        if (documents > 1)
            cut_fault(&document->faults, line,
                      "a second YAML document starts here; remove the ---");
        yaml_event_delete(&event);
    }
    yaml_parser_delete(&parser);
}

cut_yaml cut_document_load(cut_document *document, const char *text) {
    check_shape(document, text);
    if (document->faults.failed) return NULL;
    yaml_parser_t parser;
    start_parser(&parser, text);
    if (!yaml_parser_load(&parser, &document->yaml)) refuse_yaml(document, &parser, text);
    yaml_parser_delete(&parser);
    return yaml_document_get_root_node(&document->yaml);
}

static cut_yaml follow(cut_document *document, int index) {
    cut_yaml value = yaml_document_get_node(&document->yaml, index);
    if (++document->values_read > MOST_VALUES) {
        cut_fault(&document->faults, cut_yaml_line(value),
                  "aliases expand the graph to over %d values, the limit; repeat less with them",
                  MOST_VALUES);
    }
    return value;
}

static bool is_null(cut_yaml value) {
    if (value->type != YAML_SCALAR_NODE || value->data.scalar.style != YAML_PLAIN_SCALAR_STYLE)
        return false;
    const char *text = (const char *)value->data.scalar.value;
    return !*text || strcmp(text, "~") == 0;
}

static const char *copy_kept_scalar(cut_document *document, cut_yaml value, cut_scalar_use use) {
    char *text =
        cut_arena_copy(document->arena, value->data.scalar.value, value->data.scalar.length);
    /* Format 1 had neither decimals nor escapes. */
    if (use != CUT_AS_WRITTEN && !document->settings->has_no_decimals) cut_unescape_variables(text);
    return text;
}

static cut_word read_scalar(cut_document *document, cut_yaml value, const char *what,
                            cut_scalar_use use) {
    if (!value || document->faults.failed) return (cut_word){0};
    if (value->type != YAML_SCALAR_NODE) {
        cut_fault(&document->faults, cut_yaml_line(value),
                  "%s must be one value, not a list or a map", what);
        return (cut_word){0};
    }
    const char *text = document->substitution ? cut_substitute(document->substitution, value, use)
                                              : copy_kept_scalar(document, value, use);
    if (!text) return (cut_word){0};
    document->values_read += CUT_MAX(value->data.scalar.length, strlen(text)) / 16;
    return (cut_word){text, cut_yaml_line(value)};
}

static void check_key(cut_document *document, json_t *lines, cut_word key, const char *what,
                      const char *const *keys) {
    cut_error reason;
    if (keys && cut_choose("key", key.text, keys, &reason) < 0) {
        cut_fault(&document->faults, key.line, "in %s: %s%s", what, reason.message,
                  strpbrk(key.text, " ()")
                      ? "; inside { } or [ ], SQL with a comma needs quotes around it"
                      : "");
    }
    const json_t *earlier = json_object_get(lines, key.text);
    if (earlier)
        cut_fault(&document->faults, key.line,
                  "\"%.200s\" is repeated in %s; it is already on line %lld", key.text, what,
                  json_integer_value(earlier));
    json_object_set_new_nocheck(lines, key.text, json_integer(key.line));
}

cut_yaml_map cut_yaml_as_map(cut_document *document, cut_yaml value, const char *what,
                             const char *const *keys) {
    cut_yaml_map map = {0};
    if (!value) return map;
    if (!cut_yaml_is_map(value)) {
        cut_fault(&document->faults, cut_yaml_line(value), "%s must be a map of `key: value`",
                  what);
        return map;
    }
    json_t *lines = json_object();
    const yaml_node_pair_t *pair = value->data.mapping.pairs.start;
    for (; pair < value->data.mapping.pairs.top && !document->faults.failed; pair++) {
        cut_word key = read_scalar(document, follow(document, pair->key), "a key", CUT_AS_WRITTEN);
        if (!key.text) break;
        check_key(document, lines, key, what, keys);
        cut_yaml item = follow(document, pair->value);
        CUT_ARENA_PUSH(document->arena, map, (cut_yaml_entry){key, is_null(item) ? NULL : item});
    }
    json_decref(lines);
    return map;
}

cut_yaml cut_yaml_get(const cut_yaml_map *map, const char *key) {
    CUT_EACH(entry, *map) {
        if (strcmp(entry->key.text, key) == 0) return entry->value;
    }
    return NULL;
}

cut_yaml cut_yaml_need(cut_document *document, const cut_yaml_map *map, const char *key,
                       const char *what, int line) {
    cut_yaml value = cut_yaml_get(map, key);
    if (!value) cut_fault(&document->faults, line, "%s needs `%s`", what, key);
    return value;
}

cut_yaml_list cut_yaml_as_list(cut_document *document, cut_yaml value) {
    cut_yaml_list list = {0};
    if (!value) return list;
    if (value->type != YAML_SEQUENCE_NODE) {
        CUT_ARENA_PUSH(document->arena, list, value);
        return list;
    }
    const yaml_node_item_t *item = value->data.sequence.items.start;
    for (; item < value->data.sequence.items.top && !document->faults.failed; item++) {
        CUT_ARENA_PUSH(document->arena, list, follow(document, *item));
    }
    return list;
}

cut_word cut_yaml_as_word(cut_document *document, cut_yaml value, const char *what) {
    return read_scalar(document, value, what, CUT_AS_TEXT);
}

cut_word cut_yaml_as_sql(cut_document *document, cut_yaml value, const char *what) {
    return read_scalar(document, value, what, CUT_AS_SQL);
}

cut_word cut_yaml_as_address(cut_document *document, cut_yaml value, const char *what) {
    return read_scalar(document, value, what, CUT_AS_WRITTEN);
}

cut_words cut_yaml_as_words(cut_document *document, cut_yaml value, const char *what) {
    cut_words words = {0};
    cut_yaml_list list = cut_yaml_as_list(document, value);
    CUT_EACH(item, list) {
        cut_word word = cut_yaml_as_word(document, *item, what);
        if (word.text) CUT_ARENA_PUSH(document->arena, words, word);
    }
    return words;
}

int cut_yaml_as_choice(cut_document *document, cut_yaml value, const char *what,
                       const char *const *choices) {
    cut_word word = cut_yaml_as_word(document, value, what);
    if (!word.text) return -1;
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(word.text, choices[i]) == 0) return i;
    }
    cut_error reason;
    int index = cut_choose(what, word.text, choices, &reason);
    if (index < 0) cut_fault(&document->faults, word.line, "%s", reason.message);
    return index;
}

cut_duration cut_yaml_as_duration(cut_document *document, cut_yaml value, const char *what) {
    cut_word word = cut_yaml_as_word(document, value, what);
    cut_duration duration = {0};
    cut_error reason;
    if (word.text && cut_duration_parse(word.text, &duration, &reason) != CUT_OK) {
        cut_fault(&document->faults, word.line, "%s: %s", what, reason.message);
    }
    return duration;
}

static bool is_plain_name(const char *name) {
    for (const char *at = name; *at; at++) {
        if ((unsigned char)*at <= ' ' || *at == ',') return false;
    }
    return *name != '\0';
}

cut_name_set cut_yaml_as_names(cut_document *document, cut_yaml value, const char *what,
                               cut_names *known) {
    cut_name_set set = 0;
    cut_words words = cut_yaml_as_words(document, value, what);
    CUT_EACH(word, words) {
        size_t index = cut_names_find(known, word->text);
        if (!is_plain_name(word->text))
            cut_fault(&document->faults, word->line,
                      "%s: \"%.200s\" is not one word; write several as [one, two]", what,
                      word->text);
        if (index == CUT_MOST_NAMES)
            cut_fault(&document->faults, word->line, "a graph may have at most %d %s",
                      CUT_MOST_NAMES, what);
        if (document->faults.failed) break;
        if (index == known->count) CUT_ARENA_PUSH(document->arena, *known, word->text);
        set |= cut_name_bit(index);
    }
    return set;
}

bool cut_parse_time_in(const char *zone, const char *text, int64_t *out_us) {
    cut_zone *opened = NULL;
    cut_error unused;
    bool is_time = (!zone || cut_zone_open(zone, &opened, &unused) == CUT_OK) &&
                   cut_timestamp_parse(text, strlen(text), opened, out_us);
    cut_zone_free(opened);
    return is_time;
}

bool cut_yaml_as_time(cut_document *document, cut_yaml value, const char *what, int64_t *out_us) {
    cut_word word = cut_yaml_as_word(document, value, what);
    if (!word.text) return false;
    if (!cut_parse_time_in(document->settings->cut_zone, word.text, out_us))
        return cut_fault(&document->faults, word.line,
                         "%s \"%.100s\" is not a time; write 2025-01-01 or 2025-01-01T12:00:00Z",
                         what, word.text);
    CUT_ARENA_PUSH(document->arena, document->times, (cut_written_time){what, word, *out_us});
    return true;
}
