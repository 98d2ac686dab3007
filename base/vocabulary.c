#include "base/vocabulary.h"

#include "base/macros.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define COMMAND_START "`cutline "

static cut_vocabulary *_Atomic process_vocabulary;
static _Thread_local cut_vocabulary *thread_vocabulary;

cut_vocabulary *cut_vocabulary_set_for_process(cut_vocabulary *vocabulary) {
    return atomic_exchange(&process_vocabulary, vocabulary);
}
void cut_vocabulary_set_for_thread(cut_vocabulary *vocabulary) { thread_vocabulary = vocabulary; }
cut_vocabulary *cut_vocabulary_of_thread(void) { return thread_vocabulary; }

static cut_vocabulary *present_vocabulary(void) {
    return thread_vocabulary ? thread_vocabulary : process_vocabulary;
}

cut_term_name cut_vocabulary_look_up(const char *const *pairs, const char *term) {
    cut_term_name name = {""};
    while (*pairs && strcmp(*pairs, term) != 0) pairs += 2;
    if (*pairs) (void)snprintf(name.text, sizeof name.text, "%s", pairs[1]);
    return name;
}

static cut_term_name without_value(cut_term_name name) {
    name.text[strcspn(name.text, "=")] = '\0';
    return name;
}

cut_term_name cut_vocabulary_name_flag(const char *flag) {
    cut_vocabulary *vocabulary = present_vocabulary();
    cut_term_name term;
    (void)snprintf(term.text, sizeof term.text, "--%s", flag);
    cut_term_name name = vocabulary ? vocabulary(term.text) : term;
    return *name.text ? without_value(name) : term;
}

typedef struct {
    cut_vocabulary *vocabulary;
    const char *format;
    va_list arguments;
    cut_error plain; /* The message as the command line has it. */
    cut_error *out;
    size_t size;
} rewriting;

/* A term in a format. */
typedef struct {
    const char *start, *end; /* start is NULL if there is none. */
    cut_term_name name;
} found_term;

static size_t flag_size(const char *format, const char *at) {
    if (at[0] != '-' || (at > format && !strchr(" (", at[-1]))) return 0;
    if (at[1] == 'o' && !isalnum((unsigned char)at[2])) return strlen("-o");
    return at[1] == '-' && islower((unsigned char)at[2]) ? strspn(at, LOWER_CASE "-") : 0;
}

static found_term find_term(const rewriting *self, const char *at, const char *end) {
    for (; at < end; at++) {
        cut_term_name term;
        size_t size = flag_size(self->format, at);
        if (size > 0) {
            (void)snprintf(term.text, sizeof term.text, "%.*s", (int)size, at);
            return (found_term){at, at + size, self->vocabulary(term.text)};
        }
        if (strncmp(at, COMMAND_START, strlen(COMMAND_START)) != 0 || !strchr(at + 1, '`'))
            continue;
        size = strlen(COMMAND_START) + strspn(at + strlen(COMMAND_START), LOWER_CASE) - 1;
        (void)snprintf(term.text, sizeof term.text, "%.*s", (int)size, at + 1);
        return (found_term){at, strchr(at + 1, '`') + 1, self->vocabulary(term.text)};
    }
    return (found_term){0};
}

/* Where a place in the format is in the plain message: the size of the format up to it, filled. */
static size_t plain_offset(rewriting *self, const char *place) {
    cut_error start;
    (void)snprintf(start.message, sizeof start.message, "%.*s", (int)(place - self->format),
                   self->format);
    va_list arguments;
    va_copy(arguments, self->arguments);
    int size = vsnprintf(NULL, 0, start.message, arguments);
    va_end(arguments);
    return CUT_MIN((size_t)size, strlen(self->plain.message));
}

static void add(rewriting *self, const char *text, size_t size) {
    size = CUT_MIN(size, sizeof self->out->message - 1 - self->size);
    memcpy(self->out->message + self->size, text, size);
    self->size += size;
    self->out->message[self->size] = '\0';
}

/* Adds a part of the format, filled in. */
static void add_filled(rewriting *self, const char *start, const char *end) {
    size_t first = plain_offset(self, start);
    add(self, self->plain.message + first, plain_offset(self, end) - first);
}

/* Returns where the format goes on. A value is an argument, or a word in capitals such as FILE. */
static const char *add_term(rewriting *self, found_term term) {
    if (*term.end == ':') term.name = without_value(term.name);
    size_t size = strlen(term.name.text);
    add(self, term.name.text, size);
    if (term.name.text[size - 1] != '=' || *term.end != ' ') return term.end;
    if (isupper((unsigned char)term.end[1])) return term.end + 1;
    if (strncmp(term.end, " %s", strlen(" %s")) != 0) return term.end;
    add(self, "\"", 1);
    add_filled(self, term.end + 1, term.end + strlen(" %s"));
    add(self, "\"", 1);
    return term.end + strlen(" %s");
}

static void add_clause(rewriting *self, const char *at, const char *end) {
    for (found_term term; (term = find_term(self, at, end)).start;) {
        add_filled(self, at, *term.name.text ? term.start : term.end);
        at = *term.name.text ? add_term(self, term) : term.end;
    }
    if (at < end) add_filled(self, at, end);
}

static bool lacks_a_term(const rewriting *self, const char *at, const char *end) {
    for (found_term term; (term = find_term(self, at, end)).start; at = term.end) {
        if (!*term.name.text) return true;
    }
    return false;
}

/* What parts one clause from the next, if that is at this place; else "". */
static const char *separator_at(const char *at) {
    static const char *const separators[] = {"; ", ". ", ", or "};
    for (size_t i = 0; i < CUT_COUNT_OF(separators); i++) {
        if (strncmp(at, separators[i], strlen(separators[i])) == 0) return separators[i];
    }
    return "";
}

static const char *clause_end(const char *at) {
    while (*at && !*separator_at(at)) at++;
    return at;
}

/* The first clause says what is wrong, and always stays. */
static void add_clauses(rewriting *self) {
    const char *end = clause_end(self->format);
    add_clause(self, self->format, end);
    const char *separator = "";
    while (*end) {
        /* If "A" is left out of "; A, or B", then "B" takes its place. */
        if (!*separator || *end != ',') separator = separator_at(end);
        const char *start = end + strlen(separator_at(end));
        end = clause_end(start);
        if (lacks_a_term(self, start, end)) continue;
        add(self, separator, strlen(separator));
        add_clause(self, start, end);
        separator = "";
    }
}

static void rewrite(cut_vocabulary *vocabulary, cut_error *out, const char *format,
                    va_list arguments) {
    rewriting self = {.vocabulary = vocabulary, .format = format, .plain = *out, .out = out};
    if (!find_term(&self, format, format + strlen(format)).start) return;
    va_copy(self.arguments, arguments);
    add_clauses(&self);
    va_end(self.arguments);
}

void cut_vocabulary_format(cut_error *out, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    (void)vsnprintf(out->message, sizeof out->message, format, copy);
    va_end(copy);
    cut_vocabulary *vocabulary = present_vocabulary();
    if (vocabulary && strpbrk(format, "-`")) rewrite(vocabulary, out, format, arguments);
}
