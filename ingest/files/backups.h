/* ingest/files/backups.h: tells a file that was copied aside and then edited from a log that was
 * rotated. Either way the old bytes are under a new name, and other bytes under the old one. But an
 * edited file has most of the old records again. */
#ifndef CUT_INGEST_FILES_BACKUPS_H
#define CUT_INGEST_FILES_BACKUPS_H

#include "ingest/files/match.h"

/* Fails if a new file repeats the one that had its name, and the repeats would count twice. */
cut_status cut_refuse_backups(const cut_matching *matching, cut_error *err);

#endif
