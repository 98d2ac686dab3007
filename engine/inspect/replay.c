#include "engine/inspect/replay.h"

#include "engine/inspect/replay_report.h"
#include "engine/inspect/report.h"
#include "engine/served/files.h"

#include <unistd.h>

enum { LINES_PER_PROGRESS = 64 };

typedef struct {
    const cut_inspection *inspection;
    const cut_store *store;
    cut_store_shape shape;
    uint32_t shard, shards; /* Both 0 in a single store. */
    cut_replayer replayer;
    cut_replay_report report;
    int64_t bytes, total_bytes;

    const cut_log_file *file;
    bool has_commit;
    cut_commit commit; /* The last in that file. */
    cut_arena commit_arena, line_arena;
} replaying;

/* A running service logs rows from commits that the view does not have yet. In a group, the
 * request's last time sees to that. */
static bool is_asked_for(const replaying *at, const cut_served_row *row) {
    const cut_snapshot_request *request = at->inspection->request;
    const cut_asked_events *times = &request->events;
    cut_name_set role = request->audience.role;
    return (!times->has_first || row->served_us >= times->first_us) &&
           (!times->has_last || row->served_us <= times->last_us) &&
           (!role || cut_plan_role(cut_store_plan(at->store), row->role) == role) &&
           (at->shards > 0 || at->shape.writer != CUT_SERVICE_WRITES ||
            at->commit.time_us <= at->shape.commit_us);
}

/* It lacks its bytes if the line does not say what the column's value was. */
static cut_bytes logged_value(const cut_log_line *line, const char *column) {
    cut_bytes name = cut_bytes_of_text(column);
    cut_bytes json = cut_members_find(&line->request, name, 0);
    return json.size > 0 || line->rows.count == 0 ? json
                                                  : cut_members_find(line->rows.items, name, 0);
}

/* False unless the line has every part of it. */
static bool read_entity(const cut_plan *plan, const cut_log_line *line, cut_arena *arena,
                        cut_batch *out) {
    *out = (cut_batch){.rows = 1};
    CUT_EACH(part, cut_plan_entity(plan)->parts) {
        cut_bytes json = logged_value(line, cut_plan_name(plan, *part));
        cut_column column = cut_column_of_nulls(arena, *part, cut_plan_type(plan, *part), 1);
        if (json.size == 0) return false;
        if (!cut_json_is_null(json)) column.nulls = NULL;
        if (!column.nulls && !cut_read_json_value(column.type, json, arena, column.cells))
            return false;
        cut_batch_put(out, column, arena);
    }
    return true;
}

typedef struct {
    const cut_slice *slice;
    const cut_key *entity;
    cut_arena *arena;
    bool holds;
} slice_test;

static cut_status test_entity(void *context, const cut_batch *rows, const uint8_t *is_first,
                              cut_error *err) {
    (void)is_first, (void)err;
    slice_test *test = context;
    cut_batch row = cut_batch_slice(rows, rows->rows - 1, 1, test->arena);
    cut_key_add_column(test->entity, &row, test->arena);
    const cut_column *entity = cut_batch_column(&row, test->entity->id);
    test->holds = cut_is_null(entity, 0)
                      ? cut_slice_holds_null(test->slice)
                      : cut_slice_holds(test->slice, entity->type, *entity->cells);
    return CUT_OK;
}

static cut_status test_stored_event(const cut_store *store, cut_cell key, slice_test *test,
                                    cut_error *err) {
    const cut_plan *plan = cut_store_plan(store);
    const cut_node *parent = cut_plan_parent(plan);
    cut_table table = cut_store_table(store, plan, parent, CUT_TABLE_ROWS, test->arena);
    cut_scan scan = {cut_store_limits(store), parent->stored, test, test_entity};
    cut_slice *one = NULL;
    cut_status status = cut_slice_of_keys(table.layout.key_type, &key, 1, &one, err);
    if (status == CUT_OK) status = cut_table_scan(&table, one, &scan, err);
    cut_slice_free(one);
    return status;
}

/* A slice goes by today's entities. An event's is in its line, or else in the store. */
static cut_status is_in_slice(replaying *at, const cut_log_line *line, bool *out, cut_error *err) {
    const cut_plan *plan = cut_store_plan(at->store);
    const cut_node *parent = cut_plan_parent(plan);
    slice_test test = {at->inspection->request->slice, &parent->entity, &at->line_arena, false};
    *out = !test.slice;
    if (*out) return CUT_OK;
    cut_cell key;
    bool has_key = line->served.key.bytes && cut_plan_parse_key(plan, line->served.key, test.arena,
                                                                &key, &(cut_error){0}) == CUT_OK;
    cut_batch entity;
    cut_status status = CUT_OK;
    if (has_key && cut_node_is_keyed_by_entity(parent)) {
        test.holds = cut_slice_holds(test.slice, cut_plan_type(plan, parent->key.id), key);
    } else if (read_entity(plan, line, test.arena, &entity)) {
        status = test_entity(&test, &entity, NULL, err);
    } else if (has_key) {
        status = test_stored_event(at->store, key, &test, err);
    }
    *out = test.holds;
    return status;
}

static cut_status replay_row(replaying *at, const cut_log_line *line, int64_t number,
                             cut_error *err) {
    bool is_wanted = is_asked_for(at, &line->served);
    cut_status status = is_wanted ? is_in_slice(at, line, &is_wanted, err) : CUT_OK;
    if (status != CUT_OK || !is_wanted) return status;
    cut_replay_case one = {line, &at->commit, at->file->name, number, .result = {0}};
    status = cut_replayer_turn_to(&at->replayer, &at->commit, line, &one.result.loss, err);
    if (status == CUT_OK && one.result.loss == CUT_PAST_IS_WHOLE)
        status = cut_replayer_compare(&at->replayer, line, &one.result, err);
    return status == CUT_OK ? cut_replay_report_add(&at->report, &one, &at->replayer, err) : status;
}

/* The commit outlasts its line, so the two arenas change places. */
static void keep_commit(replaying *at, const cut_commit *commit) {
    cut_arena spare = at->commit_arena;
    at->commit_arena = at->line_arena;
    at->line_arena = spare;
    at->commit = *commit;
    at->has_commit = true;
}

/* Each of a group's shards reads the whole log. The first also takes the lines that are nobody's.
 */
static bool is_own(const replaying *at, const cut_log_line *line) {
    int64_t shard = line->kind == CUT_COMMIT_LINE ? line->commit.shard : line->served.shard;
    return at->shard == (shard < at->shards ? shard : 0);
}

static cut_status take_line(replaying *at, const cut_file_line *text, cut_error *err) {
    cut_arena_reset(&at->line_arena);
    cut_log_line line;
    if (!cut_read_log_line(text->text, &at->line_arena, &line))
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "this is no line of a log of served rows; check the "
                        "path, or delete the line if it is damaged");
    if (!is_own(at, &line)) return CUT_OK;
    if (line.kind == CUT_COMMIT_LINE) keep_commit(at, &line.commit);
    at->report.dropped += line.dropped;
    if (line.kind != CUT_SERVED_LINE) return CUT_OK;
    if (at->has_commit) return replay_row(at, &line, text->number, err);
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "no commit comes before this row; keep the lines that start with {\"commit\"");
}

static cut_status visit_line(void *context, const cut_file_line *text, cut_error *err) {
    replaying *at = context;
    at->report.torn_lines += text->is_torn && at->shard == 0;
    at->bytes += (int64_t)text->text.size + 1;
    cut_replayer *replayer = &at->replayer;
    replayer->fraction = (double)at->bytes / (double)CUT_MAX(at->total_bytes, at->bytes);
    cut_status status = text->is_torn ? CUT_OK : take_line(at, text, err);
    if (status == CUT_BAD_DATA || status == CUT_BAD_REQUEST) {
        cut_error_prefix(err, "%s:%ld", at->file->name, (long)text->number);
        return CUT_BAD_DATA;
    }
    if (status != CUT_OK || ++replayer->lines % LINES_PER_PROGRESS != 0) return status;
    return cut_progress(replayer->observer, "replaying", replayer->lines, replayer->fraction, err);
}

static cut_status list_files(const cut_inspection *inspection, cut_arena *arena, cut_log_files *out,
                             cut_error *err) {
    const cut_plan *plan = cut_inspection_plan(inspection);
    const char *given = inspection->is_over_http ? NULL : inspection->operands[0];
    const char *path = given;
    if (!given && !plan->log.folder)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the graph has no log; add `log: {to: FOLDER}` to it, and a service will "
                        "record what it serves");
    cut_status status = given ? CUT_OK : cut_log_folder(plan, arena, &path, err);
    if (status == CUT_OK) status = cut_list_log_files(path, arena, out, err);
    if (status == CUT_OK && out->count == 0 && access(path, F_OK) != 0 && !inspection->is_over_http)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "there is no log at %s; give the folder that a service has logged to, or "
                        "one of its files",
                        path);
    return status;
}

/* A file's time of change may be a little behind the clock. */
static bool may_have_asked_rows(const cut_asked_events *times, const cut_log_file *file) {
    enum { LAG_US = 2000000 };
    return !times->has_first || file->changed_us + LAG_US >= times->first_us;
}

static cut_status replay_files(replaying *at, const cut_log_files *files, cut_error *err) {
    const cut_asked_events *times = &at->inspection->request->events;
    CUT_EACH(file, *files) at->total_bytes += may_have_asked_rows(times, file) ? file->bytes : 0;
    cut_status status = CUT_OK;
    CUT_EACH(file, *files) {
        at->file = file;
        at->has_commit = false;
        if (status == CUT_OK && may_have_asked_rows(times, file))
            status = cut_visit_lines(file, visit_line, at, err);
    }
    return status;
}

static const json_t *commonest_cause(const json_t *report) {
    const json_t *causes = json_object_get(report, "causes");
    const json_t *commonest = NULL;
    for (size_t i = 0; i < json_array_size(causes); i++) {
        const json_t *cause = json_array_get(causes, i);
        if (cut_report_count(cause, "rows") > cut_report_count(commonest, "rows"))
            commonest = cause;
    }
    return commonest;
}

/* A replay that could check little must not pass for one that found nothing wrong. */
static bool finds_fault(const json_t *report, cut_error *err) {
    long long rows = cut_report_count(report, "rows");
    long long wrong = cut_report_count(report, "wrong");
    long long unknown = cut_report_count(report, "unknown");
    if (wrong > 0) {
        cut_error_set(err,
                      "%lld of the %lld served rows differ%s from what the store had at the time",
                      wrong, rows, wrong == 1 ? "s" : "");
    } else if (rows == 0) {
        cut_error_set(err, "nothing was checked, since the log has no served row among those asked "
                           "for; check its folder, and any --from, --to, slice or role");
    } else if (unknown > rows - unknown) {
        const json_t *cause = commonest_cause(report);
        cut_error_set(
            err,
            "too little was checked: %lld of the %lld served rows are unknown, most often "
            "since %s (%s); give the store that served them, or later rows with --from",
            unknown, rows, cut_report_string(cause, "message"), cut_report_string(cause, "cause"));
    } else {
        return false;
    }
    return true;
}

static void set_fault(json_t *report) {
    cut_error fault;
    json_object_set_new(report, "fault",
                        finds_fault(report, &fault) ? json_string(fault.message) : json_null());
}

static void merge(const cut_inspection *inspection, json_t *whole, const json_t *part) {
    cut_replay_report_merge(whole, part, inspection->limit);
    set_fault(whole);
}

static cut_status replay(const cut_inspection *inspection, json_t **report, cut_error *err) {
    const cut_store *store = inspection->request->view->store;
    cut_arena arena = {0};
    cut_log_files files = {0};
    cut_status status = cut_check_slice(store, inspection->request->slice, err);
    if (status == CUT_OK) status = list_files(inspection, &arena, &files, err);
    replaying at = {inspection, store, cut_store_measure(store),
                    .replayer = {.today = store, .observer = inspection->observer},
                    .report = cut_replay_report_start(inspection)};
    if (inspection->request->view->copied) {
        at.shard = cut_joined_shard(store);
        at.shards = cut_store_plan(store)->group.shards;
    }
    if (status == CUT_OK) status = replay_files(&at, &files, err);
    *report = cut_replay_report_finish(&at.report);
    set_fault(*report);
    cut_replayer_clear(&at.replayer);
    cut_arena_free(&at.commit_arena);
    cut_arena_free(&at.line_arena);
    cut_arena_free(&arena);
    return status;
}

const cut_inspector cut_replay_inspector = {
    "replay",    {NULL}, CUT_TAKES_DATES | CUT_TAKES_SLICE | CUT_TAKES_LIMIT,
    false,       replay, cut_replay_report_write_text,
    finds_fault, merge};
