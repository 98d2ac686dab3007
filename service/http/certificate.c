#include "service/http/certificate.h"

#include "base/file.h"
#include "base/timestamp.h"

#include <gnutls/x509.h>

enum { LARGEST_FILE_BYTES = 1 << 20, LONGEST_CHAIN = 16 };

static gnutls_datum_t datum_of(const cut_buffer *text) {
    return (gnutls_datum_t){(unsigned char *)text->bytes, (unsigned)text->size};
}

static int import_chain(const cut_certificate *certificate, gnutls_pcert_st *chain,
                        unsigned *count) {
    gnutls_datum_t text = datum_of(&certificate->chain);
    *count = LONGEST_CHAIN;
    return gnutls_pcert_list_import_x509_raw(chain, count, &text, GNUTLS_X509_FMT_PEM,
                                             GNUTLS_X509_CRT_LIST_IMPORT_FAIL_IF_EXCEED |
                                                 GNUTLS_X509_CRT_LIST_SORT);
}

int cut_certificate_copy(const cut_certificate *certificate, gnutls_pcert_st **chain,
                         unsigned *count, gnutls_privkey_t *key) {
    gnutls_datum_t key_text = datum_of(&certificate->key);
    int outcome = gnutls_privkey_init(key);
    if (outcome < 0) return outcome;
    *chain = gnutls_calloc(LONGEST_CHAIN, sizeof **chain);
    outcome = *chain ? gnutls_privkey_import_x509_raw(*key, &key_text, GNUTLS_X509_FMT_PEM, NULL, 0)
                     : GNUTLS_E_MEMORY_ERROR;
    if (outcome >= 0) outcome = import_chain(certificate, *chain, count);
    if (outcome >= 0) return 0;
    gnutls_privkey_deinit(*key);
    gnutls_free(*chain);
    return outcome;
}

/* Credentials take the copies only if the key is the certificate's own. */
static int try_in_credentials(const cut_certificate *certificate) {
    gnutls_certificate_credentials_t credentials = NULL;
    gnutls_datum_t chain = datum_of(&certificate->chain);
    gnutls_datum_t key = datum_of(&certificate->key);
    int outcome = gnutls_certificate_allocate_credentials(&credentials);
    if (outcome < 0) return outcome;
    outcome = gnutls_certificate_set_x509_key_mem(credentials, &chain, &key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return outcome;
}

/* *first is the server's own certificate. The caller frees it unless this fails. */
static int import_first(const cut_certificate *certificate, gnutls_x509_crt_t *first) {
    gnutls_pcert_st chain[LONGEST_CHAIN];
    unsigned count = 0;
    int outcome = import_chain(certificate, chain, &count);
    if (outcome < 0) return outcome;
    outcome = gnutls_pcert_export_x509(chain, first);
    for (unsigned i = 0; i < count; i++) gnutls_pcert_deinit(&chain[i]);
    return outcome;
}

cut_status cut_certificate_read(const char *chain_file, const char *key_file, cut_certificate *out,
                                cut_error *err) {
    cut_status status = cut_file_read(chain_file, LARGEST_FILE_BYTES, &out->chain, err);
    if (status == CUT_OK) status = cut_file_read(key_file, LARGEST_FILE_BYTES, &out->key, err);
    if (status != CUT_OK) return status;
    gnutls_x509_crt_t first = NULL;
    int outcome = try_in_credentials(out);
    if (outcome >= 0) outcome = import_first(out, &first);
    if (outcome < 0)
        return CUT_FAIL(
            err, CUT_BAD_REQUEST,
            "cannot use %s and %s for TLS (%s); give a certificate and its own key, in PEM "
            "and with no password",
            chain_file, key_file, gnutls_strerror(outcome));
    gnutls_x509_crt_deinit(first);
    return CUT_OK;
}

cut_status cut_certificate_check_dates(const cut_certificate *certificate, const char *file,
                                       cut_error *err) {
    gnutls_x509_crt_t first = NULL;
    int outcome = import_first(certificate, &first);
    if (outcome < 0)
        return CUT_FAIL(err, CUT_IO, "cannot read %s: %s", file, gnutls_strerror(outcome));
    int64_t from_us = gnutls_x509_crt_get_activation_time(first) * CUT_SECOND_US;
    int64_t until_us = gnutls_x509_crt_get_expiration_time(first) * CUT_SECOND_US;
    gnutls_x509_crt_deinit(first);
    if (cut_now_us() >= from_us && cut_now_us() <= until_us) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s is valid only from %s to %s; give one that is valid now", file,
                    cut_time_text_of(from_us).text, cut_time_text_of(until_us).text);
}

void cut_certificate_free(cut_certificate *certificate) {
    cut_buffer_free(&certificate->chain);
    cut_buffer_free(&certificate->key);
}
