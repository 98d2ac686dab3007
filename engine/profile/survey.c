#include "engine/profile/survey.h"

#include "base/decimal.h"
#include "base/list.h"
#include "base/map.h"
#include "slices/place.h"

/* Of the memory budget. The evaluator needs the most of it, and an audit has two surveys at once.
 */
enum { BUDGET_SHARE = 8 };

double cut_cell_as_float(cut_type type, cut_cell cell) {
    if (type == CUT_FLOAT) return cell.real;
    return cut_type_is_decimal(type) ? cut_decimal_to_float(cell.integer, cut_type_scale(type))
                                     : (double)cell.integer;
}

/* No two numbers give the same result, and each bit of one moves about half of the result's. */
static uint64_t scramble(uint64_t bits) {
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 31) * UINT64_C(0x9E3779B97F4A7C15);
    return bits ^ bits >> 31;
}

static uint64_t hash_value(const cut_column *column, size_t row) {
    const uint64_t of_null = UINT64_C(0xFFF8000000000001); /* As a float, it is no number. */
    if (cut_is_null(column, row)) return of_null;
    cut_cell cell = column->cells[row];
    if (cut_type_has_bytes(column->type)) return cut_key_hash(CUT_STRING, cell);
    return column->type == CUT_FLOAT && cell.real == 0 ? 0 : (uint64_t)cell.integer;
}

static const cut_sampled_row *identify_rows(cut_survey *survey, const cut_batch *keys) {
    cut_sampled_row *rows = CUT_ARRAY(&survey->scratch, cut_sampled_row, keys->rows);
    uint64_t repeats = 0; /* An expansion gives an entity several rows at a cut. */
    for (size_t row = 0; row < keys->rows; row++) {
        uint64_t entity = 1;
        for (size_t part = 1; part < keys->width; part++)
            entity = scramble(scramble(entity) + hash_value(&keys->columns[part], row));
        int64_t cut_us = keys->columns[0].cells[row].integer;
        bool is_repeat =
            row > 0 && rows[row - 1].entity == entity && rows[row - 1].cut_us == cut_us;
        repeats = is_repeat ? repeats + 1 : 0;
        uint64_t moment = survey->has_many_cuts ? scramble((uint64_t)cut_us) : 0;
        rows[row] = (cut_sampled_row){scramble(entity + moment + repeats), entity, cut_us};
    }
    return rows;
}

static void make_room(cut_survey *survey) {
    size_t old = survey->capacity;
    if (survey->sample.rows.count <= old) return;
    survey->capacity = CUT_MIN(2 * survey->sample.rows.count, survey->sample.most_rows);
    CUT_EACH(column, survey->columns) {
        column->cells = cut_resize(column->cells, survey->capacity, sizeof(cut_cell));
        column->is_null = cut_resize(column->is_null, survey->capacity, 1);
        memset(column->cells + old, 0, (survey->capacity - old) * sizeof(cut_cell));
    }
}

static const uint32_t *choose_slots(cut_survey *survey, const cut_sampled_row *rows,
                                    const cut_batch *values) {
    uint32_t *slots = CUT_ARRAY(&survey->scratch, uint32_t, values->rows);
    cut_favoured_rows favoured = survey->favoured;
    for (size_t row = 0; row < values->rows; row++) {
        cut_sampled_row offered = rows[row];
        bool is_zero = values->columns[favoured.column].cells[row].integer == 0;
        if (favoured.factor > 0 && is_zero == favoured.is_zero) offered.hash /= favoured.factor;
        slots[row] = cut_sampler_offer(&survey->sample, offered);
    }
    make_room(survey);
    return slots;
}

static int64_t length_of(cut_type type, const cut_string *nested) {
    size_t offset = 0;
    int64_t length = 0;
    while (cut_type_is_map(type)
               ? cut_map_next(nested, type, &offset, &(cut_map_entry){0})
               : cut_list_next(nested, cut_type_item_of(type), &offset, &(cut_cell){0}))
        length++;
    return length;
}

static cut_column as_surveyed(const cut_column *values, size_t rows, cut_arena *arena) {
    if (!cut_type_is_nested(values->type)) return *values;
    cut_column lengths = cut_column_new(arena, values->id, CUT_INT, rows);
    lengths.nulls = values->nulls;
    for (size_t row = 0; row < rows; row++)
        lengths.cells[row].integer =
            cut_is_null(values, row) ? 0 : length_of(values->type, values->cells[row].string);
    return lengths;
}

static void tally_hashes(cut_surveyed_column *column, const cut_column *values,
                         const cut_sampled_row *rows, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (rows[row].cut_us > column->last_final_us) continue;
        uint64_t hash = hash_value(values, row);
        if (column->final_rows++ == 0) column->first_hash = hash;
        column->varies |= hash != column->first_hash;
        column->fingerprint += scramble(rows[row].hash + hash);
    }
}

/* earlier_rows have been tallied already. */
static void tally_values(cut_surveyed_column *column, const cut_column *values,
                         const cut_sampled_row *rows, size_t count, int64_t earlier_rows) {
    cut_type type = column->type;
    bool has_any = earlier_rows > column->nulls;
    for (size_t row = 0; row < count; row++) {
        cut_cell cell = values->cells[row];
        column->zeros += cell.integer == 0;
        column->nulls += cut_is_null(values, row);
        if (type == CUT_STRING || cut_is_null(values, row)) continue;
        if (!has_any || cut_cell_compare(type, cell, column->least) < 0) column->least = cell;
        if (!has_any || cut_cell_compare(type, cell, column->greatest) > 0) column->greatest = cell;
        has_any = true;
        column->sum += cut_cell_as_float(type, cell);
        column->after_cut += type == CUT_TIMESTAMP && cell.integer > rows[row].cut_us;
    }
}

static const cut_string *copy_text(cut_cell text) {
    uint64_t hash = 0;
    size_t kept = CUT_MIN(text.string->size, CUT_LONGEST_SAMPLED_TEXT);
    size_t size = kept < text.string->size ? kept + sizeof hash : kept;
    cut_string *copy = cut_alloc(1, sizeof(cut_string) + size);
    copy->size = (uint32_t)size;
    memcpy(copy->bytes, text.string->bytes, kept);
    if (size > kept) {
        hash = cut_key_hash(CUT_STRING, text);
        memcpy(copy->bytes + kept, &hash, sizeof hash);
    }
    return copy;
}

static void keep_sampled(cut_surveyed_column *column, const cut_column *values,
                         const uint32_t *slots, size_t count) {
    for (size_t row = 0; row < count; row++) {
        if (slots[row] == CUT_NO_ROW) continue;
        cut_cell cell = values->cells[row];
        if (column->type == CUT_STRING) {
            free((void *)column->cells[slots[row]].string);
            cell.string = cut_is_null(values, row) ? NULL : copy_text(cell);
        }
        column->cells[slots[row]] = cell;
        column->is_null[slots[row]] = cut_is_null(values, row);
    }
}

typedef struct {
    cut_survey *survey;
    const int64_t *last_final_us;
} surveying;

static void take(void *context, const cut_batch *keys, const cut_batch *values) {
    const surveying *at = context;
    cut_survey *survey = at->survey;
    cut_arena_reset(&survey->scratch);
    const cut_sampled_row *rows = identify_rows(survey, keys);
    const uint32_t *slots = choose_slots(survey, rows, values);
    for (size_t i = 0; i < values->width; i++) {
        cut_surveyed_column *column = &survey->columns.items[i];
        column->last_final_us = at->last_final_us[i];
        tally_hashes(column, &values->columns[i], rows, values->rows);
        cut_column surveyed = as_surveyed(&values->columns[i], values->rows, &survey->scratch);
        tally_values(column, &surveyed, rows, values->rows, survey->rows);
        keep_sampled(column, &surveyed, slots, values->rows);
    }
    survey->rows += (int64_t)values->rows;
}

cut_status cut_survey_run(cut_survey *survey, const cut_pass *pass, const cut_column_ids *columns,
                          cut_error *err) {
    CUT_EACH(id, *columns) {
        cut_type type = cut_plan_type(cut_request_plan(pass->request), *id);
        CUT_PUSH(
            survey->columns,
            (cut_surveyed_column){.id = *id, .type = cut_type_is_nested(type) ? CUT_INT : type});
    }
    survey->has_many_cuts = pass->request->cuts.count > 1;
    int64_t *last_final_us = cut_alloc(columns->count, sizeof(int64_t));
    cut_status status = cut_pass_run(
        pass, columns,
        (cut_pass_consumer){&(surveying){survey, last_final_us}, take, last_final_us}, err);
    free(last_final_us);
    return status;
}

void cut_survey_free(cut_survey *survey) {
    CUT_EACH(column, survey->columns) {
        for (size_t slot = 0; column->type == CUT_STRING && slot < survey->capacity; slot++)
            free((void *)column->cells[slot].string);
        free(column->cells);
        free(column->is_null);
    }
    free(survey->columns.items);
    cut_sampler_free(&survey->sample);
    cut_arena_free(&survey->scratch);
}

cut_column_ids cut_columns_to_survey(const cut_snapshot_request *request,
                                     const cut_column_ids *columns, size_t first,
                                     size_t sample_rows) {
    enum { CELL_BYTES = sizeof(cut_cell) + 1, TEXT_BYTES = CUT_LONGEST_SAMPLED_TEXT + 32 };
    size_t most_bytes = cut_store_limits(request->view->store)->budget_bytes / BUDGET_SHARE;
    size_t end = first;
    for (size_t bytes = 0; end < columns->count && bytes <= most_bytes; end++) {
        bool is_text = cut_plan_type(cut_request_plan(request), columns->items[end]) == CUT_STRING;
        bytes += sample_rows * (CELL_BYTES + (is_text ? TEXT_BYTES : 0));
    }
    return (cut_column_ids){columns->items + first, end - first, end - first};
}
