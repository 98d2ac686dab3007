#include "graph/saved.h"

#include "graph/facts/compare.h"
#include "graph/rules/certify.h"

#define DAMAGED "%s is damaged (%s); save the plan again"

bool cut_is_saved_plan(cut_bytes bytes) {
    static const char magic[] = "SQLite format 3";
    static const char application[] = {'C', 'u', 't', 'L'}; /* As facts/plan.sql sets it. */
    enum { APPLICATION_AT = 68 };
    return bytes.size >= APPLICATION_AT + sizeof application &&
           memcmp(bytes.bytes, magic, sizeof magic) == 0 &&
           memcmp(bytes.bytes + APPLICATION_AT, application, sizeof application) == 0;
}

cut_status cut_plan_pack(const cut_plan *plan, const cut_written_slice *slice, cut_arena *arena,
                         cut_bytes *out, cut_error *err) {
    cut_facts *facts = cut_facts_open(plan->facts);
    cut_violations violations = {.arena = arena};
    cut_certify_phase(facts, "saving", &violations);
    if (slice->is_given) CUT_ADD_NOTE(facts, "slice", cut_text(slice->percent));
    CUT_EACH(key, slice->keys) CUT_ADD_NOTE(facts, "slice_keys", cut_text(*key));
    *out = cut_facts_serialize(facts, arena);
    cut_facts_free(facts);
    if (out->size > CUT_LARGEST_SAVED_PLAN_BYTES)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the plan would be over %d MiB, the limit; save it without its slice",
                        CUT_LARGEST_SAVED_PLAN_BYTES >> 20);
    return cut_violations_report(&violations, plan->path, err);
}

typedef struct {
    cut_facts *facts;
    const char *path;
    cut_arena arena;
    cut_status status;
    cut_error *err;
} reading;

/* Every value of a query's rows, in order. It gives none after a failure. */
static cut_names read_values(reading *at, const char *sql) {
    cut_names values = {0};
    if (at->status != CUT_OK) return values;
    const char *failure = cut_facts_select(at->facts, sql, &at->arena, &values);
    if (failure) at->status = CUT_FAIL(at->err, CUT_BAD_REQUEST, DAMAGED, at->path, failure);
    return failure ? (cut_names){0} : values;
}

static const char *read_value(reading *at, const char *sql) {
    cut_names values = read_values(at, sql);
    if (values.count == 1) return values.items[0];
    if (at->status == CUT_OK)
        at->status = CUT_FAIL(at->err, CUT_BAD_REQUEST, DAMAGED, at->path, "a row is missing");
    return "";
}

static void check_format(reading *at) {
    long format = strtol(read_value(at, "select format from plan"), NULL, 10);
    if (at->status == CUT_OK && format != CUT_PLAN_FORMAT)
        at->status = CUT_FAIL(at->err, CUT_BAD_REQUEST,
                              "%s is a plan of format %ld, and this release reads up to %d; use a "
                              "newer Cutline",
                              at->path, format, CUT_PLAN_FORMAT);
}

static void plan_again(reading *at, const char *folder, cut_plan **out) {
    const char *text = read_value(at, "select text from graph_file");
    cut_names rules = read_values(at, "select sql from user_rules order by rowid");
    if (at->status != CUT_OK) return;
    cut_draft draft;
    at->status = cut_draft_read(text, at->path, folder, &draft, at->err);
    if (at->status == CUT_OK && draft.rules.count != rules.count)
        at->status = CUT_FAIL(at->err, CUT_BAD_REQUEST, DAMAGED, at->path, "a rule is missing");
    for (size_t i = 0; at->status == CUT_OK && i < rules.count; i++)
        draft.rules.items[i].sql = rules.items[i];
    if (at->status == CUT_OK) at->status = cut_plan_make(&draft, CUT_CERTIFY, out, at->err);
    cut_arena_free(&draft.settings.arena);
}

static void read_slice(reading *at, cut_written_slice *slice, cut_arena *arena) {
    cut_names percents = read_values(at, "select percent from slice");
    slice->is_given = percents.count > 0;
    if (slice->is_given && *percents.items[0])
        slice->percent = cut_arena_printf(arena, "%s", percents.items[0]);
    cut_names keys = read_values(at, "select key from slice_keys");
    CUT_EACH(key, keys) CUT_ARENA_PUSH(arena, slice->keys, cut_arena_printf(arena, "%s", *key));
}

static void read_replay(reading *at, cut_plan *plan) {
    cut_replay *replay = &plan->replay;
    cut_arena *arena = &plan->arena;
    replay->release = cut_arena_printf(arena, "%s", read_value(at, "select release from plan"));
    const char *digest = read_value(at, "select digest from plan");
    read_slice(at, &replay->slice, arena);
    if (at->status != CUT_OK) return;
    cut_facts_compare(at->facts, plan->facts, arena, &replay->differences);
    if (strcmp(digest, plan->digest.text) != 0)
        CUT_ARENA_PUSH(arena, replay->differences,
                       cut_arena_printf(arena, "the saved digest is %s", digest));
}

cut_status cut_plan_replay(cut_bytes saved, const char *path, const char *folder, cut_plan **out,
                           cut_error *err) {
    *out = NULL;
    reading at = {.facts = cut_facts_open(saved), .path = path, .err = err};
    check_format(&at);
    plan_again(&at, folder, out);
    if (at.status == CUT_OK) read_replay(&at, *out);
    if (at.status != CUT_OK) cut_plan_free(*out);
    if (at.status != CUT_OK) *out = NULL;
    cut_facts_free(at.facts);
    cut_arena_free(&at.arena);
    return at.status;
}
