#include "base/headroom.h"

#include "base/memory.h"
#include "base/timestamp.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LEAST_HEADROOM_BYTES = 64 << 20, BUDGET_DIVISOR = 8, CHECK_EVERY_US = 1000 };
/* Fields of /proc/self/statm, which counts pages. */
enum { ALL_PAGES = 0, DATA_PAGES = 5, FIELDS };

static _Atomic size_t headroom_bytes = LEAST_HEADROOM_BYTES;
static _Atomic bool is_check_ignored;

void cut_headroom_fit_budget(size_t budget_bytes) {
    headroom_bytes = CUT_MAX(budget_bytes / BUDGET_DIVISOR, LEAST_HEADROOM_BYTES);
}

void cut_headroom_set_ignored(bool is_ignored) { is_check_ignored = is_ignored; }

/* It allocates nothing. Where the file cannot be read, all are 0. */
static void read_usage(size_t bytes[FIELDS]) {
    char text[256] = "";
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file >= 0 && read(file, text, sizeof text - 1) < 0) text[0] = '\0';
    if (file >= 0) close(file);
    char *rest = text;
    for (size_t i = 0; i < FIELDS; i++) bytes[i] = strtoul(rest, &rest, 10) * (size_t)getpagesize();
}

static size_t limit_on(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

static size_t free_bytes(void) {
    size_t most_all = limit_on(RLIMIT_AS);
    size_t most_data = limit_on(RLIMIT_DATA);
    size_t used[FIELDS] = {0};
    if (most_all != RLIM_INFINITY || most_data != RLIM_INFINITY) read_usage(used);
    return CUT_MIN(most_all - CUT_MIN(used[ALL_PAGES], most_all),
                   most_data - CUT_MIN(used[DATA_PAGES], most_data));
}

size_t cut_headroom_cap(size_t bytes) {
    size_t most_bytes = is_check_ignored ? SIZE_MAX : free_bytes();
    return CUT_MIN(bytes, most_bytes - CUT_MIN(most_bytes, LEAST_HEADROOM_BYTES / 2));
}

cut_status cut_headroom_check(cut_error *err) {
    static _Thread_local int64_t due_us;
    if (is_check_ignored || cut_steady_us() < due_us) return CUT_OK;
    size_t needed = headroom_bytes;
    if (free_bytes() < needed)
        return CUT_FAIL(err, CUT_IO,
                        "the process is within %zu MiB of its limit on memory; read a large result "
                        "a batch at a time, or lower --memory, or raise the limit",
                        needed >> 20);
    due_us = cut_steady_us() + CHECK_EVERY_US;
    return CUT_OK;
}
