#include "service/http/secrets.h"

cut_status cut_secrets_open(cut_secrets *secrets, cut_secret_files files, cut_error *err) {
    /* By default a steady stream of requests could keep a reload waiting. */
    *secrets =
        (cut_secrets){.files = files, .lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP};
    if (!files.certificate_file != !files.key_file)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "TLS needs both --tls-cert and --tls-key");
    if (files.only_token)
        CUT_PUSH(secrets->tokens.list, (cut_token){.secret = files.only_token, .line = 1});
    cut_status status =
        files.token_file ? cut_tokens_read(files.token_file, &secrets->tokens, err) : CUT_OK;
    if (status != CUT_OK || !files.key_file) return status;
    return cut_certificate_read(files.certificate_file, files.key_file, &secrets->certificate, err);
}

cut_status cut_secrets_reload_tokens(cut_secrets *secrets, cut_error *err) {
    const cut_secret_files *files = &secrets->files;
    if (!files->token_file) return CUT_OK;
    cut_tokens tokens = {0};
    cut_status status = cut_tokens_read(files->token_file, &tokens, err);
    if (status == CUT_OK && files->taker.take)
        status = files->taker.take(files->taker.context, &tokens, err);
    if (status == CUT_OK) {
        pthread_rwlock_wrlock(&secrets->lock);
        cut_tokens old = secrets->tokens;
        secrets->tokens = tokens;
        tokens = old;
        pthread_rwlock_unlock(&secrets->lock);
    }
    cut_tokens_free(&tokens);
    return status;
}

cut_status cut_secrets_reload_certificate(cut_secrets *secrets, cut_error *err) {
    const cut_secret_files *files = &secrets->files;
    if (!files->key_file) return CUT_OK;
    cut_certificate certificate = {0};
    cut_status status =
        cut_certificate_read(files->certificate_file, files->key_file, &certificate, err);
    if (status == CUT_OK)
        status = cut_certificate_check_dates(&certificate, files->certificate_file, err);
    if (status == CUT_OK) {
        pthread_rwlock_wrlock(&secrets->lock);
        cut_certificate old = secrets->certificate;
        secrets->certificate = certificate;
        certificate = old;
        pthread_rwlock_unlock(&secrets->lock);
    }
    cut_certificate_free(&certificate);
    return status;
}

cut_token cut_secrets_find_token(cut_secrets *secrets, const char *authorization) {
    if (!cut_secrets_have_tokens(secrets)) return (cut_token){0};
    pthread_rwlock_rdlock(&secrets->lock);
    const cut_token *found = cut_tokens_find(&secrets->tokens, authorization);
    cut_token token = found ? *found : (cut_token){0};
    token.secret = NULL;
    if (token.role) token.role = cut_copy_text(token.role);
    pthread_rwlock_unlock(&secrets->lock);
    return token;
}

int cut_secrets_copy_certificate(cut_secrets *secrets, gnutls_pcert_st **chain, unsigned *count,
                                 gnutls_privkey_t *key) {
    pthread_rwlock_rdlock(&secrets->lock);
    int outcome = cut_certificate_copy(&secrets->certificate, chain, count, key);
    pthread_rwlock_unlock(&secrets->lock);
    return outcome;
}

void cut_secrets_close(cut_secrets *secrets) {
    cut_tokens_free(&secrets->tokens);
    cut_certificate_free(&secrets->certificate);
}
