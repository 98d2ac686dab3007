#include "cluster/peers.h"

#include "base/authorities.h"
#include "base/file.h"
#include "base/timestamp.h"

#include <curl/curl.h>
#include <jansson.h>
#include <pthread.h>

/* A worker that is computing says so every second. */
enum { CONNECT_SECONDS = 5, SILENCE_SECONDS = 15, MOST_IDLE = 4, LARGEST_REFUSAL_BYTES = 8192 };

#define SLOW_FOR_US (3 * CUT_SECOND_US)

struct cut_peers {
    char *ca_file;
    bool needs_tls;
    const char *own_url;
    cut_own_answerer answer_here;
    void *context;
    pthread_mutex_t lock;
    CUT_LIST(CURL *) idle;
    /* The last is in use. A question that is under way may have an earlier one. */
    CUT_LIST(struct curl_slist *) headers;
    json_t *slow_until; /* A cut_steady_us, by address. */
};

static const cut_token *find_full_token(const cut_tokens *tokens) {
    CUT_EACH(token, tokens->list) {
        if (!token->role && !token->is_for_metrics) return token;
    }
    return NULL;
}

cut_status cut_peers_take_tokens(cut_peers *peers, const cut_tokens *tokens, cut_error *err) {
    const cut_token *token = find_full_token(tokens);
    if (!token)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the token file has only tokens with a role or +metrics, and workers need "
                        "one with neither; add one");
    cut_buffer header = {0};
    cut_buffer_printf(&header, "Authorization: Bearer %s", token->secret);
    struct curl_slist *headers = curl_slist_append(NULL, cut_buffer_text(&header));
    headers = curl_slist_append(headers, "Expect:");
    headers = curl_slist_append(headers, "Content-Type: application/octet-stream");
    cut_buffer_free(&header);
    pthread_mutex_lock(&peers->lock);
    size_t count = peers->headers.count;
    bool is_new = count == 0 || strcmp(peers->headers.items[count - 1]->data, headers->data) != 0;
    if (is_new) CUT_PUSH(peers->headers, headers);
    pthread_mutex_unlock(&peers->lock);
    if (!is_new) curl_slist_free_all(headers);
    return CUT_OK;
}

cut_status cut_peers_open(const char *token_file, const char *ca_file, bool needs_tls,
                          cut_peers **out, cut_error *err) {
    cut_peers *peers = *out = cut_alloc(1, sizeof *peers);
    *peers = (cut_peers){.ca_file = ca_file ? cut_copy_text(ca_file) : NULL,
                         .needs_tls = needs_tls,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .slow_until = json_object()};
    cut_tokens tokens = {0};
    cut_status status = cut_tokens_read(token_file, &tokens, err);
    if (status == CUT_OK) status = cut_peers_take_tokens(peers, &tokens, err);
    cut_tokens_free(&tokens);
    return status;
}

void cut_peers_free(cut_peers *peers) {
    if (!peers) return;
    CUT_EACH(curl, peers->idle) curl_easy_cleanup(*curl);
    free((void *)peers->idle.items);
    CUT_EACH(headers, peers->headers) curl_slist_free_all(*headers);
    free((void *)peers->headers.items);
    json_decref(peers->slow_until);
    free(peers->ca_file);
    free(peers);
}

void cut_peers_add_self(cut_peers *peers, const char *url, cut_own_answerer answer, void *context) {
    peers->own_url = url;
    peers->answer_here = answer;
    peers->context = context;
}

typedef struct {
    const cut_question *question;
    CURL *curl;
    cut_buffer refusal;
    cut_status status; /* Why the asker itself stopped it. */
    cut_error *err;
    bool has_timed_out;
} asking;

static long code_of(CURL *curl) {
    long code = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &code);
    return code;
}

static size_t receive(const char *bytes, size_t size, size_t count, void *context) {
    asking *at = context;
    const cut_question *question = at->question;
    cut_buffer *buffer = code_of(at->curl) == 200 ? question->answer : &at->refusal;
    if (buffer) cut_buffer_add(buffer, bytes, size * count);
    if (!buffer)
        at->status = cut_file_write(question->file, (cut_bytes){bytes, size * count},
                                    "a temporary file", at->err);
    return at->status == CUT_OK && at->refusal.size < LARGEST_REFUSAL_BYTES ? size * count : 0;
}

static int must_stop(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send,
                     curl_off_t sent) {
    (void)to_get, (void)got, (void)to_send, (void)sent;
    asking *at = context;
    if (at->status == CUT_OK)
        at->status = cut_progress(at->question->observer, "asking the workers", 0, -1, at->err);
    return at->status != CUT_OK;
}

static CURL *new_handle(const cut_peers *peers) {
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, peers->needs_tls ? "https" : "http,https");
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    const char *authorities = peers->ca_file ? peers->ca_file : cut_authorities_file();
    if (authorities) curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
    curl_easy_setopt(curl, CURLOPT_MAXCONNECTS, 64L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, must_stop);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    return curl;
}

static CURL *borrow_handle(cut_peers *peers) {
    pthread_mutex_lock(&peers->lock);
    CURL *curl = peers->idle.count > 0 ? peers->idle.items[--peers->idle.count] : NULL;
    struct curl_slist *headers = peers->headers.items[peers->headers.count - 1];
    pthread_mutex_unlock(&peers->lock);
    if (!curl) curl = new_handle(peers);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    return curl;
}

static void return_handle(cut_peers *peers, CURL *curl) {
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
    pthread_mutex_lock(&peers->lock);
    bool is_kept = peers->idle.count < MOST_IDLE;
    if (is_kept) CUT_PUSH(peers->idle, curl);
    pthread_mutex_unlock(&peers->lock);
    if (!is_kept) curl_easy_cleanup(curl);
}

static cut_status explain_refusal(const asking *at, long code, cut_error *err) {
    json_t *answer =
        at->refusal.size > 0 ? json_loadb(at->refusal.bytes, at->refusal.size, 0, NULL) : NULL;
    const char *reason = json_string_value(json_object_get(answer, "error"));
    cut_error unknown_token;
    cut_error_set(&unknown_token,
                  "it does not know this token; give each worker and caller the same --token-file");
    if (code == 401) reason = unknown_token.message;
    if (code == 404)
        reason = "it is not a worker in a group; for a service by itself, give its store's folder";
    cut_error_set(err, "%s answers HTTP %ld: %s", at->question->url, code,
                  reason ? reason : "check the address");
    json_decref(answer);
    return CUT_IO;
}

static cut_status perform(asking *at, cut_error *err) {
    const cut_question *question = at->question;
    char problem[CURL_ERROR_SIZE] = "";
    cut_error url;
    cut_error_set(&url, "%s%s", question->url, question->path);
    curl_easy_setopt(at->curl, CURLOPT_URL, url.message);
    curl_easy_setopt(at->curl, CURLOPT_ERRORBUFFER, problem);
    curl_easy_setopt(at->curl, CURLOPT_WRITEDATA, at);
    curl_easy_setopt(at->curl, CURLOPT_XFERINFODATA, at);
    curl_easy_setopt(at->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)question->body.size);
    curl_easy_setopt(at->curl, CURLOPT_POSTFIELDS, question->body.bytes);
    if (question->body.size == 0) curl_easy_setopt(at->curl, CURLOPT_HTTPGET, 1L);
    curl_easy_setopt(at->curl, CURLOPT_TIMEOUT_MS, question->patience_ms);
    CURLcode outcome = curl_easy_perform(at->curl);
    at->has_timed_out = outcome == CURLE_OPERATION_TIMEDOUT;
    long code = code_of(at->curl);
    if (at->status != CUT_OK) return at->status;
    if (code != 0 && code != 200) return explain_refusal(at, code, err);
    if (outcome == CURLE_OK) return CUT_OK;
    cut_error_set(err, "the worker at %s does not answer: %s", question->url, problem);
    return outcome == CURLE_PEER_FAILED_VERIFICATION
               ? CUT_FAIL(err, CUT_IO, "%s; give --tls-ca", err->message)
               : CUT_FAIL(err, CUT_IO, "%s; check that it runs, or try again shortly",
                          err->message);
}

static void note_slow(cut_peers *peers, const char *url) {
    pthread_mutex_lock(&peers->lock);
    json_object_set_new(peers->slow_until, url, json_integer(cut_steady_us() + SLOW_FOR_US));
    pthread_mutex_unlock(&peers->lock);
}

bool cut_peers_is_slow(cut_peers *peers, const char *url) {
    pthread_mutex_lock(&peers->lock);
    int64_t until_us = json_integer_value(json_object_get(peers->slow_until, url));
    pthread_mutex_unlock(&peers->lock);
    return until_us > cut_steady_us();
}

cut_status cut_peers_ask(cut_peers *peers, const cut_question *question, cut_error *err) {
    if (peers->own_url && strcmp(question->url, peers->own_url) == 0 &&
        strcmp(question->path, CUT_LOOKUP_PATH) == 0) {
        peers->answer_here(peers->context, question->body, question->answer);
        return CUT_OK;
    }
    asking at = {.question = question, .curl = borrow_handle(peers), .err = err};
    cut_status status = perform(&at, err);
    return_handle(peers, at.curl);
    if (at.has_timed_out) note_slow(peers, question->url);
    if (question->has_timed_out) *question->has_timed_out = at.has_timed_out;
    cut_buffer_free(&at.refusal);
    return status;
}
