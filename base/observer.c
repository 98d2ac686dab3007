#include "base/observer.h"

#include "base/headroom.h"
#include "base/vocabulary.h"

void cut_warn(const cut_observer *observer, const char *format, ...) {
    if (!observer->warn) return;
    cut_error warning;
    va_list arguments;
    va_start(arguments, format);
    cut_vocabulary_format(&warning, format, arguments);
    va_end(arguments);
    observer->warn(observer->context, warning.message);
}

cut_status cut_progress(const cut_observer *observer, const char *activity, int64_t rows,
                        double fraction, cut_error *err) {
    if (!observer->progress || observer->progress(observer->context, activity, rows, fraction)) {
        return cut_headroom_check(err);
    }
    return CUT_FAIL(err, CUT_CANCELLED, "cancelled");
}
