#include "engine/diff/compare_results.h"

#include "base/file.h"
#include "engine/query/snapshot.h"

#include <stdio.h>

#define WAITING_ROWS "the temporary file of the old graph's rows"

typedef struct {
    const cut_compared_side *side; /* That is being evaluated. */
    cut_differences *found;
    FILE *waiting;
    cut_record_head next_old;
    bool has_next_old;
    uint32_t place; /* Of the new records that are held. */
    cut_buffer old_records, new_records;
} merging;

static cut_status encode(void *context, const cut_batch *rows, cut_buffer *out, cut_error *err) {
    (void)err;
    const cut_compared_side *side = ((const merging *)context)->side;
    cut_records_encode(cut_store_plan(side->view->store), &side->values, rows, out);
    return CUT_OK;
}

static cut_status keep_old(void *context, cut_buffer *bytes, cut_error *err) {
    merging *at = context;
    return bytes->size == 0 || fwrite(bytes->bytes, 1, bytes->size, at->waiting) == bytes->size
               ? CUT_OK
               : cut_fail_with_errno(err, "write", WAITING_ROWS);
}

static cut_status read_head(merging *at, cut_error *err) {
    at->has_next_old = fread(&at->next_old, sizeof at->next_old, 1, at->waiting) == 1;
    return ferror(at->waiting) ? cut_fail_with_errno(err, "read", WAITING_ROWS) : CUT_OK;
}

static cut_status read_old_records(merging *at, uint32_t place, cut_error *err) {
    cut_buffer *out = &at->old_records;
    cut_status status = CUT_OK;
    out->size = 0;
    while (status == CUT_OK && at->has_next_old && at->next_old.place == place) {
        size_t size = at->next_old.rest_bytes;
        cut_buffer_add(out, &at->next_old, sizeof at->next_old);
        if (fread(cut_buffer_room(out, size), 1, size, at->waiting) != size)
            return cut_fail_with_errno(err, "read", WAITING_ROWS);
        out->size += size;
        status = read_head(at, err);
    }
    return status;
}

/* Counts the old records before a place, none of which has a new one. */
static cut_status pass_old_before(merging *at, uint64_t place, cut_error *err) {
    cut_status status = CUT_OK;
    while (status == CUT_OK && at->has_next_old && at->next_old.place < place) {
        status = read_old_records(at, at->next_old.place, err);
        if (status == CUT_OK)
            cut_differences_add(at->found, cut_bytes_of(&at->old_records), (cut_bytes){0});
    }
    return status;
}

static size_t most_bytes(const merging *at) {
    return cut_store_limits(at->side->view->store)->budget_bytes / 8;
}

static cut_status compare_held(merging *at, cut_error *err) {
    cut_status status = pass_old_before(at, at->place, err);
    if (status == CUT_OK) status = read_old_records(at, at->place, err);
    if (status == CUT_OK)
        cut_differences_add(at->found, cut_bytes_of(&at->old_records),
                            cut_bytes_of(&at->new_records));
    at->new_records.size = 0;
    if (status != CUT_OK || at->found->example_bytes <= most_bytes(at)) return status;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the examples take over an eighth of the memory budget; give a lower --limit, "
                    "or more --memory");
}

static cut_status merge_new(void *context, cut_buffer *bytes, cut_error *err) {
    merging *at = context;
    cut_status status = CUT_OK;
    for (const char *next = bytes->bytes;
         status == CUT_OK && bytes->size > 0 && next < bytes->bytes + bytes->size;) {
        const char *start = next;
        uint32_t place = cut_record_take(&next).head.place;
        CUT_ASSERT(place >= at->place);
        if (place != at->place) status = compare_held(at, err);
        at->place = place;
        cut_buffer_add(&at->new_records, start, (size_t)(next - start));
    }
    if (status != CUT_OK || at->new_records.size <= most_bytes(at)) return status;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "one entity's rows take over an eighth of the memory budget; give fewer cuts, "
                    "or more --memory");
}

static cut_status evaluate(const cut_inspection *inspection, merging *at,
                           const cut_row_consumer *consumer, const cut_observer *observer,
                           cut_error *err) {
    const cut_compared_side *side = at->side;
    const cut_plan *plan = cut_store_plan(side->view->store);
    cut_snapshot_request *request = cut_inspection_request(inspection);
    cut_view_release(request->view);
    request->view = cut_view_hold(side->view);
    request->audience = side->audience;
    request->columns = (cut_column_ids){0};
    for (size_t i = 0; i <= cut_plan_parent(plan)->key.parts.count; i++)
        CUT_ARENA_PUSH(&request->arena, request->columns, plan->outputs.items[i]);
    CUT_EACH(id, side->values) cut_ids_add(&request->columns, *id, &request->arena);
    cut_result *result = NULL;
    cut_status status = cut_snapshot_open(request, NULL, &result, err);
    if (status == CUT_OK) status = result->run(result, consumer, observer, err);
    result->free(result);
    return status;
}

static cut_status merge(const cut_inspection *inspection, const cut_compared_side *new, merging *at,
                        cut_error *err) {
    const cut_observer *caller = inspection->observer;
    cut_status status = evaluate(inspection, at, &(cut_row_consumer){at, encode, keep_old},
                                 &(cut_observer){caller->context, NULL, caller->progress}, err);
    if (status == CUT_OK && fseek(at->waiting, 0, SEEK_SET) != 0)
        status = cut_fail_with_errno(err, "write", WAITING_ROWS);
    if (status == CUT_OK) status = read_head(at, err);
    if (status != CUT_OK) return status;
    at->side = new;
    status = evaluate(inspection, at, &(cut_row_consumer){at, encode, merge_new}, caller, err);
    if (status == CUT_BAD_DATA || status == CUT_BAD_REQUEST)
        cut_error_prefix(err, "under the new graph");
    if (status == CUT_OK) status = compare_held(at, err);
    return status == CUT_OK ? pass_old_before(at, UINT64_MAX, err) : status;
}

cut_status cut_compare_results(const cut_inspection *inspection, const cut_compared_side *old,
                               const cut_compared_side *new, cut_differences *found,
                               cut_error *err) {
    int file = -1;
    cut_status status = cut_file_open_temporary(&file, err);
    if (status != CUT_OK) return status;
    merging at = {.side = old, .found = found, .waiting = fdopen(file, "w+")};
    if (!at.waiting) cut_out_of_memory();
    status = merge(inspection, new, &at, err);
    (void)fclose(at.waiting);
    cut_buffer_free(&at.old_records);
    cut_buffer_free(&at.new_records);
    return status;
}
