/* tests/simulation/clock.c: moves the clock that a service is handed. The file SIMULATED_CLOCK
 * holds a number of seconds in 8 bytes, which is added to the time of day, and may change. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static atomic_long *added_seconds;

__attribute__((constructor)) static void open_clock(void) {
    const char *path = getenv("SIMULATED_CLOCK");
    int file = open(path ? path : "", O_RDONLY | O_CLOEXEC);
    added_seconds = mmap(NULL, sizeof *added_seconds, PROT_READ, MAP_SHARED, file, 0);
    if (added_seconds == MAP_FAILED) {
        perror("SIMULATED_CLOCK");
        abort();
    }
    close(file);
}

int read_real_clock(clockid_t clock, struct timespec *out) __asm__("__real_clock_gettime");
int read_moved_clock(clockid_t clock, struct timespec *out) __asm__("__wrap_clock_gettime");

int read_moved_clock(clockid_t clock, struct timespec *out) {
    int result = read_real_clock(clock, out);
    if (clock == CLOCK_REALTIME) out->tv_sec += *added_seconds;
    return result;
}
