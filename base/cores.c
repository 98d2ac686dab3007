#include "base/cores.h"

#include "base/buffer.h"
#include "base/macros.h"

#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads up to two numbers. One that is not there, or is "max", is 0. */
static void read_numbers(const char *folder, const char *name, long out[2]) {
    cut_buffer path = {0};
    cut_buffer_printf(&path, "%s/%s", folder, name);
    FILE *file = fopen(cut_buffer_text(&path), "re");
    char line[64] = "";
    char *rest = file && fgets(line, sizeof line, file) ? line : "";
    out[0] = strtol(rest, &rest, 10);
    out[1] = strtol(rest, NULL, 10);
    if (file) (void)fclose(file);
    cut_buffer_free(&path);
}

/* Version 2 of control groups has the quota and its period in one file, and version 1 in two. */
static size_t quota_of(const char *folder, bool is_version_2) {
    long quota[2];
    long period[2];
    read_numbers(folder, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", quota);
    if (!is_version_2) read_numbers(folder, "cpu.cfs_period_us", period);
    long period_us = is_version_2 ? quota[1] : period[0];
    return quota[0] > 0 && period_us > 0 ? (size_t)((quota[0] - 1) / period_us + 1) : SIZE_MAX;
}

/* Inside a container the group's own folder is the root, whatever its name says. */
static size_t least_quota_from(const char *root, const char *controllers, char *group) {
    size_t least = SIZE_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        cut_buffer folder = {0};
        cut_buffer_printf(&folder, "%s/%s%s", root, controllers, group);
        size_t quota = quota_of(cut_buffer_text(&folder), !*controllers);
        least = CUT_MIN(least, quota);
        cut_buffer_free(&folder);
    }
    return least;
}

size_t cut_cpu_quota(const char *membership_path, const char *root) {
    FILE *membership = fopen(membership_path, "re");
    size_t least = SIZE_MAX;
    char *line = NULL;
    for (size_t room = 0; membership && getline(&line, &room, membership) > 0;) {
        char *rest = line; /* number:controllers:group */
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (!rest || (*controllers && !strstr(controllers, "cpu"))) continue;
        size_t quota = least_quota_from(root, controllers, strsep(&rest, "\n"));
        least = CUT_MIN(least, quota);
    }
    free(line);
    if (membership) (void)fclose(membership);
    return least;
}

size_t cut_usable_cores(void) {
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    size_t quota = cut_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return CUT_MIN(count, quota);
}
