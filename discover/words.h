/* discover/words.h: the names of tables and columns, and what their words suggest. */
#ifndef CUT_DISCOVER_WORDS_H
#define CUT_DISCOVER_WORDS_H

#include "base/value_text.h"

/* Any text as lower-case words between underscores, which need no quotes in YAML, nor after a
 * prefix in SQL: "Order ID" and "orderId" give order_id. It may be empty. The functions below take
 * such names. */
const char *cut_plain_name(cut_arena *arena, const char *text);

/* `words` has spaces between them, and one that ends in * stands for all that start so. */
bool cut_word_is_among(cut_bytes word, const char *words);
bool cut_name_has(const char *name, const char *words);
const char *cut_last_word(const char *name);
/* What a table holds: "customer" for customers and for customers_export. */
const char *cut_table_subject(cut_arena *arena, const char *table);
bool cut_names_agree(const char *a, const char *b); /* Apart from underscores. */
/* Whether a word of the name is a form of that word, or either is short for the other: arrival and
 * arr go with arrived, and dlv with delivered. */
bool cut_name_has_form_of(cut_arena *arena, const char *name, const char *word);

/* A list with commas, and one more item. */
const char *cut_list_with(cut_arena *arena, const char *list, const char *item);

bool cut_name_is_identifier(const char *name);
bool cut_name_is_measure(const char *name);
bool cut_name_is_time(const char *name);
/* What an identifier identifies: "customer" for customer_id, and "" for id. */
const char *cut_name_stem(cut_arena *arena, const char *name);

typedef enum { CUT_NAMES_OTHER, CUT_NAMES_LOOSELY, CUT_NAMES_EXACTLY } cut_naming;
/* Whether a column is named after a table: customer_id is exactly, and cust_no loosely. */
cut_naming cut_column_names_table(cut_arena *arena, const char *column, const char *table);
/* Whether it is called what a table's own key would be. */
bool cut_name_is_own_key(cut_arena *arena, const char *column, const char *table);

#endif
