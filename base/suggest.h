/* base/suggest.h: finds the nearest valid spelling of a word that was not recognised. */
#ifndef CUT_BASE_SUGGEST_H
#define CUT_BASE_SUGGEST_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Start with only `typed` set. It borrows the words that it is given. */
typedef struct {
    const char *typed;
    const char *nearest;
    size_t distance;
    char choices[600]; /* As many as fit, with commas between them. */
} cut_suggestion;

void cut_suggestion_consider(cut_suggestion *suggestion, const char *word);
/* Whether the nearest word is near enough to be what was meant. */
bool cut_suggestion_is_near(const cut_suggestion *suggestion);
/* Ends err's message with the nearest word if one is near, and else with the choices. */
void cut_suggestion_append(const cut_suggestion *suggestion, cut_error *err);

/* The index of typed among words, which end with NULL. Else -1, and err says `unknown <kind> ...`.
 */
int cut_choose(const char *kind, const char *typed, const char *const *words, cut_error *err);

#endif
