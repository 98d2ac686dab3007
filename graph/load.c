/* graph/load.c: makes a plan from a graph's text, with the rule files that it names. */
#include "base/file.h"
#include "graph/file/substitution.h"
#include "graph/saved.h"
#include "graph/sent_graph.h"

#include <libgen.h>

static cut_status check_text(cut_buffer *text, const char *path, cut_error *err) {
    return strlen(cut_buffer_text(text)) == text->size
               ? CUT_OK
               : CUT_FAIL(err, CUT_BAD_REQUEST,
                          "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
}

static cut_status read_rule(cut_plan *settings, cut_user_rule *rule, cut_error *err) {
    const char *path = cut_path_within(settings->folder, rule->file.text, &settings->arena);
    cut_buffer text = {0};
    cut_status status = cut_file_read(path, CUT_LARGEST_RULE_BYTES, &text, err);
    if (status == CUT_OK) status = check_text(&text, path, err);
    cut_bytes sql = cut_without_bom(cut_bytes_of(&text));
    if (status == CUT_OK && !cut_bytes_are_utf8(sql))
        status = CUT_FAIL(err, CUT_BAD_REQUEST, "%s is not UTF-8; save it as that", path);
    if (status == CUT_OK) rule->sql = cut_arena_copy(&settings->arena, sql.bytes, sql.size);
    if (status != CUT_OK) cut_error_prefix(err, "%s:%d: rules", settings->path, rule->file.line);
    cut_buffer_free(&text);
    return status == CUT_OK ? CUT_OK : CUT_BAD_REQUEST;
}

static cut_status parse(const char *text, const char *path, const char *folder, bool is_local,
                        cut_plan **out, cut_error *err) {
    *out = NULL;
    cut_draft draft;
    cut_status status = cut_draft_substitute(text, path, folder, is_local, &draft, err);
    if (!is_local) draft.rules.count = 0;
    CUT_EACH(rule, draft.rules) {
        if (status == CUT_OK) status = read_rule(&draft.settings, rule, err);
    }
    if (status == CUT_OK) status = cut_plan_make(&draft, CUT_CERTIFY, out, err);
    cut_arena_free(&draft.settings.arena);
    return status;
}

cut_status cut_plan_parse(const char *text, const char *path, const char *folder, cut_plan **out,
                          cut_error *err) {
    return parse(text, path, folder, true, out, err);
}

cut_status cut_plan_parse_sent(const char *text, const char *path, const char *folder,
                               cut_plan **out, cut_error *err) {
    return parse(text, path, folder, false, out, err);
}

bool cut_plan_is_from_text(const cut_plan *plan, const char *text) {
    if (strcmp(plan->text, text) == 0) return true;
    cut_draft draft;
    bool is_same = cut_draft_substitute(text, plan->path, plan->folder, true, &draft,
                                        &(cut_error){0}) == CUT_OK &&
                   strcmp(plan->text, draft.settings.text) == 0;
    cut_arena_free(&draft.settings.arena);
    return is_same;
}

cut_status cut_plan_recall(const cut_kept_plan *kept, cut_plan **out, cut_error *err) {
    *out = NULL;
    cut_draft draft;
    cut_plan *settings = &draft.settings;
    cut_status status = cut_draft_read_stored(kept->text, kept->path, kept->folder,
                                              kept->has_no_decimals, &draft, err);
    settings->digest = kept->digest;
    settings->facts = (cut_bytes){
        cut_arena_copy(&settings->arena, kept->facts.bytes, kept->facts.size), kept->facts.size};
    if (status == CUT_OK) status = cut_plan_make(&draft, CUT_TRUST, out, err);
    cut_arena_free(&settings->arena);
    return status;
}

cut_status cut_plan_load(const char *path, cut_plan **out, cut_error *err) {
    *out = NULL;
    cut_buffer bytes = {0};
    char *copy = cut_copy_text(path);
    const char *folder = dirname(copy);
    cut_status status = cut_file_read(path, CUT_LARGEST_SAVED_PLAN_BYTES, &bytes, err);
    if (status == CUT_OK && cut_is_saved_plan(cut_bytes_of(&bytes))) {
        status = cut_plan_replay(cut_bytes_of(&bytes), path, folder, out, err);
    } else if (status == CUT_OK) {
        status = check_text(&bytes, path, err);
        if (status == CUT_OK) status = cut_plan_parse(bytes.bytes, path, folder, out, err);
    }
    free(copy);
    cut_buffer_free(&bytes);
    return status == CUT_OK ? CUT_OK : CUT_BAD_REQUEST;
}
