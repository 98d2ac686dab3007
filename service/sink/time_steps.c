/* A filter such as `expires_at > cut_date`, or a count of days, changes though no row crosses the
 * edge of a window. The entities that it changes are found by evaluating it, for all of them, at
 * the last round's cut and at the new one. */
#include "base/wire.h"
#include "engine/query/entity_lists.h"
#include "service/sink/affected_entities.h"
#include "service/sink/updates.h"

typedef struct {
    const cut_search *search;
    cut_times cuts;
    cut_observer quiet;
    cut_buffer unpaired; /* The last row, while it has come at only one cut. */
} pairing;

/* For each row, as one run of bytes: the digest of its values, and its key as a cell or a string.
 */
static cut_status encode_rows(void *context, const cut_batch *rows, cut_buffer *out,
                              cut_error *err) {
    (void)err;
    const pairing *at = context;
    cut_arena arena = {0};
    cut_buffer room = {0};
    cut_column keys = cut_keys_of_rows(cut_store_plan(at->search->view), rows, &arena);
    for (size_t row = 0; row < rows->rows; row++) {
        cut_row_digest digest = cut_digest_of_row(rows, row, &room);
        cut_cell key = keys.cells[row];
        room.size = 0;
        cut_buffer_add(&room, &digest, sizeof digest);
        keys.type == CUT_STRING
            ? cut_buffer_add(&room, key.string, sizeof(cut_string) + key.string->size)
            : cut_buffer_add(&room, &key, sizeof key);
        cut_wire_add_bytes(out, room.bytes, room.size);
    }
    cut_buffer_free(&room);
    cut_arena_free(&arena);
    return CUT_OK;
}

static cut_status add_unpaired(pairing *at, cut_error *err) {
    if (at->unpaired.size == 0) return CUT_OK;
    cut_key_bag *entities = at->search->bags;
    cut_type type = entities->layout.key_type;
    const char *bytes = at->unpaired.bytes + sizeof(cut_row_digest);
    cut_cell key = {.string = (const cut_string *)bytes};
    if (type != CUT_STRING) memcpy(&key, bytes, sizeof key);
    at->unpaired.size = 0;
    return cut_key_bag_add(entities, &(cut_column){.type = type, .cells = &key}, NULL, 1, err);
}

/* An entity's rows come together, so one that has not changed comes twice in succession. */
static cut_status pair_rows(void *context, cut_buffer *bytes, cut_error *err) {
    pairing *at = context;
    cut_status status = CUT_OK;
    for (cut_wire wire = {.rest = cut_bytes_of(bytes)}; status == CUT_OK && wire.rest.size > 0;) {
        cut_bytes row = cut_wire_bytes(&wire);
        if (cut_bytes_equal(row, cut_bytes_of(&at->unpaired))) {
            at->unpaired.size = 0;
            continue;
        }
        status = add_unpaired(at, err);
        cut_buffer_add(&at->unpaired, row.bytes, row.size);
    }
    return status;
}

/* entities is NULL for all. */
static cut_status compare_cuts(void *context, const cut_slice *entities, cut_error *err) {
    pairing *at = context;
    const cut_store *view = at->search->view;
    cut_evaluator *evaluator = cut_evaluator_new(view, cut_store_plan(view),
                                                 &at->search->steps->stepping, (cut_audience){0});
    at->unpaired.size = 0;
    cut_status status =
        cut_evaluate_cuts(evaluator, at->cuts.items, at->cuts.count, entities,
                          &(cut_row_consumer){at, encode_rows, pair_rows}, &at->quiet, err);
    cut_evaluator_free(evaluator);
    return status == CUT_OK ? add_unpaired(at, err) : status;
}

static cut_status take_as_changed(void *context, const cut_slice *entities, cut_error *err) {
    const pairing *at = context;
    return cut_key_bag_add(at->search->bags,
                           &(cut_column){.type = entities->key_type, .cells = entities->keys}, NULL,
                           entities->key_count, err);
}

cut_status cut_search_time_steps(const cut_search *search, cut_view *view, cut_error *err) {
    if (!cut_time_steps_between(search->steps, search->progress->cut_us, search->cut_us))
        return CUT_OK;
    int64_t cuts_us[] = {search->progress->cut_us, search->cut_us};
    pairing at = {.search = search,
                  .cuts = {.items = cuts_us, .count = CUT_COUNT_OF(cuts_us)},
                  .quiet = {search->observer->context, NULL, search->observer->progress}};
    cut_status status = compare_cuts(&at, NULL, err);
    if (status == CUT_BAD_DATA)
        status = cut_visit_entities(view, &at.cuts, (cut_asked_events){0}, &at.quiet,
                                    cut_attempt_in_halves,
                                    &(cut_halving){&at, compare_cuts, take_as_changed}, err);
    cut_buffer_free(&at.unpaired);
    return status;
}
