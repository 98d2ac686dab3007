#include "graph/admit.h"

#include "graph/change.h"
#include "graph/handover.h"
#include "graph/placeholder.h"
#include "graph/shared_rows.h"

typedef struct {
    const cut_plan *plan;
    const cut_node *node;
    cut_batch rows;
    cut_arena *arena;
    const char **failures; /* For each row, the first expression that failed on it; or NULL. */
    const cut_given_rows *given; /* NULL for a source's. */
} admission;

static void note_failures(admission *at, const char *const *reasons, const char *what,
                          const uint8_t *ignored) {
    if (!reasons) return;
    if (!at->failures) at->failures = CUT_ZEROED(at->arena, const char *, at->rows.rows);
    for (size_t row = 0; row < at->rows.rows; row++) {
        if (!reasons[row] || at->failures[row] || (ignored && ignored[row])) continue;
        at->failures[row] = cut_arena_printf(at->arena, "%s: %s", what, reasons[row]);
    }
}

static bool has_change(const admission *at, size_t row, int64_t flag) {
    return at->node->source.debezium &&
           cut_batch_column(&at->rows, CUT_COLUMN_CHANGE)->cells[row].integer & flag;
}

static bool holds_placeholder(const admission *at, cut_column_id id, size_t row) {
    cut_cell text = cut_batch_column(&at->rows, id)->cells[row];
    return has_change(at, row, CUT_CHANGE_HAS_PLACEHOLDER) &&
           (cut_is_placeholder(text) || cut_placeholder_find_old_key(text, &(cut_bytes){0}));
}

/* An expression that reads a placeholder says nothing until readers have filled the value in. */
static const char *const *forgive_placeholders(const admission *at,
                                               const cut_expression *expression,
                                               const char *const *reasons) {
    if (!reasons || !cut_node_may_have_placeholders(at->node)) return reasons;
    bool *is_read = CUT_ZEROED(at->arena, bool, at->plan->columns.count);
    cut_expression_mark_inputs(expression, is_read);
    cut_plan_mark_inputs(at->plan, is_read);
    const char **kept = CUT_ARRAY(at->arena, const char *, at->rows.rows);
    for (size_t row = 0; row < at->rows.rows; row++) {
        kept[row] = reasons[row];
        CUT_EACH(field, at->node->source.fields) {
            if (kept[row] && is_read[field->id] && field->type == CUT_STRING &&
                holds_placeholder(at, field->id, row))
                kept[row] = NULL;
        }
    }
    return kept;
}

static const char *const *evaluate(admission *at, const cut_expression *expression,
                                   cut_column *out) {
    return forgive_placeholders(at, expression,
                                cut_expression_try(expression, &at->rows, at->arena, out));
}

static void fill_missing_times(admission *at, cut_column_id id) {
    if (!at->given || (id != at->node->date_key && id != at->node->version_key)) return;
    const cut_column *times = cut_batch_column(&at->rows, id);
    cut_column filled = cut_column_new(at->arena, id, CUT_TIMESTAMP, at->rows.rows);
    const cut_column *earlier = at->given->earlier_dates;
    for (size_t row = 0; row < at->rows.rows; row++) {
        const cut_column *known = earlier && cut_is_null(times, row) ? earlier : times;
        filled.cells[row].integer = cut_is_null(known, row)
                                        ? at->given->now_us + (int64_t)row * at->given->step_us
                                        : known->cells[row].integer;
    }
    cut_batch_put(&at->rows, filled, at->arena);
}

static void add_annotation(admission *at, const cut_computed *annotation) {
    cut_column column;
    const char *const *reasons = evaluate(at, annotation->expression, &column);
    note_failures(at, reasons, cut_plan_name(at->plan, annotation->id), NULL);
    column.id = annotation->id;
    cut_batch_put(&at->rows, column, at->arena);
    fill_missing_times(at, annotation->id);
}

/* The rows have the annotations before `first` already. */
static void annotate(admission *at, size_t first) {
    for (size_t i = first; i < at->node->annotations.count; i++)
        add_annotation(at, &at->node->annotations.items[i]);
    cut_key_add_column(&at->node->key, &at->rows, at->arena);
    cut_key_add_column(cut_node_stored_key(at->node), &at->rows, at->arena);
}

/* Marks the rows for which a condition's truth is `truth`. It cannot fail on one already marked. */
static void mark_where(admission *at, const cut_expression *condition, bool truth, const char *what,
                       uint8_t *marks) {
    cut_column column;
    note_failures(at, evaluate(at, condition, &column), what, marks);
    for (size_t row = 0, rows = at->rows.rows; row < rows; row++)
        marks[row] |= column.cells[row].integer == truth;
}

static uint8_t *find_deleting(admission *at) {
    uint8_t *deleting = cut_arena_zeroed(at->arena, at->rows.rows);
    const cut_column *given = cut_batch_find(&at->rows, CUT_COLUMN_CHANGE);
    for (size_t row = 0; given && row < at->rows.rows; row++)
        deleting[row] = (uint8_t)(given->cells[row].integer & CUT_CHANGE_DELETES);
    if (at->node->deleted) mark_where(at, at->node->deleted, true, "deleted", deleting);
    return deleting;
}

/* Puts the connector's time in a column: in every record, or else in the deletes. */
static void put_sent_times(admission *at, cut_column_id id, bool takes_all) {
    const cut_column *given = cut_batch_column(&at->rows, id);
    const cut_cell *changes = cut_batch_column(&at->rows, CUT_COLUMN_CHANGE)->cells;
    cut_column times = cut_column_of_nulls(at->arena, id, CUT_TIMESTAMP, at->rows.rows);
    for (size_t row = 0; row < at->rows.rows; row++) {
        int64_t change = changes[row].integer;
        bool is_put = change & CUT_CHANGE_HAS_TIME && (takes_all || change & CUT_CHANGE_DELETES);
        times.cells[row].integer =
            is_put ? cut_version_at(cut_change_time(change, 0)) : given->cells[row].integer;
        times.nulls[row] = !is_put && cut_is_null(given, row);
    }
    cut_batch_put(&at->rows, times, at->arena);
}

static bool is_message_time(const cut_node *node, cut_column_id id) {
    CUT_EACH(field, node->source.fields) {
        if (field->id == id) return field->origin == CUT_FROM_TIMESTAMP;
    }
    return false;
}

/* The row in a delete is the old one, or only its key, so its own times say nothing of the delete.
 */
static void date_changes(admission *at) {
    const cut_node *node = at->node;
    put_sent_times(at, node->version_key, node->has_default_version);
    if (node->known_key != CUT_NO_COLUMN && !is_message_time(node, node->known_key))
        put_sent_times(at, node->known_key, false);
}

static void forgive_deletes(admission *at, const uint8_t *deleting) {
    for (size_t row = 0; at->failures && row < at->rows.rows; row++) {
        if (deleting[row]) at->failures[row] = NULL;
    }
}

static void require(admission *at, cut_column_id id, const char *role, const uint8_t *excused) {
    const uint8_t *nulls = id == CUT_NO_COLUMN ? NULL : cut_batch_column(&at->rows, id)->nulls;
    if (!nulls || !memchr(nulls, 1, at->rows.rows)) return;
    const char **reasons = CUT_ARRAY(at->arena, const char *, at->rows.rows);
    for (size_t row = 0; row < at->rows.rows; row++) reasons[row] = nulls[row] ? role : NULL;
    note_failures(at, reasons, cut_plan_name(at->plan, id), excused);
}

static cut_column as_column(const uint8_t *marks, cut_column_id id, size_t rows, cut_arena *arena) {
    cut_column column = cut_column_new(arena, id, CUT_BOOL, rows);
    for (size_t row = 0; row < rows; row++) column.cells[row].integer = marks[row];
    return column;
}

/* A table's row may well have no date yet, as an order that is not shipped, or lose it again. */
static void mark_undated(const admission *at, uint8_t *gone) {
    const cut_column *dates = cut_batch_find(&at->rows, at->node->date_key);
    for (size_t row = 0; dates && row < at->rows.rows; row++) gone[row] |= cut_is_null(dates, row);
}

/* Returns the rows that count at no cut: the deleting ones, those that fail a filter, and a change
 * stream's with no date. */
static uint8_t *judge(admission *at) {
    const cut_node *node = at->node;
    size_t rows = at->rows.rows;
    annotate(at, 0);
    if (node->source.debezium) date_changes(at);
    const uint8_t *deleting = find_deleting(at);
    uint8_t *gone = memcpy(cut_arena_alloc(at->arena, rows), deleting, rows);
    CUT_EACH(filter, node->filters) mark_where(at, *filter, false, "a filter", gone);
    forgive_deletes(at, deleting);
    require(at, node->version_key, "the version key is NULL", NULL);
    if (node->source.debezium) {
        mark_undated(at, gone);
    } else {
        require(at, cut_node_stored_date(node), "the date key is NULL",
                node->version_key == CUT_NO_COLUMN ? NULL : deleting);
    }
    if (cut_node_replaces(node)) {
        if (!at->given || at->given->will_be_stored)
            require(at, node->primary_key.id, "the primary key is NULL", NULL);
        cut_batch_put(&at->rows, as_column(gone, CUT_COLUMN_GONE, rows, at->arena), at->arena);
    }
    return gone;
}

/* Goes on from the base's judgement with what the sharer adds. `gone` marks the rows that count at
 * no cut, on which nothing can fail, and gains those that the sharer leaves out. */
static void judge_shared(admission *at, uint8_t *gone) {
    const cut_node *node = at->node;
    annotate(at, node->shares.base->annotations.count);
    forgive_deletes(at, gone);
    for (size_t i = node->shares.filter_count; i < node->filters.count; i++)
        mark_where(at, node->filters.items[i], false, "a filter", gone);
    if (cut_node_replaces(node) && node->shares.base->primary_key.id == CUT_NO_COLUMN)
        require(at, node->primary_key.id, "the primary key is NULL", gone);
}

static bool may_refuse_rows(const cut_node *sharer) {
    const cut_node *base = sharer->shares.base;
    return sharer->annotations.count > base->annotations.count ||
           sharer->filters.count > sharer->shares.filter_count ||
           sharer->primary_key.parts.count > base->primary_key.parts.count;
}

/* All the nodes that share a record have it, or none does. */
static void ask_sharers(admission *at, const uint8_t *gone) {
    size_t rows = at->rows.rows;
    CUT_EACH(sharer, at->node->sharers) {
        if (!may_refuse_rows(*sharer)) continue;
        admission shared = {at->plan,  *sharer, cut_rows_for_sharer(*sharer, &at->rows, at->arena),
                            at->arena, NULL,    NULL};
        judge_shared(&shared, memcpy(cut_arena_alloc(at->arena, rows), gone, rows));
        note_failures(at, shared.failures, (*sharer)->name, NULL);
    }
}

/* A writer fills these in where an event has several records. */
static void add_blank_revisions(admission *at) {
    const cut_column_id ids[] = {CUT_COLUMN_CHANGE, at->node->latest_stream,
                                 at->node->latest_position};
    cut_column zeros =
        cut_column_repeat(at->arena, CUT_NO_COLUMN, CUT_INT, (cut_cell){0}, at->rows.rows);
    for (size_t i = 0; i < CUT_COUNT_OF(ids); i++) {
        zeros.id = ids[i];
        cut_batch_put(&at->rows, zeros, at->arena);
    }
}

static void mark_keyless(const cut_column *keys, size_t rows, uint8_t *fates) {
    for (size_t row = 0; keys->nulls && row < rows; row++)
        fates[row] |= keys->nulls[row] && !fates[row] ? CUT_RECORD_KEYLESS : 0;
}

/* A record that was known before its source's span is surely in the history. One that is merely
 * dated then may have come too late for it. */
static void mark_other_spans(const admission *at, const cut_source_address *address,
                             uint8_t *fates) {
    const cut_column *known = cut_batch_find(&at->rows, at->node->known_key);
    const cut_column *clock = cut_batch_find(&at->rows, cut_node_clock(at->node));
    for (size_t row = 0; row < at->rows.rows; row++) {
        bool is_known = known && !cut_is_null(known, row);
        if (!is_known && !clock) continue;
        int64_t time_us = (is_known ? known : clock)->cells[row].integer;
        if (cut_address_covers(address, time_us)) continue;
        bool is_early = !is_known && time_us < address->since_us;
        fates[row] = is_early ? fates[row] | CUT_RECORD_EARLY : CUT_RECORD_ELSEWHERE;
    }
}

static void mark_bad(const admission *at, cut_admitted *out) {
    out->bad = CUT_ARRAY(at->arena, cut_bad_record, at->failures ? at->rows.rows : 0);
    for (uint32_t row = 0; at->failures && row < at->rows.rows; row++) {
        if (!at->failures[row]) continue;
        out->bad[out->bad_count++] = (cut_bad_record){row, at->failures[row]};
        out->fates[row] = CUT_RECORD_BAD;
    }
}

/* A tombstone has only the time of its message, which may be far from the events' own. */
static int64_t *list_times(const admission *at, const uint8_t *fates) {
    const cut_column *dates = cut_batch_find(&at->rows, cut_node_event_time(at->node));
    size_t rows = at->rows.rows;
    int64_t *times_us = CUT_ARRAY(at->arena, int64_t, rows);
    for (size_t row = 0; row < rows; row++) {
        bool has_time = dates && !cut_is_null(dates, row) &&
                        !has_change(at, row, CUT_CHANGE_IS_TOMBSTONE) &&
                        !(fates[row] & (CUT_RECORD_BAD | CUT_RECORD_ELSEWHERE));
        times_us[row] = has_time ? dates->cells[row].integer : INT64_MIN;
    }
    return times_us;
}

/* address is NULL for rows that a caller gives. */
static void admit(admission at, const cut_source_address *address, cut_admitted *out) {
    const cut_node *node = at.node;
    cut_arena *arena = at.arena;
    size_t rows = at.rows.rows;
    uint8_t *fates = judge(&at);
    ask_sharers(&at, fates);
    if (node->holds_events) add_blank_revisions(&at);
    for (size_t row = 0; row < rows; row++) fates[row] *= CUT_RECORD_FILTERED;
    *out = (cut_admitted){
        .records = cut_batch_project(&at.rows, node->stored.items, node->stored.count, arena),
        .fates = fates};
    mark_keyless(cut_batch_column(&at.rows, node->key.id), rows, fates);
    if (address && cut_node_hands_over(node)) mark_other_spans(&at, address, fates);
    mark_bad(&at, out);
    out->times_us = list_times(&at, fates);
}

void cut_admit(const cut_plan *plan, const cut_node *node, const cut_source_address *address,
               const cut_batch *records, cut_arena *arena, cut_admitted *out) {
    admit((admission){plan, node, *records, arena, NULL, NULL}, address, out);
}

void cut_admit_given(const cut_plan *plan, const cut_node *node, cut_given_rows given,
                     const cut_batch *records, cut_arena *arena, cut_admitted *out) {
    admission at = {plan, node, *records, arena, NULL, &given};
    CUT_EACH(field, node->source.fields) fill_missing_times(&at, field->id);
    admit(at, NULL, out);
}

static cut_batch drop_unused(const admission *at, const uint8_t *gone, const cut_batch *rows) {
    const uint8_t *keyless = cut_batch_column(rows, at->node->key.id)->nulls;
    if (cut_node_replaces(at->node) || (!keyless && !memchr(gone, 1, rows->rows))) return *rows;
    uint32_t *kept = CUT_ARRAY(at->arena, uint32_t, rows->rows + 1);
    size_t count = 0;
    for (uint32_t row = 0; row < rows->rows; row++) {
        kept[count] = row;
        count += !gone[row] && !(keyless && keyless[row]);
    }
    return cut_batch_gather(rows, kept, count, at->arena);
}

static uint8_t *copy_gone(const cut_batch *rows, cut_arena *arena) {
    uint8_t *gone = cut_arena_zeroed(arena, rows->rows);
    const cut_column *given = cut_batch_find(rows, CUT_COLUMN_GONE);
    for (size_t row = 0; given && row < rows->rows; row++)
        gone[row] = (uint8_t)given->cells[row].integer;
    return gone;
}

static const char *first_failure(const admission *at) {
    for (size_t row = 0; at->failures && row < at->rows.rows; row++) {
        if (at->failures[row]) return at->failures[row];
    }
    return NULL;
}

const char *cut_apply_filters(const cut_plan *plan, const cut_node *node, cut_batch *rows,
                              cut_arena *arena) {
    admission at = {plan, node, *rows, arena, NULL, NULL};
    uint8_t *gone = copy_gone(rows, arena);
    CUT_EACH(filter, node->filters) mark_where(&at, *filter, false, "a filter", gone);
    if (cut_node_replaces(node))
        cut_batch_put(&at.rows, as_column(gone, CUT_COLUMN_GONE, rows->rows, arena), arena);
    *rows = drop_unused(&at, gone, &at.rows);
    return first_failure(&at);
}

const char *cut_admit_shared(const cut_plan *plan, const cut_node *sharer, const cut_batch *rows,
                             cut_arena *arena, cut_batch *out, size_t *keyless) {
    admission at = {plan, sharer, cut_rows_for_sharer(sharer, rows, arena), arena, NULL, NULL};
    size_t count = rows->rows;
    uint8_t *gone = copy_gone(rows, arena);
    judge_shared(&at, gone);
    const char *failure = first_failure(&at);
    if (failure) return failure;
    if (cut_node_replaces(sharer)) {
        cut_batch_put(&at.rows, as_column(gone, CUT_COLUMN_GONE, count, arena), arena);
        if (!cut_batch_find(rows, CUT_COLUMN_GONE))
            cut_batch_put(
                &at.rows,
                cut_column_repeat(arena, CUT_COLUMN_CHANGE, CUT_INT, (cut_cell){0}, count), arena);
    }
    *out = cut_batch_project(&at.rows, sharer->stored.items, sharer->stored.count, arena);
    const uint8_t *nulls = cut_batch_column(out, sharer->key.id)->nulls;
    *keyless = 0;
    for (size_t row = 0; nulls && row < count; row++) *keyless += nulls[row] && !gone[row];
    *out = drop_unused(&at, gone, out);
    return NULL;
}

const char *cut_add_new_annotations(const cut_plan *plan, const cut_node *node, cut_batch *rows,
                                    cut_arena *arena) {
    admission at = {plan, node, *rows, arena, NULL, NULL};
    CUT_EACH(annotation, node->annotations) {
        if (!cut_batch_find(&at.rows, annotation->id)) add_annotation(&at, annotation);
    }
    *rows = at.rows;
    const cut_column *gone = cut_batch_find(rows, CUT_COLUMN_GONE);
    for (size_t row = 0; at.failures && row < rows->rows; row++) {
        if (at.failures[row] && !(gone && gone->cells[row].integer)) return at.failures[row];
    }
    return NULL;
}

const char *const *cut_admit_again(const cut_plan *plan, const cut_node *node, cut_batch *rows,
                                   cut_arena *arena) {
    admission at = {plan, node, *rows, arena, NULL, NULL};
    /* A composite key is made anew only when it is absent, and one of its parts may have changed.
     */
    if (node->key.parts.count > 1) {
        cut_batch parts =
            cut_batch_project(rows, node->key.parts.items, node->key.parts.count, arena);
        cut_key_add_column(&node->key, &parts, arena);
        cut_batch_put(&at.rows, *cut_batch_column(&parts, node->key.id), arena);
    }
    judge(&at);
    *rows = at.rows;
    return at.failures;
}
