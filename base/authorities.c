#include "base/authorities.h"

#include "base/macros.h"

#include <stdlib.h>
#include <unistd.h>

const char *cut_authorities_file(void) {
    static const char *const files[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu and Arch. */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Red Hat, Fedora and Amazon Linux. */
        "/etc/ssl/ca-bundle.pem",             /* SUSE. */
        "/etc/ssl/cert.pem",
    };
    const char *named = getenv("SSL_CERT_FILE");
    if (named && *named) return named;
    for (size_t i = 0; CUTLINE_BUNDLED && i < CUT_COUNT_OF(files); i++) {
        if (access(files[i], R_OK) == 0) return files[i];
    }
    return NULL;
}
