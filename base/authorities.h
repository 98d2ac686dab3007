/* base/authorities.h: the certificate authorities that TLS clients trust by default. */
#ifndef CUT_BASE_AUTHORITIES_H
#define CUT_BASE_AUTHORITIES_H

/* The file that SSL_CERT_FILE names, or NULL to leave it to the TLS library. The wheel's copy of
 * that library knows no system, so there it is otherwise the system's file. */
const char *cut_authorities_file(void);

#endif
