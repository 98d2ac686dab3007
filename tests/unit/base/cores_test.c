#include "unit.h"

#include "base/cores.h"

#include <stdio.h>
#include <stdlib.h>

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

TEST(the_least_quota_above_the_process_counts) {
    char folder[] = "/tmp/cutline-cores-XXXXXX";
    assert_non_null(mkdtemp(folder));
    assert_int_equal(chdir(folder), 0);
    assert_int_equal(mkdir("pod", 0700) + mkdir("pod/job", 0700) + mkdir("cpu,cpuacct", 0700), 0);
    assert_int_equal(cut_cpu_quota("absent", "."), SIZE_MAX);

    write_file("groups", "0::/pod/job\n");
    write_file("pod/job/cpu.max", "max 100000\n");
    assert_int_equal(cut_cpu_quota("groups", "."), SIZE_MAX);
    write_file("pod/cpu.max", "250000 100000\n");
    assert_int_equal(cut_cpu_quota("groups", "."), 3);
    write_file("cpu.max", "50000 100000\n");
    assert_int_equal(cut_cpu_quota("groups", "."), 1);

    write_file("groups", "5:memory:/box\n4:cpu,cpuacct:/named/as/on/the/host\n");
    write_file("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    write_file("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cut_cpu_quota("groups", "."), SIZE_MAX);
    write_file("cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
    assert_int_equal(cut_cpu_quota("groups", "."), 4);
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_least_quota_above_the_process_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
