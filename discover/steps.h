/* discover/steps.h: the steps that fill in a schema, in the order that they run. */
#ifndef CUT_DISCOVER_STEPS_H
#define CUT_DISCOVER_STEPS_H

#include "discover/schema.h"
#include "ingest/connectors/address.h"

/* Takes the `kafka` and `registry` maps of a YAML file. */
cut_status cut_read_connection(cut_found_schema *schema, const char *path, cut_error *err);

/* Adds a table, with the names of its columns, for each topic and each set of like files. */
cut_status cut_find_tables(cut_found_schema *schema, const char *const *uris, size_t count,
                           cut_error *err);

/* Parts of that. */
cut_status cut_add_catalog(cut_found_schema *schema, const char *written,
                           const cut_address *address, cut_error *err);
cut_status cut_add_table(cut_found_schema *schema, cut_found_table *table, const char *name,
                         cut_error *err);

/* Reads the start of a table, and settles its columns' types and its own keys. */
cut_status cut_sample_table(cut_found_schema *schema, cut_found_table *table, cut_error *err);

/* Settles dates that could be day first or month first, by those that can be only one. */
void cut_settle_date_orders(cut_found_schema *schema);
void cut_choose_date_key(cut_found_table *table, cut_arena *arena);
bool cut_is_birth_date(const cut_found_column *column);

void cut_find_links(cut_found_schema *schema);
/* Gives both ends of each link one type. */
void cut_match_link_types(cut_found_schema *schema);

#endif
