/* fuzz TARGET [libFuzzer's flags and folders] */
#include "targets.h"

#include <stdio.h>

int LLVMFuzzerRunDriver(int *count, char ***arguments, int (*test)(const uint8_t *, size_t));

static const struct {
    const char *name;
    bool (*run)(cut_bytes input);
} targets[] = {{"avro", fuzz_avro},        {"container", fuzz_container},
               {"pages", fuzz_pages},      {"times", fuzz_times},
               {"graph", fuzz_graph},      {"fragments", fuzz_fragments},
               {"protobuf", fuzz_protobuf}};

static size_t chosen;
static long accepted, refused;

/* libFuzzer keeps an input that sets a new one of these. A build by gcc has no other coverage, and
 * so wanders among the inputs that are accepted. */
__attribute__((section("__libfuzzer_extra_counters"),
               aligned(64))) static volatile uint8_t counters[UINT8_MAX + 1];

static int test(const uint8_t *bytes, size_t size) {
    bool is_accepted = targets[chosen].run((cut_bytes){(const char *)bytes, size});
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++) sum += bytes[i];
    counters[sum] = is_accepted;
    ++*(is_accepted ? &accepted : &refused);
    return 0;
}

static void report(void) {
    (void)fprintf(stderr, "accepted %ld, refused %ld\n", accepted, refused);
}

int main(int count, char **arguments) {
    for (; count > 1 && chosen < CUT_COUNT_OF(targets); chosen++) {
        if (strcmp(arguments[1], targets[chosen].name) != 0) continue;
        (void)atexit(report);
        arguments[1] = arguments[0];
        count--, arguments++;
        return LLVMFuzzerRunDriver(&count, &arguments, test);
    }
    (void)fputs("name one of the targets in tests/fuzz/main.c\n", stderr);
    return 2;
}
