/* base/error.h: fills in the message of a failure, for the person who must fix the problem. A
 * message says where, what, and what to do. Reporting never allocates. */
#ifndef CUT_BASE_ERROR_H
#define CUT_BASE_ERROR_H

#include "base/status.h"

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
