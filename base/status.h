/* base/status.h: how a call went, and the message that comes with a failure. */
#ifndef CUT_BASE_STATUS_H
#define CUT_BASE_STATUS_H

#define CUT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef enum {
    CUT_OK,
    CUT_BAD_REQUEST, /* A fault in the command or the graph. */
    CUT_BAD_DATA,    /* A fault in a record, or a value that cannot be computed. */
    CUT_IO,          /* A fault in the surroundings: a file, a disk, a broker. */
    CUT_CORRUPT,     /* Stored bytes are not what was written. */
    CUT_CANCELLED,
    CUT_NO_ROOM, /* Fewer answers must be asked for at once. It never leaves the engine. */
} cut_status;

typedef struct {
    char message[8192]; /* It may list many faults, a line each. */
} cut_error;

#endif
