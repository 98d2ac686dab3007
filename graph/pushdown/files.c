/* Makes a query fail where DuckDB would read a node's files otherwise than ingest does. Each check
 * is a select that gives a line of text for each fault that it finds. */
#include "graph/pushdown/writer.h"

typedef struct {
    cut_sql_writer *at;
    const cut_node *node;
    const cut_sql_file_rows *rows;
    const char *files; /* The glob, as a string. */
    cut_texts selects;
} file_checks;

#define ADD_CHECK(checks, phrase, ...)                                                             \
    CUT_ARENA_PUSH(                                                                                \
        (checks)->at->arena, (checks)->selects,                                                    \
        cut_sql_bare((checks)->at, CUT_SQL_SAY((checks)->at, phrase, CUT_STRING, __VA_ARGS__)))

static void check_for_copies(file_checks *checks) {
    cut_sql_writer *at = checks->at;
    cut_texts values = {0};
    CUT_EACH(field, checks->node->source.fields)
        CUT_ARENA_PUSH(at->arena, values, cut_sql_name(at, field->id));
    ADD_CHECK(checks, "copied_files", checks->rows->step, checks->rows->file, checks->rows->row,
              cut_sql_join(at, &values, ", "));
}

static void check_csv(file_checks *checks) {
    cut_sql_writer *at = checks->at;
    const cut_sql_file_rows *rows = checks->rows;
    const char *headers = cut_sql_step_of_text(
        at, checks->node, "headers", "as",
        cut_sql_bare(at, CUT_SQL_SAY(at, "csv_headers", CUT_STRING, checks->files, rows->is_read)));
    cut_texts numbers = {0};
    CUT_EACH(field, checks->node->source.fields) {
        const char *name = cut_sql_name(at, field->id);
        const char *path = cut_sql_text(at, field->path);
        if (!field->is_optional) ADD_CHECK(checks, "lacking_headers", headers, path);
        ADD_CHECK(checks, "csv_partitions", rows->step, rows->file, name, path);
        if (field->type == CUT_INT || field->type == CUT_FLOAT)
            CUT_ARENA_PUSH(at->arena, numbers, name);
    }
    if (numbers.count > 0)
        ADD_CHECK(checks, "doubtful_points", rows->step, rows->file,
                  cut_sql_join(at, &numbers, ", "), headers);
    ADD_CHECK(checks, "swallowed_rows", checks->files, rows->is_read);
}

static void check_parquet(file_checks *checks) {
    cut_sql_writer *at = checks->at;
    cut_texts paths = {0};
    CUT_EACH(field, checks->node->source.fields)
        CUT_ARENA_PUSH(at->arena, paths, cut_sql_text(at, field->path));
    ADD_CHECK(checks, "parquet_partitions", checks->files, cut_sql_join(at, &paths, ", "));
}

const char *cut_sql_check_files(cut_sql_writer *at, const cut_node *node,
                                const cut_sql_file_rows *rows) {
    const cut_sql_source *source = &at->request->sources[node->index];
    file_checks checks = {at, node, rows, cut_sql_text(at, source->files), {0}};
    bool is_one_file = !source->hidden;
    if (!is_one_file && !cut_node_drops_repeats(node)) check_for_copies(&checks);
    if (!is_one_file) ADD_CHECK(&checks, "unread_folders", checks.files, rows->is_read);
    source->kind == CUT_SQL_CSV ? check_csv(&checks) : check_parquet(&checks);
    const char *faults = cut_sql_step_of_text(
        at, node, "file_faults", "as", cut_sql_join(at, &checks.selects, "\n    union all\n    "));
    return CUT_SQL_SAY(at, "has_no_fault", CUT_STRING, faults,
                       cut_sql_text(at, CUT_SQL_TEXT(at, "%s: ", node->name)),
                       cut_sql_text(at, CUT_SQL_BAD_END));
}
