#include "ingest/files/listing.h"

#include "base/file.h"
#include "ingest/files/file_names.h"
#include "ingest/files/packed.h"
#include "ingest/files/spark_sink.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FOLDER_DEPTH = 32 };

typedef struct {
    const cut_feed_setup *setup;
    cut_arena *arena;
    const cut_file_format *given_format; /* Or NULL. */
    cut_listing files;
    cut_spark_log spark_log;
    const char *columnar; /* The format of a Parquet or Arrow file that was passed over. */
} lister;

static const cut_file_format *format_named_in(const char *name) {
    for (const cut_file_format *format = cut_file_formats; format->name; format++) {
        if (cut_name_has_extension(name, format->name)) return format;
    }
    return NULL;
}

/* orders.zip has the format of the file within. */
static cut_status find_format(const lister *at, const char *path, const cut_file_format **out,
                              cut_error *err) {
    *out = at->given_format ? at->given_format : format_named_in(path);
    if (*out || strcasecmp(path + cut_without_packing(path), ".zip") != 0) return CUT_OK;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return cut_fail_with_errno(err, "open", path);
    cut_packed *zip = NULL;
    cut_status status = cut_packed_open(file, path, &zip, err);
    if (zip && cut_packed_member(zip)) *out = format_named_in(cut_packed_member(zip));
    cut_packed_free(zip);
    close(file);
    return at->setup->node ? status : CUT_OK;
}

/* A file whose name gives no format that is read here. */
static cut_status pass_over(lister *at, const char *path, int depth, cut_error *err) {
    const char *columnar = cut_columnar_format_of(path);
    if (columnar) at->columnar = columnar;
    if (depth == 0 && !columnar)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the name %s does not end in .csv, .tsv, .jsonl or .avro; if it is one of "
                        "those, add ?format= to the source",
                        path);
    if (cut_name_shows_no_data(path)) return CUT_OK;
    if (at->setup->node && columnar)
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s cannot be read together with the text or Avro files beside it; convert "
                        "it or move it, or give a glob that finds only one kind",
                        path);
    if (at->setup->node)
        return CUT_FAIL(
            err, CUT_BAD_DATA,
            "%s may hold records, but its name does not end in .csv, .tsv, .jsonl or "
            ".avro; to read it, add ?format= to the source, and to leave it out, move it "
            "or give a glob such as *.csv",
            path);
    if (columnar) {
        cut_warn(at->setup->options.observer,
                 "%s is passed over; to read such files, add ?format=%s to the source", path,
                 columnar);
    } else {
        cut_warn(at->setup->options.observer,
                 "%s is passed over, since its name does not end in .csv, .tsv, .jsonl or .avro",
                 path);
    }
    return CUT_OK;
}

static cut_status add(lister *at, const char *name, int depth, cut_error *err);

static cut_status add_folder(lister *at, const char *name, const char *path, int depth,
                             cut_error *err) {
    if (depth == MOST_FOLDER_DEPTH)
        return CUT_FAIL(err, CUT_IO,
                        "%s is nested too deep; remove any link that leads in a circle", path);
    DIR *entries = opendir(path);
    if (!entries) return cut_fail_with_errno(err, "open", path);
    cut_status status = CUT_OK;
    for (const struct dirent *entry = NULL; status == CUT_OK && (entry = readdir(entries));) {
        if (entry->d_name[0] == '.' || cut_path_is_hidden(entry->d_name)) continue;
        status = add(at,
                     cut_arena_printf(at->arena, "%s%s%s", name,
                                      name[strlen(name) - 1] == '/' ? "" : "/", entry->d_name),
                     depth + 1, err);
    }
    closedir(entries);
    return status;
}

static const char *without_dot(const char *name) {
    while (strncmp(name, "./", 2) == 0 && name[2]) name += 2;
    return name;
}

static cut_status add(lister *at, const char *name, int depth, cut_error *err) {
    name = without_dot(name);
    const char *path = cut_path_within(at->setup->plan->folder, name, at->arena);
    struct stat about;
    if (stat(path, &about) != 0) {
        bool was_just_removed = depth > 0 && errno == ENOENT && lstat(path, &about) != 0;
        return was_just_removed ? CUT_OK : cut_fail_with_errno(err, "open", path);
    }
    if (S_ISDIR(about.st_mode)) return add_folder(at, name, path, depth, err);
    if (!S_ISREG(about.st_mode))
        return CUT_FAIL(
            err, CUT_IO,
            "%s is not a regular file, so a rerun could not read it again; save it to one", path);
    const cut_file_format *format = NULL;
    cut_status status = find_format(at, path, &format, err);
    if (status != CUT_OK) return status;
    if (!format) return pass_over(at, path, depth, err);
    bool is_committed = true;
    if (depth > 0 && at->setup->node)
        status = cut_spark_log_allows(&at->spark_log, path, &is_committed, err);
    if (status != CUT_OK || !is_committed) return status;
    CUT_ARENA_PUSH(
        at->arena, at->files,
        (cut_listed_file){.name = name,
                          .path = path,
                          .format = format,
                          .bytes = about.st_size,
                          .changed_ns = about.st_ctim.tv_sec * 1000000000 + about.st_ctim.tv_nsec,
                          .written_us = about.st_mtim.tv_sec * 1000000});
    return CUT_OK;
}

/* The folder's own name may hold characters that a glob would take for wildcards. */
static cut_status add_matches(lister *at, const char *pattern, cut_error *err) {
    cut_buffer escaped = {0};
    const char *folder =
        pattern[0] == '/' ? "" : cut_arena_printf(at->arena, "%s/", at->setup->plan->folder);
    for (const char *letter = folder; *letter; letter++)
        cut_buffer_printf(&escaped, strchr("*?[{\\", *letter) ? "\\%c" : "%c", *letter);
    cut_buffer_add_text(&escaped, pattern);
    glob_t found = {0};
    glob(cut_buffer_text(&escaped), GLOB_BRACE, NULL, &found);
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < found.gl_pathc; i++)
        status =
            add(at, cut_arena_printf(at->arena, "%s", found.gl_pathv[i] + strlen(folder)), 1, err);
    globfree(&found);
    cut_buffer_free(&escaped);
    return status;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const cut_listed_file *)left)->name, ((const cut_listed_file *)right)->name);
}

static bool is_pattern(const lister *at, const char *name) {
    struct stat about;
    return strpbrk(name, "*?[{") &&
           stat(cut_path_within(at->setup->plan->folder, name, at->arena), &about) != 0;
}

const cut_listed_file *cut_listing_find(const cut_listing *files, const char *name) {
    cut_listed_file wanted = {.name = name};
    return files->count > 0 ? bsearch(&wanted, files->items, files->count, sizeof wanted, by_name)
                            : NULL;
}

bool cut_listings_are_equal(const cut_listing *a, const cut_listing *b) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++) {
        if (by_name(&a->items[i], &b->items[i]) != 0 || a->items[i].bytes != b->items[i].bytes ||
            a->items[i].changed_ns != b->items[i].changed_ns)
            return false;
    }
    return true;
}

/* fnmatch writes a glob's {a,b} as @(a|b). */
static const char *without_braces(const char *pattern, cut_arena *arena) {
    char *written = cut_arena_zeroed(arena, 2 * strlen(pattern) + 1);
    int depth = 0;
    for (char *to = written; *pattern; pattern++) {
        if (*pattern == '{') {
            to = stpcpy(to, "@(");
            depth++;
        } else if (depth > 0 && (*pattern == ',' || *pattern == '}')) {
            *to++ = *pattern == ',' ? '|' : ')';
            depth -= *pattern == '}';
        } else {
            *to++ = *pattern;
        }
    }
    return written;
}

bool cut_source_would_list(const cut_feed_setup *setup, const char *name, cut_arena *arena) {
    char *source = cut_arena_printf(arena, "%s", without_dot(setup->uri.path));
    size_t size = strlen(source);
    while (size > 0 && source[size - 1] == '/') source[--size] = '\0';
    if (strcmp(source, ".") == 0) return name[0] != '/' && strncmp(name, "../", 3) != 0;
    if (strncmp(name, source, size) == 0 && (name[size] == '/' || !name[size])) return true;
    for (char *above = cut_arena_printf(arena, "%s", name);; *strrchr(above, '/') = '\0') {
        if (fnmatch(without_braces(source, arena), above, FNM_EXTMATCH | FNM_PATHNAME) == 0)
            return true;
        if (!strchr(above, '/')) return false;
    }
}

const char *cut_columnar_format_within(const char *name, const char *folder) {
    if (!*name) return NULL;
    cut_arena arena = {0};
    cut_feed_setup setup = {.plan = &(cut_plan){.folder = folder},
                            .options.observer = &(cut_observer){0}};
    lister at = {.setup = &setup, .arena = &arena};
    cut_error ignored;
    (void)(is_pattern(&at, name) ? add_matches(&at, name, &ignored) : add(&at, name, 0, &ignored));
    cut_arena_free(&arena);
    return at.files.count == 0 ? at.columnar : NULL;
}

cut_status cut_list_files(const cut_feed_setup *setup, cut_arena *arena, cut_listing *out,
                          cut_error *err) {
    lister at = {.setup = setup, .arena = arena};
    const char *given = cut_settings_find(&setup->uri.options, "format");
    cut_status status = given ? cut_file_format_named(given, &at.given_format, err) : CUT_OK;
    if (status != CUT_OK) return status;
    const char *name = setup->uri.path;
    if (!*name) return CUT_FAIL(err, CUT_BAD_REQUEST, "it is empty; give a path");
    bool is_glob = is_pattern(&at, name);
    status = is_glob ? add_matches(&at, name, err) : add(&at, name, 0, err);
    cut_spark_log_free(&at.spark_log);
    if (status != CUT_OK) return status;
    *out = (cut_listing){0};
    /* A folder may not have its first file yet, and files may be deleted once they are read. */
    bool may_be_empty = setup->options.follow_ms > 0 && (!is_glob || setup->streams->count > 0);
    if (at.files.count == 0 && may_be_empty) return CUT_OK;
    if (at.files.count == 0)
        return CUT_FAIL(err, CUT_IO,
                        "%s has no data file; fix the path, which is relative to the graph file",
                        name);
    qsort(at.files.items, at.files.count, sizeof(cut_listed_file), by_name);
    CUT_EACH(file, at.files) {
        if (file == at.files.items || by_name(file - 1, file) != 0)
            CUT_ARENA_PUSH(arena, *out, *file);
    }
    return CUT_OK;
}
