/* discover/probe.h: reads the start of a source through a graph made for the purpose, so
 * that it is seen just as ingest will see it. */
#ifndef CUT_DISCOVER_PROBE_H
#define CUT_DISCOVER_PROBE_H

#include "discover/schema.h"
#include "ingest/source.h"

typedef struct {
    const char *path;
    bool is_optional;
} cut_probed_field;

typedef struct {
    const char *source;
    size_t most_records;
    cut_survey *survey; /* Or else the rest. */
    const cut_probed_field *fields;
    size_t field_count;
    /* Is lent a column of strings for each field. */
    void (*take)(void *context, const cut_column *columns, size_t rows);
    void *context;
} cut_probe;

typedef struct {
    size_t records, rejects;
    const char *first_reject;     /* Its place and its reason, in the schema's arena; or NULL. */
    const char *first_misencoded; /* The same, of the first that is not UTF-8. */
    bool is_partial;
} cut_probed;

/* A CSV file's header is found by the names that it must have. Other samples may lack any. */
static inline cut_probed_field cut_field_to_probe(const cut_found_table *table,
                                                  const cut_found_column *column) {
    return (cut_probed_field){column->whole_path, column->is_optional || !table->is_csv};
}

static inline size_t cut_most_sampled_records(size_t fields) {
    return CUT_MIN(CUT_MOST_SAMPLED_ROWS, CUT_MOST_SAMPLED_VALUES / CUT_MAX(fields, 1));
}

cut_status cut_probe_read(const cut_found_schema *schema, const cut_probe *probe, cut_probed *out,
                          cut_error *err);

#endif
