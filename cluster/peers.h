/* cluster/peers.h: asks workers over HTTP, with a token, and keeps the connections. For any
 * thread. */
#ifndef CUT_CLUSTER_PEERS_H
#define CUT_CLUSTER_PEERS_H

#include "base/buffer.h"
#include "base/observer.h"
#include "service/http/tokens.h"

#define CUT_SHARD_MAP_PATH "/group/roster"
#define CUT_LOOKUP_PATH "/group/lookup"
#define CUT_ROWS_PATH "/group/rows"
#define CUT_SLICE_PATH "/group/slice"
#define CUT_JOURNAL_PATH "/group/journal"
#define CUT_ERASURE_PATH "/group/erasure"

typedef struct cut_peers cut_peers;

/* It sends the file's first token that has no role. ca_file may be NULL. With needs_tls, that token
 * goes to no http:// address. The caller frees *out even after a failure. */
cut_status cut_peers_open(const char *token_file, const char *ca_file, bool needs_tls,
                          cut_peers **out, cut_error *err);
/* For a token file that has been read again. After a failure the earlier token goes on. */
cut_status cut_peers_take_tokens(cut_peers *peers, const cut_tokens *tokens, cut_error *err);
void cut_peers_free(cut_peers *peers);

/* Before the first question: has lookups for this address answered by a call. It borrows url. */
typedef void (*cut_own_answerer)(void *context, cut_bytes question, cut_buffer *answer);
void cut_peers_add_self(cut_peers *peers, const char *url, cut_own_answerer answer, void *context);

typedef struct {
    const char *url, *path;
    cut_bytes body; /* Empty for a GET. */
    const cut_observer *observer;
    /* The answer is added to this buffer or, if that is NULL, written to the file. */
    cut_buffer *answer;
    int file;
    long patience_ms;    /* For the whole answer; or 0. */
    bool *has_timed_out; /* Or NULL. It is set to whether the worker took too long. */
} cut_question;

/* Every failure to get an answer is CUT_IO. */
cut_status cut_peers_ask(cut_peers *peers, const cut_question *question, cut_error *err);

/* Whether that worker has taken too long within the last few seconds. */
bool cut_peers_is_slow(cut_peers *peers, const char *url);

#endif
