/* discover/fields.h: the fields of a file or a topic, and the columns that they become. */
#ifndef CUT_DISCOVER_FIELDS_H
#define CUT_DISCOVER_FIELDS_H

#include "discover/schema.h"
#include "ingest/survey.h"

/* Fails if the source shows no fields. `shown` names it in a message. */
cut_status cut_survey_source(const cut_found_schema *schema, const char *source, const char *shown,
                             size_t most_records, cut_survey *out, cut_error *err);

/* From 0 to 1: how many of the larger one's fields both have. */
double cut_surveys_overlap(const cut_survey *a, const cut_survey *b);

/* Adds an option to a table's source, unless the user gave that one. Returns whether it did. */
bool cut_table_add_option(cut_found_table *table, const char *name, const char *value,
                          cut_arena *arena);

/* Gives a table its files' columns, and the options that its source needs to read them. */
void cut_add_columns(cut_found_table *table, const cut_survey *const *surveys, size_t count,
                     cut_arena *arena);

/* Adds a last column, for the timestamp of a topic's messages. */
void cut_add_message_time(cut_found_table *table, cut_arena *arena);

#endif
