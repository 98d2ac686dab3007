#include "base/suggest.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_WORD = 128 };

/* The fewest letters to add, drop or change, ignoring case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t b_size = strnlen(b, LONGEST_WORD);
    size_t costs[LONGEST_WORD + 1];
    for (size_t j = 0; j <= b_size; j++) costs[j] = j;
    for (size_t i = 0; i < LONGEST_WORD && a[i]; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < b_size; j++) {
            size_t change =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = costs[j + 1];
            costs[j + 1] = CUT_MIN(change, CUT_MIN(costs[j], diagonal) + 1);
        }
    }
    return costs[b_size];
}

void cut_suggestion_consider(cut_suggestion *suggestion, const char *word) {
    size_t distance = edit_distance(suggestion->typed, word);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = word;
        suggestion->distance = distance;
    }
    size_t used = strlen(suggestion->choices);
    (void)snprintf(suggestion->choices + used, sizeof suggestion->choices - used, "%s%s",
                   used ? ", " : "", word);
}

bool cut_suggestion_is_near(const cut_suggestion *suggestion) {
    size_t typed_size = strlen(suggestion->typed);
    return suggestion->nearest && suggestion->distance <= 1 + typed_size / 4 &&
           suggestion->distance < typed_size;
}

void cut_suggestion_append(const cut_suggestion *suggestion, cut_error *err) {
    if (!suggestion->nearest) return;
    size_t used = strlen(err->message);
    char *end = err->message + used;
    if (cut_suggestion_is_near(suggestion)) {
        (void)snprintf(end, sizeof err->message - used, "; did you mean \"%s\"?",
                       suggestion->nearest);
    } else {
        (void)snprintf(end, sizeof err->message - used, "; choose from %s", suggestion->choices);
    }
}

int cut_choose(const char *kind, const char *typed, const char *const *words, cut_error *err) {
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], typed) == 0) return i;
    }
    cut_suggestion suggestion = {.typed = typed};
    for (; *words; words++) cut_suggestion_consider(&suggestion, *words);
    cut_error_set(err, "unknown %s \"%.200s\"", kind, typed);
    cut_suggestion_append(&suggestion, err);
    return -1;
}
