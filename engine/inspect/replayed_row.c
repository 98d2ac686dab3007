#include "engine/inspect/replayed_row.h"

#include "base/timestamp.h"
#include "engine/inspect/rounding.h"
#include "engine/output/format.h"
#include "engine/served/copies.h"

#include <jansson.h>

/* A row was served from the commit that was the newest at most this long before. */
#define LONGEST_LOOKUP_US (600 * CUT_SECOND_US)

/* Of one row. Each that is tested costs two lookups. */
enum { MOST_NAMED_RECORDS = 50, MOST_TESTED_RECORDS = 1000 };

static void close_past(cut_replayer *replayer) {
    cut_lookup_cache_clear(&replayer->cache);
    cut_past_free(replayer->past);
    replayer->past = NULL;
}

static cut_status open_past(cut_replayer *replayer, const cut_digest *plan, int64_t current_us,
                            cut_error *err) {
    if (replayer->past && current_us >= replayer->since_us &&
        strcmp(plan->text, replayer->plan.text) == 0)
        return CUT_OK;
    close_past(replayer);
    replayer->plan = *plan;
    replayer->since_us = current_us - LONGEST_LOOKUP_US; /* Lines are only about in order. */
    return cut_past_open(replayer->today, plan, replayer->since_us, replayer->observer,
                         &replayer->past, err);
}

static cut_status prepare_lookup(cut_replayer *replayer, const cut_log_line *line, cut_error *err) {
    const cut_plan *plan = cut_replayer_plan(replayer);
    const cut_served_row *row = &line->served;
    cut_lookup *lookup = &replayer->lookup;
    *lookup = (cut_lookup){.cut_us = row->cut_us, .columns = row->columns, .role = row->role};
    if (row->request.size == 0) {
        CUT_ARENA_PUSH(&replayer->arena, lookup->keys, row->key.bytes);
        return cut_plan_parse_key(plan, row->key, &replayer->arena, &(cut_cell){0}, err);
    }
    lookup->requests = &replayer->request;
    if (cut_plan_has_events(plan) &&
        cut_read_request(plan, line, &replayer->arena, &replayer->request))
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST, "its request does not fit the graph");
}

cut_status cut_replayer_turn_to(cut_replayer *replayer, const cut_commit *commit,
                                const cut_log_line *line, cut_past_loss *loss, cut_error *err) {
    cut_arena_reset(&replayer->arena);
    int64_t current_us = CUT_MAX(commit->time_us, line->served.served_us - LONGEST_LOOKUP_US);
    /* Today's copy of a group's store may have dropped a row long before another copy read it. */
    cut_status status =
        open_past(replayer, &commit->plan, commit->is_of_group ? 0 : current_us, err);
    if (status != CUT_OK) return status;
    replayer->commit = *commit;
    *loss = commit->is_of_group ? cut_find_commit_in_copy(replayer->past, commit, &replayer->arena,
                                                          &replayer->commit)
                                : CUT_PAST_IS_WHOLE;
    if (*loss == CUT_PAST_IS_WHOLE)
        *loss = cut_past_move(replayer->past, &replayer->commit, current_us);
    return *loss == CUT_PAST_IS_WHOLE ? prepare_lookup(replayer, line, err) : CUT_OK;
}

static cut_status add_rows(void *answer, size_t key, const cut_headings *headings,
                           const cut_batch *rows, cut_error *err) {
    (void)key, (void)err;
    cut_json_lines_format.encode(headings, rows, answer);
    return CUT_OK;
}

/* One lookup's count of rows would displace the replay's, so the caller is only asked to go on. */
static bool may_go_on(void *context, const char *activity, int64_t rows, double fraction) {
    (void)activity, (void)rows, (void)fraction;
    const cut_replayer *replayer = context;
    const cut_observer *caller = replayer->observer;
    return !caller->progress ||
           caller->progress(caller->context, "replaying", replayer->lines, replayer->fraction);
}

/* A row that fails, as by an overflow, has no lines, and that is no failure of the replay. */
static cut_status compute(cut_replayer *replayer, cut_past_reading reading, cut_buffer *answer,
                          const char **failure, cut_error *err) {
    cut_view view = {.store = cut_past_store(replayer->past)};
    reading.cut_us = replayer->lookup.cut_us;
    cut_past_begin(replayer->past, reading);
    cut_lookup_cache_move(&replayer->cache, view.store);
    answer->size = 0;
    cut_status status = cut_look_up_locally(&view, &replayer->lookup, &replayer->cache,
                                            &(cut_lookup_consumer){answer, add_rows, NULL},
                                            &(cut_observer){replayer, NULL, may_go_on}, err);
    if (status != CUT_BAD_DATA && status != CUT_BAD_REQUEST) return status;
    answer->size = 0;
    if (!*failure) *failure = cut_arena_printf(&replayer->arena, "%s", err->message);
    return CUT_OK;
}

static cut_answer_rows split_answer(const cut_buffer *answer, cut_arena *arena) {
    cut_answer_rows rows = {0};
    for (size_t first = 0; first < answer->size;) {
        const char *start = answer->bytes + first;
        const char *end = memchr(start, '\n', answer->size - first);
        cut_members row;
        CUT_ASSERT(cut_split_object((cut_bytes){start, (size_t)(end - start)}, arena, &row));
        CUT_ARENA_PUSH(arena, rows, row);
        first += (size_t)(end - start) + 1;
    }
    return rows;
}

/* A log that has been through another program may have other spaces and escapes. */
static bool are_equal(cut_type type, cut_bytes a, cut_bytes b, cut_arena *arena) {
    if (cut_bytes_equal(a, b)) return true;
    if (cut_json_is_null(a) || cut_json_is_null(b)) return false;
    if (cut_type_is_list(type) || cut_type_is_map(type)) {
        json_t *left = json_loadb(a.bytes, a.size, JSON_ALLOW_NUL, NULL);
        json_t *right = json_loadb(b.bytes, b.size, JSON_ALLOW_NUL, NULL);
        bool are_alike = !cut_type_is_decimal(cut_type_item_of(type)) && json_equal(left, right);
        json_decref(left);
        json_decref(right);
        return are_alike;
    }
    cut_cell left;
    cut_cell right;
    if (cut_type_is_decimal(type) || !cut_read_json_value(type, a, arena, &left) ||
        !cut_read_json_value(type, b, arena, &right))
        return false;
    return type == CUT_STRING ? cut_cell_compare(type, left, right) == 0
                              : left.integer == right.integer;
}

typedef struct {
    cut_answer_rows served, then, today;
} answers;

static cut_bytes value_in(const cut_answer_rows *rows, size_t row, cut_bytes name, size_t likely) {
    return row < rows->count ? cut_members_find(&rows->items[row], name, likely) : (cut_bytes){0};
}

/* The last heading is `known`, which is no column of the plan. */
static bool is_same_value(cut_replayer *replayer, size_t heading, cut_bytes a, cut_bytes b) {
    const cut_column_ids *ids = cut_evaluator_columns(replayer->cache.evaluator);
    return are_equal(replayer->cache.headings.items[heading].type, a, b, &replayer->arena) ||
           (heading < ids->count &&
            cut_differ_by_rounding(cut_replayer_plan(replayer), ids->items[heading], a, b));
}

/* Of two computed values. One that is absent differs from a NULL. */
static bool is_changed(cut_replayer *replayer, size_t heading, cut_bytes a, cut_bytes b) {
    if (cut_bytes_equal(a, b)) return false;
    return a.size == 0 || b.size == 0 || !is_same_value(replayer, heading, a, b);
}

static bool answers_differ(cut_replayer *replayer, const cut_buffer *a, const cut_buffer *b) {
    if (cut_bytes_equal(cut_bytes_of(a), cut_bytes_of(b))) return false;
    cut_arena arena = {0};
    cut_answer_rows left = split_answer(a, &arena);
    cut_answer_rows right = split_answer(b, &arena);
    const cut_headings *headings = &replayer->cache.headings;
    bool differ = left.count != right.count;
    for (size_t row = 0; !differ && row < left.count; row++) {
        for (size_t i = 0; !differ && i < headings->count; i++) {
            cut_bytes name = cut_bytes_of_text(headings->items[i].name);
            differ = is_changed(replayer, i, value_in(&left, row, name, i),
                                value_in(&right, row, name, i));
        }
    }
    cut_arena_free(&arena);
    return differ;
}

static void compare_values(cut_replayer *replayer, const answers *all, size_t row,
                           cut_replayed_row *out) {
    const cut_headings *headings = &replayer->cache.headings;
    cut_arena *arena = &replayer->arena;
    for (size_t i = 0; i < headings->count; i++) {
        cut_bytes name = cut_bytes_of_text(headings->items[i].name);
        cut_replayed_value value = {name, row, value_in(&all->served, row, name, i),
                                    value_in(&all->then, row, name, i),
                                    .today = value_in(&all->today, row, name, i)};
        value.is_wrong = !is_same_value(replayer, i, value.served, value.then);
        value.is_changed = is_changed(replayer, i, value.then, value.today);
        if (value.is_wrong || value.is_changed) CUT_ARENA_PUSH(arena, out->values, value);
        out->is_wrong |= value.is_wrong;
        out->is_changed |= value.is_changed;
    }
    if (row < all->served.count && all->served.items[row].count != headings->count)
        out->is_wrong = true; /* It had a column that it should not have had. */
}

static void compare_answers(cut_replayer *replayer, const cut_log_line *line, bool has_late_records,
                            cut_replayed_row *out) {
    answers all = {.served = {line->rows.items, line->rows.count, line->rows.count},
                   .then = split_answer(&replayer->then, &replayer->arena)};
    all.today = has_late_records ? split_answer(&replayer->now, &replayer->arena) : all.then;
    size_t count = CUT_MAX(all.served.count, CUT_MAX(all.then.count, all.today.count));
    for (size_t row = 0; row < count; row++) compare_values(replayer, &all, row, out);
}

/* A stored event that failed a filter was sent as no row, so nothing says what its date was. */
static bool needs_dropped_rows(const cut_replayer *replayer, const cut_log_line *line) {
    const cut_plan *plan = cut_replayer_plan(replayer);
    int64_t earliest_us = cut_evaluator_earliest_cut(replayer->cache.evaluator);
    bool has_no_date =
        cut_plan_has_events(plan) && !replayer->lookup.requests && line->rows.count == 0;
    return has_no_date ? earliest_us != INT64_MIN : line->served.cut_us < earliest_us;
}

/* A row is not wrong if the copy that served it may have had other records. */
static cut_status apply_doubt(cut_replayer *replayer, cut_past_loss doubt, cut_replayed_row *out,
                              cut_error *err) {
    if (!out->is_wrong || !replayer->commit.is_of_group) return CUT_OK;
    cut_status status = doubt ? CUT_OK
                              : cut_doubt_commit_in_copy(replayer->past, replayer->today,
                                                         &replayer->commit, &doubt, err);
    if (doubt) *out = (cut_replayed_row){.loss = doubt};
    return status;
}

cut_status cut_replayer_compare(cut_replayer *replayer, const cut_log_line *line,
                                cut_replayed_row *out, cut_error *err) {
    *out = (cut_replayed_row){0};
    cut_status status = cut_lookup_cache_prepare(&replayer->cache, cut_past_store(replayer->past),
                                                 &replayer->lookup, err);
    if (status != CUT_OK) return status;
    if (needs_dropped_rows(replayer, line)) {
        out->loss = CUT_PAST_RETENTION;
        return CUT_OK;
    }
    status = compute(replayer, (cut_past_reading){0}, &replayer->then, &out->failure, err);
    cut_past_findings found = cut_past_found(replayer->past);
    if (found.has_unsettled_events) *out = (cut_replayed_row){.loss = CUT_PAST_OTHER_COPY};
    if (found.has_erased_keys) *out = (cut_replayed_row){.loss = CUT_PAST_FORGOTTEN};
    if (status != CUT_OK || out->loss) return status;
    out->is_wrong = out->failure != NULL;
    if (found.has_late_records)
        status = compute(replayer, (cut_past_reading){.shows_all = true}, &replayer->now,
                         &out->failure, err);
    if (status == CUT_OK) compare_answers(replayer, line, found.has_late_records, out);
    return status == CUT_OK ? apply_doubt(replayer, found.doubt, out, err) : status;
}

/* It does if adding it alone changes the row of then, or if leaving it alone out changes today's.
 */
static cut_status test_record(cut_replayer *replayer, const cut_late_record *record, bool *matters,
                              cut_error *err) {
    cut_status status = CUT_OK;
    const char *failure = NULL;
    *matters = false;
    for (int shows_all = 0; status == CUT_OK && !*matters && shows_all <= 1; shows_all++) {
        status = compute(replayer, (cut_past_reading){.shows_all = shows_all, .exception = record},
                         &replayer->trial, &failure, err);
        *matters = answers_differ(replayer, &replayer->trial,
                                  shows_all ? &replayer->now : &replayer->then);
    }
    return status;
}

static int by_place(const void *left, const void *right) {
    const cut_late_record *a = left;
    const cut_late_record *b = right;
    if (a->node != b->node) return a->node->index < b->node->index ? -1 : 1;
    if (a->stream != b->stream) return a->stream < b->stream ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

/* Today's row may no longer read a record that took some rows away from it, so both are asked. */
cut_status cut_replayer_find_late_records(cut_replayer *replayer, cut_late_records *out,
                                          size_t *untested, cut_error *err) {
    cut_late_records read = {0};
    const char *failure = NULL;
    cut_status status = CUT_OK;
    for (int shows_all = 0; status == CUT_OK && shows_all <= 1; shows_all++)
        status = compute(replayer,
                         (cut_past_reading){.shows_all = shows_all,
                                            .listed = &read,
                                            .most_listed = MOST_TESTED_RECORDS},
                         &replayer->trial, &failure, err);
    /* They were met in an order that depends on how the store has merged them. */
    if (read.count > 0) qsort(read.items, read.count, sizeof *read.items, by_place);
    size_t tested = 0;
    for (; status == CUT_OK && tested < read.count && out->count < MOST_NAMED_RECORDS; tested++) {
        bool matters = false;
        status = test_record(replayer, &read.items[tested], &matters, err);
        if (matters) CUT_PUSH(*out, read.items[tested]);
    }
    *untested = read.count - tested;
    /* Some matter only together, and with some to spare. */
    if (out->count == 0) {
        for (size_t i = 0; i < CUT_MIN(read.count, MOST_NAMED_RECORDS); i++)
            CUT_PUSH(*out, read.items[i]);
        *untested = read.count - out->count;
    }
    free(read.items);
    return status;
}

void cut_replayer_clear(cut_replayer *replayer) {
    close_past(replayer);
    cut_buffer_free(&replayer->then);
    cut_buffer_free(&replayer->now);
    cut_buffer_free(&replayer->trial);
    cut_arena_free(&replayer->arena);
}
