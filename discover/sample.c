/* discover/sample.c: reads the start of a table. A hash of each value is held only while the
 * table's own keys are sought; links are found later from sketches and from the keys' hashes. */
#include "base/number_text.h"
#include "base/timestamp.h"
#include "discover/primary_key.h"
#include "discover/probe.h"
#include "discover/profile.h"
#include "discover/steps.h"
#include "ingest/decode/convert.h"

typedef struct {
    cut_found_table *table;
    cut_profile *profiles;
    cut_value_hashes *cells;
} table_sample;

/* Debezium's letter for what a record does; any other record creates a row. */
static char operation_of(const table_sample *sample, const cut_column *columns, size_t row) {
    if (!sample->table->envelope) return 'c';
    const cut_column *operations = &columns[sample->table->columns.count];
    if (sample->table->is_flattened) {
        const cut_string *deleted = operations->cells[row].string;
        return deleted && cut_bytes_equal(cut_bytes_of_string(deleted), cut_bytes_of_text("true"))
                   ? 'd'
                   : 'c';
    }
    if (cut_is_null(operations, row) || operations->cells[row].string->size != 1) return '?';
    return operations->cells[row].string->bytes[0];
}

/* Each is a count of milliseconds from an envelope, or a message's timestamp. */
static void note_first_change(cut_found_table *table, const cut_column *times, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        const cut_string *text = times->cells[row].string;
        int64_t time_ms = 0;
        int64_t time_us = 0;
        bool is_time = text && (cut_int_parse(text->bytes, text->size, &time_ms)
                                    ? cut_scale_time(time_ms, 1000, &time_us)
                                    : cut_timestamp_parse(text->bytes, text->size, NULL, &time_us));
        if (is_time && (table->first_change_us == 0 || time_us < table->first_change_us))
            table->first_change_us = time_us;
    }
}

static const char *change_time_path(const cut_found_table *table, cut_arena *arena) {
    if (!table->is_flattened) return cut_arena_printf(arena, "%sts_ms", table->envelope);
    return table->is_topic ? "$timestamp" : "__ts_ms";
}

static void take_rows(void *context, const cut_column *columns, size_t rows) {
    table_sample *sample = context;
    if (sample->table->envelope)
        note_first_change(sample->table, &columns[sample->table->columns.count + 1], rows);
    for (size_t i = 0; i < sample->table->columns.count; i++) {
        for (size_t row = 0; row < rows; row++) {
            char operation = operation_of(sample, columns, row);
            if (operation != 'c' && operation != 'r' && operation != 'u') continue;
            uint64_t hash = cut_profile_add(&sample->profiles[i], &columns[i], row);
            /* An update would make the key seem to repeat. */
            if (operation != 'u') CUT_PUSH(sample->cells[i], hash);
        }
    }
}

static cut_status read_sample(cut_found_schema *schema, table_sample *sample, cut_probed *out,
                              cut_error *err) {
    cut_found_table *table = sample->table;
    CUT_LIST(cut_probed_field) fields = {0};
    CUT_EACH(column, table->columns)
        CUT_ARENA_PUSH(schema->arena, fields, cut_field_to_probe(table, column));
    if (table->envelope)
        CUT_ARENA_PUSH(
            schema->arena, fields,
            (cut_probed_field){table->is_flattened
                                   ? "__deleted"
                                   : cut_arena_printf(schema->arena, "%sop", table->envelope),
                               true});
    if (table->envelope)
        CUT_ARENA_PUSH(schema->arena, fields,
                       (cut_probed_field){change_time_path(table, schema->arena), true});
    cut_probe probe = {.source = table->source,
                       .most_records = cut_most_sampled_records(fields.count),
                       .fields = fields.items,
                       .field_count = fields.count,
                       .take = take_rows,
                       .context = sample};
    return cut_probe_read(schema, &probe, out, err);
}

static cut_status judge_reading(cut_found_table *table, const cut_probed *probed, cut_arena *arena,
                                cut_error *err) {
    if (probed->first_misencoded && !table->is_topic)
        return CUT_FAIL(err, CUT_BAD_DATA, "%s", probed->first_misencoded);
    if (probed->rejects * 2 > probed->records && !table->is_topic)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s. Most of its records are bad; fix them, or leave it out",
                        probed->first_reject);
    table->is_partial = probed->is_partial;
    table->quarantines = probed->rejects > 0;
    if (probed->is_partial)
        CUT_DOUBT(
            arena, table->remarks,
            "only its first %zu records were sampled, so any later one that does not fit these "
            "types is a bad record",
            probed->records);
    /* Read without its envelope, the tombstone after each delete looks like a bad record. */
    if (probed->rejects > 0 && !table->envelope)
        CUT_DOUBT(arena, table->remarks,
                  "%zu of %zu records are bad, and are quarantined; the first is %s",
                  probed->rejects, probed->records, probed->first_reject);
    if (table->rows == 0)
        CUT_DOUBT(arena, table->remarks, "has no rows, so its keys are guessed from names alone");
    return CUT_OK;
}

static void blank_null_words(const table_sample *sample, size_t index) {
    for (size_t word = 0; word < CUT_NULL_WORDS; word++) {
        if (sample->profiles[index].null_words[word] == 0 ||
            !cut_reads_as_null(sample->table, &sample->table->columns.items[index], word))
            continue;
        uint64_t hash = cut_hash_of_text(cut_bytes_of_text(cut_null_words[word]));
        CUT_EACH(cell, sample->cells[index]) *cell = *cell == hash ? 0 : *cell;
    }
}

static void keep_sketches(const table_sample *sample, size_t index, cut_arena *arena) {
    cut_found_column *column = &sample->table->columns.items[index];
    const cut_value_hashes *cells = &sample->cells[index];
    size_t kept = CUT_MIN(cells->count, CUT_DRAWN_ROWS);
    for (size_t i = 0; i < kept; i++)
        CUT_ARENA_PUSH(arena, column->kept, cells->items[i * cells->count / kept]);
    for (size_t slot = 0; slot < CUT_SKETCH_SLOTS; slot++) {
        uint64_t hash = sample->profiles[index].sketch[slot].hash;
        if (hash) CUT_ARENA_PUSH(arena, column->sketch, hash);
    }
}

/* The messages' own time is only for a topic that has no other. */
static void drop_needless_message_time(cut_found_table *table) {
    if (!cut_is_message_time(&table->columns.items[table->columns.count - 1])) return;
    CUT_EACH(column, table->columns) {
        if (column->type != CUT_TIMESTAMP || cut_is_message_time(column) ||
            cut_is_birth_date(column))
            continue;
        table->columns.count--;
        return;
    }
}

cut_status cut_sample_table(cut_found_schema *schema, cut_found_table *table, cut_error *err) {
    size_t width = table->columns.count;
    table_sample sample = {table, cut_alloc(width, sizeof(cut_profile)),
                           cut_alloc(width, sizeof(cut_value_hashes))};
    cut_probed probed;
    cut_status status = read_sample(schema, &sample, &probed, err);
    table->rows = sample.cells[0].count;
    if (status == CUT_OK) status = judge_reading(table, &probed, schema->arena, err);
    if (status == CUT_OK) {
        cut_choose_types(table, sample.profiles, schema->arena);
        for (size_t i = 0; i < width; i++) {
            blank_null_words(&sample, i);
            keep_sketches(&sample, i, schema->arena);
            cut_keep_drawn_values(table, &table->columns.items[i], &sample.profiles[i],
                                  schema->arena);
        }
        drop_needless_message_time(table);
        cut_find_shared_nulls(table, sample.cells, schema->arena);
        cut_find_keys(table, sample.cells, schema->arena);
    }
    for (size_t i = 0; i < width; i++) free(sample.cells[i].items);
    free(sample.cells);
    free(sample.profiles);
    return status;
}
