/* base/authorities.h: the certificate authorities that TLS clients trust by default. */
#ifndef CUT_BASE_AUTHORITIES_H
#define CUT_BASE_AUTHORITIES_H

/* The system's file of them, or NULL where the TLS library's own default serves. That default is
 * Debian's, and the wheel takes the library to systems that keep the file elsewhere. */
const char *cut_authorities_file(void);

#endif
