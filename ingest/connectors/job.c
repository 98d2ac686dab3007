#include "ingest/connectors/job.h"

#include "base/thread.h"
#include "base/timestamp.h"
#include "ingest/connectors/scrub.h"

#include <time.h>

#define MOMENT_US (CUT_SECOND_US / 10)
#define PATIENCE_US (2 * CUT_SECOND_US)

struct cutline_job {
    cut_connector connector;
    char *request;
    cut_arrow_stream *rows;
    bool borrows; /* Rows or a file, which must last as long as it does. */
    cut_names secrets;
    cut_arena arena;
    cut_thread thread;

    pthread_mutex_t lock; /* For all that follows. */
    pthread_cond_t changed;
    cut_connector_answer offered;
    bool is_over, is_unwanted;
    bool is_abandoned; /* Its own thread is to free it. */
    cut_status status;
    cut_error error;
};

void cut_connector_answer_free(cut_connector_answer *answer) {
    json_decref(answer->note);
    if (answer->rows.release) answer->rows.release(&answer->rows);
    *answer = (cut_connector_answer){0};
}

const char *cut_connector_answer_text(const cut_connector_answer *answer, const char *name) {
    const char *text = json_string_value(json_object_get(answer->note, name));
    return text ? text : "";
}

int64_t cut_connector_answer_number(const cut_connector_answer *answer, const char *name) {
    return json_integer_value(json_object_get(answer->note, name));
}

static void destroy(cut_connector_job *job) {
    free(job->request);
    cut_arena_free(&job->arena);
    free(job);
}

static void *run(void *context) {
    cut_connector_job *job = context;
    job->connector.run(job->connector.context, job->request, job->rows, job);
    pthread_mutex_lock(&job->lock);
    job->is_over = true;
    bool is_abandoned = job->is_abandoned;
    pthread_cond_broadcast(&job->changed);
    pthread_mutex_unlock(&job->lock);
    if (is_abandoned) destroy(job);
    return NULL;
}

void cut_connector_job_fail(cut_connector_job *job, cut_status status, const char *message) {
    pthread_mutex_lock(&job->lock);
    if (job->status == CUT_OK) {
        job->status = status > CUT_OK && status <= CUT_CANCELLED ? status : CUT_IO;
        cut_scrub(&job->secrets, message, &job->error);
    }
    pthread_mutex_unlock(&job->lock);
}

bool cut_connector_job_answer(cut_connector_job *job, const char *json, cut_arrow_stream *rows) {
    cut_connector_answer answer = {.note = json_loads(json, 0, NULL)};
    if (rows) {
        answer.rows = *rows;
        rows->release = NULL;
    }
    if (!json_is_object(answer.note))
        cut_connector_job_fail(job, CUT_IO, "the connector's answer is not a JSON object");
    pthread_mutex_lock(&job->lock);
    if (job->status == CUT_OK) {
        job->offered = answer;
        pthread_cond_broadcast(&job->changed);
        while (job->offered.note && !job->is_unwanted) pthread_cond_wait(&job->changed, &job->lock);
        answer = job->offered;
        job->offered = (cut_connector_answer){0};
    }
    bool goes_on = job->status == CUT_OK && !job->is_unwanted;
    pthread_mutex_unlock(&job->lock);
    cut_connector_answer_free(&answer);
    return goes_on;
}

/* NULL if it is not UTF-8. */
static char *request_text(const cut_address *address, json_t *request) {
    const cut_uri *uri = &address->uri;
    json_t *options = json_object();
    CUT_EACH(option, uri->options)
        json_object_set_new_nocheck(options, option->name, json_string_nocheck(option->value));
    json_object_del(options, "poll");
    json_t *described =
        json_pack("{s:s,s:s,s:s,s:o,s:s,s:s}", "scheme", cut_uri_is_path(uri) ? "" : uri->scheme,
                  "host", uri->host, "path", uri->path, "options", options, "folder",
                  address->folder, "shown", address->shown);
    char *text =
        json_object_set_new(request, "address", described) == 0 ? json_dumps(request, 0) : NULL;
    json_decref(request);
    return text;
}

cut_status cut_connector_job_start(const cut_address *address, json_t *request,
                                   cut_arrow_stream *rows, cut_connector_job **out,
                                   cut_error *err) {
    cut_connector_job *job = cut_alloc(1, sizeof *job);
    bool borrows = rows || json_object_get(request, "file");
    *job = (cut_connector_job){.request = request_text(address, request),
                               .rows = rows,
                               .borrows = borrows,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER};
    job->secrets = cut_list_secrets(&address->uri, &job->arena);
    cut_status status = cut_connector_find(address, &job->connector, err);
    if (status == CUT_OK && !job->request)
        status = CUT_FAIL(err, CUT_BAD_REQUEST, "%s, or its folder, is not UTF-8; rename it",
                          cut_quote(cut_bytes_of_text(address->shown)).text);
    if (status == CUT_OK) status = cut_thread_start(&job->thread, "connector", run, job, err);
    if (status != CUT_OK) destroy(job);
    *out = status == CUT_OK ? job : NULL;
    return status;
}

/* With the lock. */
static void wait_for_news(cut_connector_job *job, int64_t duration_us) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    int64_t micros = until.tv_nsec / 1000 + duration_us;
    until = (struct timespec){until.tv_sec + micros / CUT_SECOND_US, micros % CUT_SECOND_US * 1000};
    while (!job->is_over && (job->is_unwanted || !job->offered.note) &&
           pthread_cond_clockwait(&job->changed, &job->lock, CLOCK_MONOTONIC, &until) == 0) {
    }
}

cut_status cut_connector_job_poll(cut_connector_job *job, const cut_observer *observer,
                                  cut_connector_answer *answer, bool *is_over, cut_error *err) {
    cut_connector_answer_free(answer);
    pthread_mutex_lock(&job->lock);
    wait_for_news(job, MOMENT_US);
    *answer = job->offered;
    job->offered = (cut_connector_answer){0};
    *is_over = job->is_over;
    cut_status status = job->is_over ? job->status : CUT_OK;
    if (status != CUT_OK) *err = job->error;
    pthread_cond_broadcast(&job->changed);
    pthread_mutex_unlock(&job->lock);
    if (*cut_connector_answer_text(answer, "warning")) {
        cut_error warning;
        cut_scrub(&job->secrets, cut_connector_answer_text(answer, "warning"), &warning);
        cut_warn(observer, "%s", warning.message);
        cut_connector_answer_free(answer);
    }
    return status;
}

cut_status cut_connector_job_next(cut_connector_job *job, const cut_observer *observer,
                                  cut_connector_answer *answer, cut_error *err) {
    for (;;) {
        bool is_over = false;
        cut_status status = cut_connector_job_poll(job, observer, answer, &is_over, err);
        if (status != CUT_OK || is_over || answer->note) return status;
        /* Not "waiting", which a service would report as a stall. */
        status = cut_progress(observer, "asking", 0, -1, err);
        if (status != CUT_OK) return status;
    }
}

void cut_connector_job_free(cut_connector_job *job) {
    if (!job) return;
    pthread_mutex_lock(&job->lock);
    job->is_unwanted = true;
    pthread_cond_broadcast(&job->changed);
    wait_for_news(job, PATIENCE_US);
    bool is_abandoned = job->is_abandoned = !job->is_over && !job->borrows;
    if (is_abandoned) pthread_detach(job->thread.handle);
    pthread_mutex_unlock(&job->lock);
    if (is_abandoned) return;
    cut_thread_stop(&job->thread);
    destroy(job);
}

cut_status cut_connector_ask(const cut_address *address, json_t *request, cut_arrow_stream *rows,
                             const cut_observer *observer, json_t **out, cut_error *err) {
    cut_connector_job *job = NULL;
    cut_connector_answer answer = {0};
    json_t *last = NULL;
    cut_status status = cut_connector_job_start(address, request, rows, &job, err);
    while (status == CUT_OK) {
        status = cut_connector_job_next(job, observer, &answer, err);
        if (!answer.note) break;
        json_decref(last);
        last = json_incref(answer.note);
    }
    cut_connector_job_free(job);
    if (out) *out = status == CUT_OK ? json_incref(last) : NULL;
    json_decref(last);
    return status;
}
