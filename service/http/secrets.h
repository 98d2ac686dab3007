/* service/http/secrets.h: the tokens and the certificate that a server goes by. Their files can be
 * read again while requests are using them. Any thread may call any of these but the first and
 * last. */
#ifndef CUT_SERVICE_HTTP_SECRETS_H
#define CUT_SERVICE_HTTP_SECRETS_H

#include "service/http/certificate.h"
#include "service/http/tokens.h"

#include <pthread.h>

/* Sees tokens that were read again before the server takes them on, and may refuse them. */
typedef struct {
    void *context;
    cut_status (*take)(void *context, const cut_tokens *tokens, cut_error *err);
} cut_token_taker;

/* Any of it may be NULL. */
typedef struct {
    const char *token_file, *certificate_file, *key_file;
    cut_token_taker taker;
    const char *only_token; /* In the place of a token file. */
} cut_secret_files;

typedef struct {
    cut_secret_files files;
    pthread_rwlock_t lock;
    cut_tokens tokens;
    cut_certificate certificate;
} cut_secrets;

static inline bool cut_secrets_have_tokens(const cut_secrets *secrets) {
    return secrets->files.token_file || secrets->files.only_token;
}

/* Close it even after a failure. */
cut_status cut_secrets_open(cut_secrets *secrets, cut_secret_files files, cut_error *err);
/* After a failure of either, what was in use goes on. */
cut_status cut_secrets_reload_tokens(cut_secrets *secrets, cut_error *err);
cut_status cut_secrets_reload_certificate(cut_secrets *secrets, cut_error *err);
/* What an Authorization header may do. Its line is 0 if it bears no known token. It has no secret,
 * and its role is from malloc. */
cut_token cut_secrets_find_token(cut_secrets *secrets, const char *authorization);
/* As cut_certificate_copy. */
int cut_secrets_copy_certificate(cut_secrets *secrets, gnutls_pcert_st **chain, unsigned *count,
                                 gnutls_privkey_t *key);
void cut_secrets_close(cut_secrets *secrets);

#endif
