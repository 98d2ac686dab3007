#include "base/error.h"

#include "base/vocabulary.h"

#include <stdio.h>
#include <stdlib.h>

void cut_error_set(cut_error *err, const char *format, ...) {
    cut_error fresh; /* An argument may be the old message. */
    va_list arguments;
    va_start(arguments, format);
    cut_vocabulary_format(&fresh, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void cut_error_prefix(cut_error *err, const char *format, ...) {
    cut_error prefix;
    va_list arguments;
    va_start(arguments, format);
    cut_vocabulary_format(&prefix, format, arguments);
    va_end(arguments);
    cut_error_set(err, "%s: %s", prefix.message, err->message);
}

void cut_assert_failed(const char *condition, const char *file, int line) {
    (void)fprintf(stderr, "cutline: internal error at %s:%d: expected %s\n", file, line, condition);
    abort();
}
