#include "ingest/connectors/overwrite.h"

#include "ingest/date_overlap.h"
#include "ingest/source_change.h"
#include "ingest/trial.h"

typedef struct {
    size_t stream;
    cut_date_overlap overlap;
    bool is_covered;
} gone_file;

typedef struct {
    CUT_LIST(gone_file) gone;
    json_t *suspects; /* An object, whose keys are the names of the streams that may cover them. */
} rival_group;

typedef struct {
    const cut_feed_setup *setup;
    cut_streams streams; /* A copy, in which those that are to be read again are retired. */
    json_t *indexes;     /* Of the node's streams, by number and name. */
    CUT_LIST(rival_group) groups;
    cut_some_names covering;
    cut_arena arena;

    /* Of the new file that is being read. */
    int64_t stream;
    const char *name;
    cut_date_span span;
    CUT_LIST(gone_file *) rivals;
    CUT_LIST(int64_t) times_us;
} comparison;

static const char *key_of(comparison *self, int64_t number, const char *name) {
    return cut_arena_printf(&self->arena, "%ld %s", (long)number, name ? name : "");
}

static void index_streams(comparison *self) {
    const cut_streams *streams = self->setup->streams;
    self->indexes = json_object();
    CUT_EACH(stream, *streams) {
        if (cut_feed_owns(self->setup, stream))
            json_object_set_new_nocheck(self->indexes, key_of(self, stream->number, stream->name),
                                        json_integer(stream - streams->items));
    }
}

/* NULL unless the mark is of a stream that has dated records. */
static const cut_stream *dated_stream(comparison *self, const json_t *mark) {
    const json_t *index = json_object_get(
        self->indexes, key_of(self, json_integer_value(json_object_get(mark, "number")),
                              json_string_value(json_object_get(mark, "name"))));
    const cut_stream *stream = &self->setup->streams->items[json_integer_value(index)];
    return index && stream->newest_us > INT64_MIN ? stream : NULL;
}

static cut_date_span span_of(const cut_stream *stream) {
    return (cut_date_span){stream->oldest_us == INT64_MAX ? INT64_MIN : stream->oldest_us,
                           stream->newest_us, stream->next - 1};
}

/* Where dates cannot tell a replacement from the next file of a series, only the latest files are
 * suspected. */
static bool may_have_replaced(const rival_group *group, const cut_stream *stored, bool is_latest) {
    cut_date_span dates = span_of(stored);
    CUT_EACH(gone, group->gone) {
        cut_date_span old = gone->overlap.gone;
        if (cut_date_spans_meet(old, dates) &&
            (old.oldest_us == old.newest_us ? is_latest : dates.oldest_us < old.newest_us))
            return true;
    }
    return false;
}

static void add_stored_file(comparison *self, rival_group *group, const json_t *file) {
    const cut_stream *stream = dated_stream(self, file);
    if (!stream ||
        !may_have_replaced(group, stream, json_is_true(json_object_get(file, "is_latest"))))
        return;
    self->streams.items[stream - self->setup->streams->items].is_retired = true;
    json_object_set_new(group->suspects, json_string_value(json_object_get(file, "new_name")),
                        json_true());
}

static void add_group(comparison *self, const json_t *given) {
    rival_group group = {.suspects = json_object()};
    size_t i = 0;
    const json_t *each = NULL;
    json_array_foreach(json_object_get(given, "gone"), i, each) {
        const cut_stream *stream = dated_stream(self, each);
        if (stream)
            CUT_ARENA_PUSH(&self->arena, group.gone,
                           (gone_file){.stream = (size_t)(stream - self->setup->streams->items),
                                       .overlap.gone = span_of(stream)});
    }
    json_array_foreach(json_object_get(given, "unread"), i, each)
        json_object_set_new(group.suspects, json_string_value(each), json_true());
    json_array_foreach(json_object_get(given, "read"), i, each) add_stored_file(self, &group, each);
    CUT_ARENA_PUSH(&self->arena, self->groups, group);
}

static void end_file(comparison *self) {
    bool covers = false;
    CUT_EACH(rival, self->rivals) {
        if (!cut_date_overlap_end_file(&(*rival)->overlap, self->span)) continue;
        (*rival)->is_covered = covers = true;
    }
    if (covers) cut_some_names_add(&self->covering, self->name);
    self->rivals.count = 0;
}

static void start_file(comparison *self, int64_t stream, const char *name) {
    self->stream = stream;
    self->name = cut_arena_printf(&self->arena, "%s", name);
    self->span = (cut_date_span){INT64_MAX, INT64_MIN, 0};
    CUT_EACH(group, self->groups) {
        if (!json_object_get(group->suspects, name)) continue;
        CUT_EACH(gone, group->gone) CUT_PUSH(self->rivals, gone);
    }
}

static int earliest_first(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* A connector's batch is of one stream. */
static void take_batch(void *context, const cut_source_batch *batch, const cut_streams *copy) {
    comparison *self = context;
    const cut_column *dates = cut_batch_find(&batch->rows, cut_node_event_time(self->setup->node));
    self->times_us.count = 0;
    for (size_t row = 0; dates && row < batch->rows.rows; row++) {
        if (!dates->nulls || !dates->nulls[row])
            CUT_PUSH(self->times_us, dates->cells[row].integer);
    }
    int64_t *times_us = self->times_us.items;
    size_t count = self->times_us.count;
    if (count == 0) return;
    int64_t stream = cut_batch_column(&batch->rows, CUT_COLUMN_STREAM)->cells[0].integer;
    if (stream != self->stream) {
        end_file(self);
        start_file(self, stream, copy->items[stream].name);
    }
    qsort(times_us, count, sizeof *times_us, earliest_first);
    self->span = (cut_date_span){CUT_MIN(self->span.oldest_us, times_us[0]),
                                 CUT_MAX(self->span.newest_us, times_us[count - 1]),
                                 self->span.records + (int64_t)count};
    CUT_EACH(rival, self->rivals) cut_date_overlap_add(&(*rival)->overlap, times_us, count);
}

static cut_status read_new_files(comparison *self, cut_error *err) {
    const cut_feed_setup *setup = self->setup;
    cut_trial trial = {setup->plan, setup->node, setup->options, .take = take_batch,
                       .context = self};
    trial.options.keeps_both = true;
    trial.options.replaced = NULL;
    trial.options.keep = trial.options.skip = NULL;
    cut_status status = cut_trial_read(&trial, &self->streams, err);
    end_file(self);
    return status;
}

cut_status cut_check_for_overwrite(const cut_feed_setup *setup, const json_t *rivals,
                                   cut_error *err) {
    comparison self = {.setup = setup, .stream = -1};
    cut_streams_update(&self.streams, setup->streams);
    index_streams(&self);
    bool has_suspects = false;
    for (size_t i = 0; i < json_array_size(rivals); i++) {
        add_group(&self, json_array_get(rivals, i));
        has_suspects |= self.groups.items[i].gone.count > 0 &&
                        json_object_size(self.groups.items[i].suspects) > 0;
    }
    cut_status status = has_suspects ? read_new_files(&self, err) : CUT_OK;
    cut_some_names covered = {0};
    CUT_EACH(group, self.groups) {
        CUT_EACH(gone, group->gone) {
            if (gone->is_covered)
                cut_some_names_add(&covered, setup->streams->items[gone->stream].name);
        }
        json_decref(group->suspects);
    }
    if (covered.count > 0 && status != CUT_CANCELLED)
        status = cut_refuse_overwrite(setup, &covered, &self.covering, err);
    json_decref(self.indexes);
    cut_streams_free(&self.streams);
    free((void *)self.rivals.items);
    free(self.times_us.items);
    cut_arena_free(&self.arena);
    return status;
}
