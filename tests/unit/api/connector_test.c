/* A connector in C, with nothing but cutline.h and Arrow's structs. */
#include "api/cutline.h"
#include "base/arrow.h"
#include "base/file.h"
#include "unit.h"

#include <stdio.h>

static const char graph_text[] = "parent: t\n"
                                 "nodes:\n"
                                 "  t: {source: 'mine://me:${WORD}@here/t', prefix: t,\n"
                                 "      primary_key: id, columns: {id: int, x: int}}\n";

typedef struct {
    char folder[32], store[64], file[64];
    cutline_graph *graph;
    int64_t written_rows;
} bench;

static int set_up(void **state) {
    bench *at = *state = cut_alloc(1, sizeof *at);
    *at = (bench){.folder = "/tmp/cutline-test-XXXXXX"};
    assert_non_null(mkdtemp(at->folder));
    (void)snprintf(at->store, sizeof at->store, "%s/store", at->folder);
    (void)snprintf(at->file, sizeof at->file, "%s/copy", at->folder);
    setenv("WORD", "hunter", 1);
    return (int)cutline_graph_parse(graph_text, at->folder, &at->graph);
}

static int tear_down(void **state) {
    bench *at = *state;
    cutline_graph_free(at->graph);
    cut_remove_tree(at->folder);
    free(at);
    return 0;
}

static void give_file(void *context, const char *request, cut_arrow_stream *rows,
                      cutline_job *job) {
    (void)rows;
    if (strstr(request, "\"resume\": \"whole\"")) return;
    char answer[256];
    (void)snprintf(answer, sizeof answer,
                   "{\"name\": \"t.csv\", \"next\": 1, \"file\": \"%s\", \"format\": \"csv\", "
                   "\"resume_at_end\": \"whole\"}",
                   ((bench *)context)->file);
    cutline_job_answer(job, answer, NULL);
}

/* The rows of the first store, as one batch. */
static void give_rows(void *context, const char *request, cut_arrow_stream *rows,
                      cutline_job *job) {
    (void)request, (void)rows;
    cutline_session *session = NULL;
    cut_arrow_stream stream;
    if (cutline_session_open(((bench *)context)->store, NULL, &session) == CUTLINE_OK &&
        cutline_query(session, "select t_id as id, t_x + 1 as x from features order by 1", NULL,
                      &stream) == CUTLINE_OK)
        cutline_job_answer(job, "{\"name\": \"t\", \"next\": 3}", &stream);
    cutline_session_free(session);
}

static void count_rows(void *context, const char *request, cut_arrow_stream *rows,
                       cutline_job *job) {
    if (!strstr(request, "plan_digest")) cutline_job_fail(job, CUTLINE_IO, "no manifest");
    for (cut_arrow_array batch; rows->get_next(rows, &batch) == 0 && batch.release;) {
        ((bench *)context)->written_rows += batch.length;
        batch.release(&batch);
    }
}

static void refuse(void *context, const char *request, cut_arrow_stream *rows, cutline_job *job) {
    (void)rows;
    if (context) cutline_job_answer(job, context, NULL);
    cutline_job_fail(job, CUTLINE_BAD_DATA, request);
}

static void expect_ingest(const bench *at, const char *store, const char *records) {
    char *totals = NULL;
    assert_int_equal(cutline_ingest(at->graph, store, NULL, &totals), CUTLINE_OK);
    assert_non_null(strstr(totals, records));
    cutline_text_free(totals);
}

static void reads_and_writes(void **state) {
    bench *at = *state;
    cut_error error;
    assert_int_equal(cut_file_save(at->file, cut_bytes_of_text("id,x\n1,10\n2,20\n"), &error),
                     CUT_OK);
    cutline_register("mine", give_file, at);
    expect_ingest(at, at->store, "\"records\":2");
    expect_ingest(at, at->store, "\"records\":0");

    char second[64];
    (void)snprintf(second, sizeof second, "%s/second", at->folder);
    cutline_register("mine", give_rows, at);
    expect_ingest(at, second, "\"records\":2");
    cutline_session *session = NULL;
    const char *json = NULL;
    assert_int_equal(cutline_session_open(second, NULL, &session), CUTLINE_OK);
    assert_int_equal(cutline_get(session, "2", NULL, &json), CUTLINE_OK);
    assert_non_null(strstr(json, "\"t_x\":21"));

    cutline_register("parquet", count_rows, at);
    cutline_options *options = cutline_options_new();
    assert_int_equal(cutline_options_set(options, "output", "out.parquet"), CUTLINE_OK);
    assert_int_equal(cutline_export(session, options, NULL), CUTLINE_OK);
    assert_int_equal(at->written_rows, 2);
    cutline_options_free(options);
    cutline_session_free(session);
}

static void fails_without_the_secret(void **state) {
    bench *at = *state;
    char *totals = NULL;
    cutline_register("mine", refuse, NULL);
    assert_int_equal(cutline_ingest(at->graph, at->store, NULL, &totals), CUTLINE_BAD_DATA);
    assert_non_null(strstr(cutline_error(), "\"host\": \"me:***@here\""));
    cutline_register("mine", refuse, "[not JSON");
    assert_int_equal(cutline_ingest(at->graph, at->store, NULL, &totals), CUTLINE_IO);
    assert_non_null(strstr(cutline_error(), "not a JSON object"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(reads_and_writes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(fails_without_the_secret, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
