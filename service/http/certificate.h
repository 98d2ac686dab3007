/* service/http/certificate.h: the server's certificate chain and its key, as their files had them.
 */
#ifndef CUT_SERVICE_HTTP_CERTIFICATE_H
#define CUT_SERVICE_HTTP_CERTIFICATE_H

#include "base/buffer.h"

#include <gnutls/abstract.h>

typedef struct {
    cut_buffer chain, key;
} cut_certificate;

/* Checks that the two belong together. Free *out whether this fails or not. */
cut_status cut_certificate_read(const char *chain_file, const char *key_file, cut_certificate *out,
                                cut_error *err);
/* Refuses one that callers would refuse for its dates. `file` is for the message. */
cut_status cut_certificate_check_dates(const cut_certificate *certificate, const char *file,
                                       cut_error *err);
/* Parses copies for one handshake, which GnuTLS then frees. Returns 0, or an error of GnuTLS. */
int cut_certificate_copy(const cut_certificate *certificate, gnutls_pcert_st **chain,
                         unsigned *count, gnutls_privkey_t *key);
void cut_certificate_free(cut_certificate *certificate);

#endif
