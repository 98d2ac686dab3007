#include "engine/load/erased_rejects.h"

#include "engine/load/reject_batches.h"

#include <ctype.h>

typedef struct {
    int64_t stream, position;
    bool is_erased;
} verdict;

typedef struct {
    const cut_plan *plan;
    cut_erasure *what;
    cut_node probe;
    cut_streams *streams;
    CUT_LIST(verdict) verdicts;
    cut_arena arena, scratch;
} search;

/* A node with the same sources, which judges only the column and what that is computed from. It has
 * the other fields as text, so that a row of CSV whose fields have shifted is still a bad one. */
static cut_node probe_for(const cut_plan *plan, const cut_erasure *what, cut_arena *arena) {
    const cut_node *node = what->node;
    bool *is_needed = CUT_ZEROED(arena, bool, plan->columns.count);
    is_needed[what->column] = true;
    cut_plan_mark_inputs(plan, is_needed);
    cut_node probe = {.name = node->name,
                      .role = CUT_REDUCED,
                      .above = node,
                      .key.id = what->column,
                      .source = node->source};
    probe.primary_key.id = probe.entity.id = probe.above_key.id = CUT_NO_COLUMN;
    probe.date_key = probe.known_key = probe.version_key = probe.effective_time = CUT_NO_COLUMN;
    probe.source.fields = (__typeof__(probe.source.fields)){0};
    CUT_EACH(field, node->source.fields) {
        cut_field text = {.id = field->id,
                          .name = field->name,
                          .type = CUT_STRING,
                          .origin = field->origin,
                          .path = field->path,
                          .is_optional = true};
        CUT_ARENA_PUSH(arena, probe.source.fields, is_needed[field->id] ? *field : text);
    }
    CUT_EACH(annotation, node->annotations) {
        if (is_needed[annotation->id]) CUT_ARENA_PUSH(arena, probe.annotations, *annotation);
    }
    cut_ids_add(&probe.key.parts, what->column, arena);
    const cut_column_id stored[] = {what->column, CUT_COLUMN_STREAM, CUT_COLUMN_POSITION};
    for (size_t i = 0; i < CUT_COUNT_OF(stored); i++) cut_ids_add(&probe.stored, stored[i], arena);
    return probe;
}

static void judge_rows(search *at, const cut_batch *rows) {
    for (size_t row = 0; row < rows->rows; row++) {
        const cut_column *values = cut_batch_column(rows, at->what->column);
        verdict own = {cut_batch_column(rows, CUT_COLUMN_STREAM)->cells[row].integer,
                       cut_batch_column(rows, CUT_COLUMN_POSITION)->cells[row].integer,
                       cut_slice_holds(at->what->entities, values->type, values->cells[row])};
        /* A record with several items has a row for each. */
        verdict *last = row > 0 ? &at->verdicts.items[at->verdicts.count - 1] : NULL;
        if (last && last->stream == own.stream && last->position == own.position) {
            last->is_erased |= own.is_erased;
        } else {
            CUT_PUSH(at->verdicts, own);
        }
    }
}

/* A file may be gone by now. Its records are then judged by their text. */
static cut_status decode_batch(void *context, const cut_source_options *options, cut_error *err) {
    search *at = context;
    cut_source *source = NULL;
    cut_status status = cut_source_open(at->plan, &at->probe, at->streams, options, &source, err);
    for (cut_source_batch batch = {0}; status == CUT_OK && !batch.at_end;) {
        status = cut_source_read(source, &batch, err);
        if (status == CUT_OK) judge_rows(at, &batch.rows);
    }
    cut_source_free(source);
    return CUT_OK;
}

static int compare_places(const void *a, const void *b) {
    const verdict *left = a;
    const verdict *right = b;
    if (left->stream != right->stream) return left->stream < right->stream ? -1 : 1;
    return (left->position > right->position) - (left->position < right->position);
}

static bool has_word(const char *text, size_t size, cut_bytes word) {
    const char *end = text + size;
    for (const char *at = text; (at = memmem(at, (size_t)(end - at), word.bytes, word.size));
         at++) {
        const char *after = at + word.size;
        if ((at == text || !isalnum((unsigned char)at[-1])) &&
            (after == end || !isalnum((unsigned char)*after)))
            return true;
    }
    return false;
}

static bool mentions_a_value(search *at, const cut_reject *reject) {
    const cut_slice *values = at->what->entities;
    bool mentions = false;
    for (size_t i = 0; !mentions && i < values->key_count; i++) {
        cut_arena_reset(&at->scratch);
        cut_bytes word = cut_text_of_key(values->key_type, values->keys[i], &at->scratch);
        mentions = word.size > 0 &&
                   ((reject->record && has_word(reject->record, reject->record_size, word)) ||
                    (reject->key && has_word(reject->key, reject->key_size, word)));
    }
    return mentions;
}

static cut_status judge_reject(void *context, const cut_reject *reject, cut_error *err) {
    (void)err;
    search *at = context;
    verdict place = {.stream = reject->stream, .position = reject->position};
    const verdict *known =
        at->verdicts.count == 0
            ? NULL
            : bsearch(&place, at->verdicts.items, at->verdicts.count, sizeof place, compare_places);
    if (known ? known->is_erased : mentions_a_value(at, reject)) {
        CUT_PUSH(at->what->rejects,
                 (cut_reject){.stream = place.stream, .position = place.position});
    } else {
        at->what->other_rejects += known != NULL;
    }
    return CUT_OK;
}

cut_status cut_find_erased_rejects(const cut_writer *writer, cut_streams *streams,
                                   cut_erasure *what, cut_error *err) {
    const cut_limits *limits = cut_writer_limits(writer);
    search at = {.plan = cut_writer_plan(writer), .what = what, .streams = streams};
    at.probe = probe_for(at.plan, what, &at.arena);
    cut_source_options options = {.memory_bytes = limits->source_bytes,
                                  .batch_rows = limits->source_rows,
                                  .observer = &(cut_observer){0}};
    /* An envelope cannot be read without its key and its version. */
    cut_status status =
        what->node->source.debezium
            ? CUT_OK
            : cut_reject_batches_visit(
                  &(cut_reject_batches){writer, what->node, streams, &at, decode_batch}, options,
                  err);
    if (at.verdicts.count > 0)
        qsort(at.verdicts.items, at.verdicts.count, sizeof(verdict), compare_places);
    if (status == CUT_OK) status = cut_writer_rejects(writer, what->node, judge_reject, &at, err);
    free(at.verdicts.items);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.scratch);
    return status;
}
