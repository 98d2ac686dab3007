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
/* Whether its name tells of something later in a row's life, as shipped_at does. */
bool cut_name_is_sequel(const char *name);

void cut_find_links(cut_found_schema *schema);
/* Has each undated table that is a part of some event, as results are of a race, go by its date. */
void cut_borrow_dates(cut_found_schema *schema);
/* Whether its rows are things that happen, as orders are, and not things that last. */
bool cut_table_holds_events(const cut_found_table *table, cut_arena *arena);
/* Whether its rows follow those that they refer to, as refunds and reviews do. */
bool cut_table_holds_sequels(const cut_found_table *table, cut_arena *arena);

/* The rest run once the parent is chosen, which may add links. */

/* Marks passwords and the like, but for those that keys or the label need. */
void cut_find_secrets(cut_found_table *table, cut_arena *arena);
/* Reads each dated table's foreign keys again, for their rhythms and the spans of borrowed dates.
 */
cut_status cut_measure_rhythms(cut_found_schema *schema, cut_error *err);
/* Marks the columns that were filled in after their row's date, with the time of that. */
void cut_find_known_times(cut_found_table *table, cut_arena *arena);
/* Gives both ends of each link one type. */
void cut_match_link_types(cut_found_schema *schema);

#endif
