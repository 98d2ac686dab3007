/* base/cores.h: how many threads this process can keep busy. */
#ifndef CUT_BASE_CORES_H
#define CUT_BASE_CORES_H

#include <stddef.h>

/* The cores that it may run on, or fewer if a container's CPU quota allows less. At least 1. */
size_t cut_usable_cores(void);

/* The least quota of the process's control groups and those above them, in cores and rounded up;
 * SIZE_MAX if there is none. It takes the paths of /proc/self/cgroup and /sys/fs/cgroup. */
size_t cut_cpu_quota(const char *membership_path, const char *root);

#endif
