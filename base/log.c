#include "base/log.h"

#include "base/timestamp.h"

#include "base/json.h"
#include "base/status.h"
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#define QUIET_US (60 * CUT_SECOND_US)
enum { REMEMBERED = 1024 };

static bool is_repeat(const char *event, const char *node, const char *message) {
    static _Atomic uint64_t recent[REMEMBERED];
    uint64_t hash = XXH3_64bits_withSeed(message, strlen(message),
                                         XXH3_64bits(event, strlen(event)) + (uintptr_t)node);
    uint64_t stamp = hash + (uint64_t)(cut_steady_us() / QUIET_US);
    return atomic_exchange(&recent[hash % REMEMBERED], stamp) == stamp;
}

void cut_log(cut_log_level level, const char *event, const char *node, const char *format, ...) {
    static const char *const levels[] = {"info", "warning", "error"};
    cut_error text;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    if (level != CUT_LOG_INFO && is_repeat(event, node, text.message)) return;

    json_t *entry = json_pack("{s:o,s:s,s:s,s:s*,s:o}", "time", cut_json_time(cut_now_us()),
                              "level", levels[level], "event", event, "node", node, "message",
                              cut_json_text(text.message));
    char *line = json_dumps(entry, JSON_COMPACT);
    (void)fprintf(stderr, "%s\n", line);
    free(line);
    json_decref(entry);
}
