/* tests/faults/faults.c: a library for LD_PRELOAD that makes one call of the C library go wrong.
 *
 *     FAULT          the kind, from the table below
 *     FAULT_AT       which call of that kind, from 1; with 0 they are only counted
 *     FAULT_FOLDER   only files under this folder, which is the working one, are touched
 *     FAULT_CALLS    a file of 8 bytes that holds the count, however the process ends
 *     FAULT_DISK     a folder that holds what a disk would hold after a power cut
 *
 * That folder has a file for each inode: its bytes as of its last sync, or for a folder a line of
 * "inode type name" for each entry. No real sync is made, so that trials are quick. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITE = 1, SYNC = 2, CREATE = 4, REMOVE = 8, READ = 16, ALLOCATE = 32, THREAD = 64 };
typedef enum { FAILS_ONCE, FAILS_FROM_THEN_ON, CUTS_POWER } effect;

typedef struct {
    const char *name;
    int calls;
    effect effect;
    int error;
} kind;

static const kind kinds[] = {
    {"write", WRITE, FAILS_ONCE, EIO},
    {"sync", SYNC, FAILS_ONCE, EIO},
    {"name", CREATE | REMOVE, FAILS_ONCE, EIO},
    {"read", READ, FAILS_ONCE, EIO},
    {"full", WRITE | CREATE, FAILS_FROM_THEN_ON, ENOSPC},
    {"power", WRITE | SYNC | CREATE | REMOVE, CUTS_POWER, 0},
    {"allocation", ALLOCATE, FAILS_ONCE, ENOMEM},
    {"thread", THREAD, FAILS_ONCE, EAGAIN},
};

static kind fault;
static long fault_at;
static atomic_long *calls;
static const char *folder, *disk;
static _Thread_local bool is_recording __attribute__((tls_model("initial-exec")));
static pthread_mutex_t disk_lock = PTHREAD_MUTEX_INITIALIZER;

/* Each stand-in has a name of its own, and takes the C library's only in the symbol table. */
#define STAND_IN(result, name, ...)                                                                \
    __attribute__((visibility("default"))) result faulty_##name(__VA_ARGS__) __asm__(#name);       \
    result faulty_##name(__VA_ARGS__)
#define REAL(name) ((__typeof__(faulty_##name) *)dlsym(RTLD_NEXT, #name))

static _Noreturn void give_up(void) {
    perror("the fault library itself failed");
    abort();
}

static void require(bool condition) {
    if (!condition) give_up();
}

/* It runs after the other libraries have started, so only the program's own work is counted. */
__attribute__((constructor)) static void start(void) {
    const char *name = getenv("FAULT");
    const char *at = getenv("FAULT_AT");
    const char *counter = getenv("FAULT_CALLS");
    folder = getenv("FAULT_FOLDER");
    disk = getenv("FAULT_DISK");
    if (!name || !at || !counter || !folder) give_up();
    fault_at = strtol(at, NULL, 10);
    int file = open(counter, O_RDWR | O_CLOEXEC);
    calls = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    require(calls != MAP_FAILED);
    close(file);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(kinds[i].name, name) == 0) fault = kinds[i];
    }
    require(fault.name);
}

static bool fails(int call) {
    if (!(fault.calls & call) || is_recording) return false;
    long number = ++*calls;
    if (fault_at == 0 || number < fault_at) return false;
    if (fault.effect == CUTS_POWER) {
        pthread_mutex_lock(&disk_lock);
        (void)raise(SIGKILL);
    }
    if (number > fault_at && fault.effect == FAILS_ONCE) return false;
    errno = fault.error;
    return true;
}

typedef struct {
    char text[PATH_MAX];
} path;

static path path_of_file(int file) {
    path link;
    (void)snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", file);
    return link;
}

static bool is_in_folder(const char *name) {
    return folder && (name[0] != '/' || strncmp(name, folder, strlen(folder)) == 0);
}

static bool fails_on_name(int call, const char *name) { return is_in_folder(name) && fails(call); }

static bool fails_on_file(int call, int file) {
    path target = {0};
    return (fault.calls & call) &&
           readlink(path_of_file(file).text, target.text, sizeof target.text - 1) > 0 &&
           target.text[0] == '/' && fails_on_name(call, target.text);
}

/* The write that fills a disk is a short one. */
STAND_IN(ssize_t, write, int file, const void *bytes, size_t size) {
    if (!fails_on_file(WRITE, file)) return REAL(write)(file, bytes, size);
    bool is_short = fault.effect == FAILS_FROM_THEN_ON && *calls == fault_at && size > 1;
    return is_short ? REAL(write)(file, bytes, size / 2) : -1;
}

STAND_IN(ssize_t, pwrite, int file, const void *bytes, size_t size, off_t offset) {
    return fails_on_file(WRITE, file) ? -1 : REAL(pwrite)(file, bytes, size, offset);
}

STAND_IN(ssize_t, sendfile, int to, int from, off_t *offset, size_t size) {
    return fails_on_file(WRITE, to) ? -1 : REAL(sendfile)(to, from, offset, size);
}

STAND_IN(ssize_t, read, int file, void *bytes, size_t size) {
    return fails_on_file(READ, file) ? -1 : REAL(read)(file, bytes, size);
}

STAND_IN(ssize_t, pread, int file, void *bytes, size_t size, off_t offset) {
    return fails_on_file(READ, file) ? -1 : REAL(pread)(file, bytes, size, offset);
}

STAND_IN(int, open, const char *name, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails_on_name(flags & O_CREAT ? CREATE : READ, name) ? -1
                                                                : REAL(open)(name, flags, mode);
}

STAND_IN(DIR *, opendir, const char *name) {
    return fails_on_name(READ, name) ? NULL : REAL(opendir)(name);
}

STAND_IN(int, mkostemp, char *name, int flags) {
    return fails_on_name(CREATE, name) ? -1 : REAL(mkostemp)(name, flags);
}

STAND_IN(int, mkdir, const char *name, mode_t mode) {
    return access(name, F_OK) != 0 && fails_on_name(CREATE, name) ? -1 : REAL(mkdir)(name, mode);
}

STAND_IN(int, link, const char *from, const char *to) {
    return fails_on_name(CREATE, to) ? -1 : REAL(link)(from, to);
}

STAND_IN(int, rename, const char *from, const char *to) {
    return fails_on_name(CREATE, to) ? -1 : REAL(rename)(from, to);
}

STAND_IN(int, unlink, const char *name) {
    return fails_on_name(REMOVE, name) ? -1 : REAL(unlink)(name);
}

/* Holds the inode open from its first record on, so that no later file gets its number. */
static path start_record(ino_t inode, int parent, const char *name) {
    path record;
    (void)snprintf(record.text, sizeof record.text, "%s/%lu", disk, inode);
    if (access(record.text, F_OK) == 0) return record;
    (void)openat(parent, name, O_PATH | O_CLOEXEC);
    require(close(REAL(open)(record.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) == 0);
    return record;
}

static void record_entries(const char *name, int record) {
    DIR *entries = REAL(opendir)(name);
    require(entries);
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        if (entry->d_name[0] == '.' || entry->d_type == DT_SOCK) continue;
        start_record(entry->d_ino, dirfd(entries), entry->d_name);
        dprintf(record, "%lu %c %s\n", entry->d_ino, entry->d_type == DT_DIR ? 'd' : 'f',
                entry->d_name);
    }
    closedir(entries);
}

static void record_bytes(const char *name, int record) {
    int file = REAL(open)(name, O_RDONLY | O_CLOEXEC);
    require(file >= 0);
    while (REAL(sendfile)(record, file, NULL, 1 << 20) > 0) {
    }
    close(file);
}

static int sync_to_disk(int file) {
    if (fails_on_file(SYNC, file)) return -1;
    struct stat about;
    if (fstat(file, &about) != 0) return -1;
    if (!disk) return 0;
    path name = path_of_file(file);
    pthread_mutex_lock(&disk_lock);
    is_recording = true;
    /* A record is replaced in one step, since the process may be killed at any moment. */
    path unfinished;
    (void)snprintf(unfinished.text, sizeof unfinished.text, "%s/unfinished", disk);
    int record = REAL(open)(unfinished.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    require(record >= 0);
    (S_ISDIR(about.st_mode) ? record_entries : record_bytes)(name.text, record);
    close(record);
    require(REAL(rename)(unfinished.text, start_record(about.st_ino, AT_FDCWD, name.text).text) ==
            0);
    is_recording = false;
    pthread_mutex_unlock(&disk_lock);
    return 0;
}

STAND_IN(int, fsync, int file) { return sync_to_disk(file); }
STAND_IN(int, fdatasync, int file) { return sync_to_disk(file); }

STAND_IN(int, pthread_create, pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
         void *context) {
    return fails(THREAD) ? fault.error : REAL(pthread_create)(thread, how, run, context);
}

/* dlsym may allocate, so these go by the second names that glibc gives them. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__libc_realloc");

STAND_IN(void *, malloc, size_t size) { return fails(ALLOCATE) ? NULL : real_malloc(size); }

STAND_IN(void *, calloc, size_t count, size_t size) {
    return fails(ALLOCATE) ? NULL : real_calloc(count, size);
}

STAND_IN(void *, realloc, void *memory, size_t size) {
    return size > 0 && fails(ALLOCATE) ? NULL : real_realloc(memory, size);
}
