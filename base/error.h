/* base/error.h: a status for the caller, and a message for the person who must fix the problem.
 * A message says where, what, and what to do. Reporting never allocates. */
#ifndef CUT_BASE_ERROR_H
#define CUT_BASE_ERROR_H

#define CUT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef enum {
    CUT_OK,
    CUT_BAD_REQUEST, /* A fault in the command or the graph. */
    CUT_BAD_DATA,    /* A fault in a record, or a value that cannot be computed. */
    CUT_IO,          /* A fault in the surroundings: a file, a disk, a broker. */
    CUT_CORRUPT,     /* Stored bytes are not what was written. */
    CUT_CANCELLED,
} cut_status;

typedef struct {
    char message[8192]; /* It may list many faults, a line each. */
} cut_error;

void cut_error_set(cut_error *err, const char *format, ...) CUT_PRINTF(2, 3);
/* Puts "<text>: " before the message, as an error travels up. */
void cut_error_prefix(cut_error *err, const char *format, ...) CUT_PRINTF(2, 3);
/* Fills err and evaluates to status. */
#define CUT_FAIL(err, status, ...) (cut_error_set(err, __VA_ARGS__), (status))

/* Assertions are for our own bugs, and stay on in every build. */
__attribute__((noreturn)) void cut_assert_failed(const char *condition, const char *file, int line);
#define CUT_ASSERT(condition)                                                                      \
    ((condition) ? (void)0 : cut_assert_failed(#condition, __FILE__, __LINE__))

#endif
