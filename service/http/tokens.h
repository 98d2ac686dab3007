/* service/http/tokens.h: the token file. Each line is a token, then its role if it has
 * one, and then its rights: `+write` to record rows, `+reload`, or `+metrics` to read those alone.
 */
#ifndef CUT_SERVICE_HTTP_TOKENS_H
#define CUT_SERVICE_HTTP_TOKENS_H

#include "base/buffer.h"

typedef struct {
    const char *secret;
    const char *role; /* NULL for a token that may read everything. */
    bool may_write, may_reload, is_for_metrics;
    int line;
} cut_token;

typedef struct {
    CUT_LIST(cut_token) list;
    cut_buffer file;
} cut_tokens;

/* Free *out whether this fails or not. */
cut_status cut_tokens_read(const char *path, cut_tokens *out, cut_error *err);
/* The one that an Authorization header bears, or NULL. */
const cut_token *cut_tokens_find(const cut_tokens *tokens, const char *authorization);
void cut_tokens_free(cut_tokens *tokens);

#endif
