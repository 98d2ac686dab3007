#include "ingest/handover.h"

#include "graph/handover.h"

typedef struct {
    const cut_feed_setup *setup;
    cut_admitted *admitted;
    int64_t since_us;
    cut_arena *arena;
} settling;

typedef CUT_LIST(uint32_t) row_list;

static bool has_primary_key(const settling *at, size_t row) {
    const cut_key *key = &at->setup->node->primary_key;
    CUT_EACH(part, key->parts) {
        if (cut_is_null(cut_batch_column(&at->admitted->records, *part), row)) return false;
    }
    return key->parts.count > 0;
}

/* Only a Kafka message says when it was produced; INT64_MIN for any other record. */
static int64_t produced_us(const settling *at, size_t row) {
    int64_t time_ms = cut_records_raw(at->setup->records, row).timestamp_ms;
    if (strcmp(at->setup->uri.scheme, "kafka") != 0 || time_ms < 0) return INT64_MIN;
    return CUT_MIN(time_ms, CUT_LATEST_US / 1000) * 1000;
}

static void reject(const settling *at, size_t row, const char *evidence) {
    at->admitted->fates[row] |= CUT_RECORD_BAD;
    cut_records_reject_row(
        at->setup->records, row,
        cut_arena_printf(
            at->arena,
            "it is dated before the handover at %s but %s, and has no primary key to say "
            "whether the history counts it; give the node a `primary_key` or a `known_key`",
            cut_time_text_of(at->since_us).text, evidence));
}

static cut_status drop_given(const settling *at, cut_history_side side, const row_list *rows,
                             cut_error *err) {
    cut_history *history = at->setup->options.history;
    if (rows->count == 0 || !history) return CUT_OK;
    cut_history_question question = {
        at->setup->node, at->setup->options.address, side,
        cut_batch_gather(&at->admitted->records, rows->items, rows->count, at->arena)};
    uint8_t *is_given = cut_arena_zeroed(at->arena, rows->count);
    cut_status status = history->find(history, &question, is_given, err);
    for (size_t i = 0; i < rows->count; i++) {
        if (is_given[i]) at->admitted->fates[rows->items[i]] |= CUT_RECORD_ELSEWHERE;
    }
    return status;
}

/* With no primary key, a record that would not be stored anyway is simply left to the history. */
static cut_status settle_early(const settling *at, cut_error *err) {
    uint8_t *fates = at->admitted->fates;
    row_list asked = {0};
    for (uint32_t row = 0; row < at->admitted->records.rows; row++) {
        if (!(fates[row] & CUT_RECORD_EARLY)) continue;
        bool is_stored = cut_record_is_stored(at->setup->node, fates[row]);
        if (has_primary_key(at, row) || (is_stored && produced_us(at, row) == INT64_MIN)) {
            CUT_ARENA_PUSH(at->arena, asked, row);
        } else if (is_stored && produced_us(at, row) >= at->since_us) {
            reject(at, row, "was produced after it");
        } else {
            fates[row] |= CUT_RECORD_ELSEWHERE;
        }
    }
    cut_status status = drop_given(at, CUT_EARLIER_SOURCES, &asked, err);
    CUT_EACH(row, asked) {
        if (status == CUT_OK && !(fates[*row] & CUT_RECORD_ELSEWHERE) && !has_primary_key(at, *row))
            reject(at, *row, "equals no record of the history");
    }
    return status;
}

static bool was_handed_over(const cut_feed_setup *setup) {
    CUT_EACH(stream, *setup->streams) {
        if ((size_t)stream->source > setup->options.address) return true;
    }
    return false;
}

/* A history that is a live table gets a late record too, after the stream has given it. */
static cut_status settle_added_history(const settling *at, cut_error *err) {
    if (!cut_node_lists_history_keys(at->setup->node) || !was_handed_over(at->setup)) return CUT_OK;
    row_list asked = {0};
    for (uint32_t row = 0; row < at->admitted->records.rows; row++) {
        if (cut_record_is_stored(at->setup->node, at->admitted->fates[row]) &&
            has_primary_key(at, row))
            CUT_ARENA_PUSH(at->arena, asked, row);
    }
    return drop_given(at, CUT_LATER_SOURCES, &asked, err);
}

cut_status cut_handover_settle(const cut_feed_setup *setup, cut_admitted *admitted,
                               cut_arena *arena, cut_error *err) {
    if (!cut_node_hands_over(setup->node)) return CUT_OK;
    settling at = {setup, admitted,
                   setup->node->source.addresses.items[setup->options.address].since_us, arena};
    cut_status status = settle_early(&at, err);
    return status == CUT_OK ? settle_added_history(&at, err) : status;
}
