#include "engine/output/path_pattern.h"

#include "base/file.h"
#include "graph/name_set.h"

#include <dirent.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* A path, as the last thing on it that exists and the steps that are still to be made. */
typedef struct {
    struct stat existing;
    const char *missing;
} target;

/* The folders that a walk is inside of, innermost first. */
typedef struct visit {
    struct stat folder;
    const struct visit *outer;
} visit;

typedef struct {
    char name[NAME_MAX + 1];
    const char *rest;
} step;

static step first_step(const char *path) {
    step first = {0};
    size_t size = strcspn(path, "/");
    memcpy(first.name, path, CUT_MIN(size, NAME_MAX));
    first.rest = path + size + strspn(path + size, "/");
    return first;
}

/* Readers pass over such names within a folder. */
static bool is_hidden(const char *name) { return name[0] == '.' || name[0] == '_'; }

/* A pattern that has run out has named a folder, and so goes on to all that is in it. */
static bool takes_any_depth(const char *pattern) {
    return !*pattern || strcmp(first_step(pattern).name, "**") == 0;
}

static bool step_matches(const char *pattern, const char *name) {
    if (takes_any_depth(pattern)) return !is_hidden(name);
    step wanted = first_step(pattern);
    return strcmp(wanted.name, name) == 0 || fnmatch(wanted.name, name, FNM_PERIOD) == 0;
}

static const char *after_step(const char *pattern) {
    return takes_any_depth(pattern) ? pattern : first_step(pattern).rest;
}

static bool steps_match(const char *pattern, const char *path) {
    if (*pattern && takes_any_depth(pattern) && steps_match(first_step(pattern).rest, path))
        return true;
    if (!*path) return !*pattern;
    step next = first_step(path);
    return step_matches(pattern, next.name) && steps_match(after_step(pattern), next.rest);
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool walk(const target *wanted, const char *path, const char *pattern, const visit *outer);

static bool walk_into(const target *wanted, const char *folder, const char *name,
                      const char *pattern, const visit *outer) {
    cut_buffer path = {0};
    cut_buffer_printf(&path, "%s/%s", folder, name);
    bool is_found = walk(wanted, cut_buffer_text(&path), pattern, outer);
    cut_buffer_free(&path);
    return is_found;
}

static bool walk_entries(const target *wanted, const char *folder, const char *pattern,
                         const visit *outer) {
    DIR *entries = opendir(folder);
    bool is_found = false;
    for (const struct dirent *entry = NULL; entries && !is_found && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        bool may_lead_there = entry->d_type != DT_REG || S_ISREG(wanted->existing.st_mode);
        if (may_lead_there && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
            step_matches(pattern, name))
            is_found = walk_into(wanted, folder, name, after_step(pattern), outer);
    }
    if (entries) closedir(entries);
    return is_found;
}

static bool walk(const target *wanted, const char *path, const char *pattern, const visit *outer) {
    visit here = {.outer = outer};
    if (stat(path, &here.folder) != 0) return false;
    if (is_same_file(&here.folder, &wanted->existing) && steps_match(pattern, wanted->missing))
        return true;
    if (!S_ISDIR(here.folder.st_mode)) return false;
    step next = first_step(pattern);
    if (*pattern && !strpbrk(next.name, "*?["))
        return walk_into(wanted, path, next.name, next.rest, outer);
    if (!takes_any_depth(pattern)) return walk_entries(wanted, path, pattern, outer);
    for (; outer; outer = outer->outer) {
        if (is_same_file(&outer->folder, &here.folder)) return false; /* A link led in a circle. */
    }
    return (*pattern && walk(wanted, path, next.rest, NULL)) ||
           walk_entries(wanted, path, pattern, &here);
}

/* Adds the pattern as it stands, and each choice that its braces give. */
static void expand_braces(const char *pattern, cut_arena *arena, cut_names *out) {
    CUT_ARENA_PUSH(arena, *out, pattern);
    const char *close = strchr(pattern, '}');
    const char *open = close ? memrchr(pattern, '{', (size_t)(close - pattern)) : NULL;
    for (const char *word = open; word && word < close;) {
        size_t size = strcspn(++word, ",}");
        expand_braces(cut_arena_printf(arena, "%.*s%.*s%s", (int)(open - pattern), pattern,
                                       (int)size, word, close + 1),
                      arena, out);
        word += size;
    }
}

/* A link to nothing stands for the path that writing through it would make. */
static bool find_target(const char *path, cut_arena *arena, target *out) {
    out->missing = "";
    for (int links = 0; stat(path, &out->existing) != 0;) {
        const char *above = dirname(cut_arena_printf(arena, "%s", path));
        if (strcmp(above, path) == 0) return false;
        char linked[PATH_MAX] = "";
        if (links < MOST_LINKS && readlink(path, linked, sizeof linked - 1) > 0) {
            links++;
            path = cut_path_within(above, cut_arena_printf(arena, "%s", linked), arena);
            continue;
        }
        out->missing = cut_arena_printf(
            arena, "%s/%s", basename(cut_arena_printf(arena, "%s", path)), out->missing);
        path = above;
    }
    return true;
}

bool cut_pattern_reaches_path(const char *folder, const char *pattern, const char *path) {
    cut_arena arena = {0};
    cut_names choices = {0};
    target wanted;
    if (*pattern && find_target(path, &arena, &wanted)) expand_braces(pattern, &arena, &choices);
    bool is_found = false;
    CUT_EACH(choice, choices) {
        size_t slashes = strspn(*choice, "/");
        is_found = is_found || walk(&wanted, slashes > 0 ? "/" : folder, *choice + slashes, NULL);
    }
    cut_arena_free(&arena);
    return is_found;
}

bool cut_pattern_reaches_name(const char *pattern, const char *name) {
    cut_arena arena = {0};
    cut_names choices = {0};
    expand_braces(pattern, &arena, &choices);
    bool is_found = false;
    CUT_EACH(choice, choices) is_found |= steps_match(*choice, name);
    cut_arena_free(&arena);
    return is_found;
}
