/* discover/primary_key.h: which columns tell a table's rows apart. */
#ifndef CUT_DISCOVER_PRIMARY_KEY_H
#define CUT_DISCOVER_PRIMARY_KEY_H

#include "discover/schema.h"

/* Sets the table's keys and version, and each column's counts of values, nulls and distinct ones.
 * cells has each column's sampled rows. */
void cut_find_keys(cut_found_table *table, const cut_value_hashes *cells, cut_arena *arena);

/* The key that is that column alone, or NULL. */
const cut_found_key *cut_key_of(const cut_found_table *table, const cut_found_column *column);
/* Whether it has a primary key that is made of identifiers alone. */
bool cut_has_plain_key(const cut_found_table *table);
/* Whether the key has a value, by its cut_hash_of_parts. */
bool cut_key_has(const cut_found_key *key, uint64_t hash);

#endif
