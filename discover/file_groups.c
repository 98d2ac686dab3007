#include "discover/file_groups.h"

#include "discover/fields.h"
#include "discover/file_names.h"
#include "discover/steps.h"
#include "ingest/files/content.h"
#include "ingest/files/hive.h"

#include <sys/stat.h>

enum { FEWEST_SURVEYED_RECORDS = 100, MOST_FILES = 10000 };
#define NUMBERED_OVERLAP 0.66

struct cut_data_file {
    const char *name;
    cut_file_set given;  /* The argument that led to it. */
    cut_file_set series; /* With wildcards for the numbers in its name. */
    cut_listed_file listed;
    const char *table_name; /* If it were alone. */
    cut_survey survey;
    bool is_taken;
};

typedef struct {
    cut_file_set place;
    bool is_folder; /* Though it has a pattern. */
    CUT_LIST(cut_data_file *) files;
} file_group;

/* For a node, as in an ingest, a file that may hold records and cannot be read is refused. */
static cut_status list_files(const cut_uri *uri, const cut_node *node, const cut_observer *observer,
                             cut_arena *arena, cut_listing *out, cut_error *err) {
    cut_feed_setup setup = {.plan = &(cut_plan){.folder = "."},
                            .node = node,
                            .uri = *uri,
                            .streams = &(cut_streams){0},
                            .options.observer = observer};
    cut_status status = cut_list_files(&setup, arena, out, err);
    char *advice =
        status == CUT_OK ? NULL : strstr(err->message, ", which is relative to the graph");
    if (advice) *advice = '\0';
    return status;
}

static cut_file_set place_of(const cut_uri *uri, cut_arena *arena) {
    char *path = cut_arena_printf(arena, "%s", uri->path);
    while (strncmp(path, "./", 2) == 0 && path[2]) path += 2;
    for (size_t size = strlen(path); size > 1 && path[size - 1] == '/';) path[--size] = '\0';
    struct stat about;
    const char *wild = stat(path, &about) == 0 ? NULL : strpbrk(path, "*?[{");
    cut_file_set place =
        wild ? cut_split_at_wildcard(arena, path, wild) : (cut_file_set){.path = path};
    place.options = uri->options;
    return place;
}

/* How much of a file's name the user's argument fixes. */
static size_t fixed_bytes(const cut_data_file *file) {
    if (strcmp(file->given.path, file->name) != 0)
        return strcmp(file->given.path, ".") == 0 ? 0 : strlen(file->given.path);
    const char *slash = strrchr(file->name, '/');
    return slash ? (size_t)(slash - file->name) : 0;
}

static cut_status survey_file(cut_found_schema *schema, cut_data_file *file, size_t records,
                              cut_error *err) {
    if (!cut_bytes_are_utf8(cut_bytes_of_text(file->name)))
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "the name %s is not UTF-8, as a graph must be; rename it",
                        cut_quote(cut_bytes_of_text(file->name)).text);
    cut_file_set alone = {.path = file->name, .options = file->given.options};
    file->series = cut_series_of(schema->arena, file->name, fixed_bytes(file));
    file->series.options = file->given.options;
    return cut_survey_source(schema, cut_file_set_source(schema->arena, NULL, &alone), file->name,
                             records, &file->survey, err);
}

static bool is_listed(const cut_data_files *files, const char *name) {
    CUT_EACH(file, *files) {
        if (strcmp(file->name, name) == 0) return true;
    }
    return false;
}

/* A folder may hold a stray file, which should not stop the rest. */
cut_status cut_add_files(cut_found_schema *schema, const cut_uri *uri, cut_data_files *files,
                         cut_error *err) {
    cut_listing listing = {0};
    cut_status status = list_files(uri, NULL, schema->observer, schema->arena, &listing, err);
    if (status != CUT_OK) return status;
    if (files->count + listing.count > MOST_FILES)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s brings the files to over %d, the limit; give some of them, and then "
                        "widen the graph's sources",
                        uri->path, MOST_FILES);
    size_t records = CUT_MAX(CUT_SURVEYED_RECORDS / listing.count, FEWEST_SURVEYED_RECORDS);
    size_t failures = 0;
    CUT_EACH(listed, listing) {
        cut_data_file file = {.name = listed->name,
                              .given = place_of(uri, schema->arena),
                              .listed = *listed,
                              .table_name = cut_name_in_path(schema->arena, listed->name, false)};
        if (is_listed(files, file.name)) continue;
        status = survey_file(schema, &file, records, err);
        if (status == CUT_OK) {
            CUT_ARENA_PUSH(schema->arena, *files, file);
        } else if (status != CUT_BAD_DATA || ++failures == listing.count) {
            return status;
        } else {
            CUT_DOUBT(schema->arena, schema->remarks, "a file is left out: %s", err->message);
        }
    }
    return CUT_OK;
}

static bool texts_agree(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool places_agree(const cut_file_set *a, const cut_file_set *b) {
    return texts_agree(a->path, b->path) && texts_agree(a->pattern, b->pattern);
}

/* Whether a source would read the group's files, and no other that has anything in it. */
static bool reads_just(cut_arena *arena, const file_group *group) {
    cut_uri uri;
    cut_listing listing = {0};
    cut_error ignored;
    if (cut_uri_parse(cut_file_set_source(arena, NULL, &group->place), arena, &uri, &ignored) ||
        list_files(&uri, &(cut_node){0}, &(cut_observer){0}, arena, &listing, &ignored))
        return false;
    size_t count = 0;
    CUT_EACH(file, listing) count += file->bytes > 0 || file->format->read_schema;
    return count == group->files.count;
}

static const char *list_in_braces(cut_arena *arena, const file_group *group) {
    size_t skipped = strcmp(group->place.path, ".") == 0 ? 0 : strlen(group->place.path) + 1;
    cut_buffer list = {0};
    CUT_EACH(file, group->files)
        cut_buffer_printf(&list, ",%s",
                          cut_glob_escape(arena, cut_bytes_of_text((*file)->name + skipped)));
    const char *pattern = cut_arena_printf(arena, "{%s}", cut_buffer_text(&list) + 1);
    cut_buffer_free(&list);
    return pattern;
}

static file_group group_series(cut_arena *arena, const cut_data_files *files,
                               cut_data_file *first) {
    file_group group = {.place = first->series};
    CUT_ARENA_PUSH(arena, group.files, first);
    CUT_EACH(file, *files) {
        if (file > first && !file->is_taken && places_agree(&file->series, &first->series) &&
            cut_surveys_overlap(&first->survey, &file->survey) >= NUMBERED_OVERLAP)
            CUT_ARENA_PUSH(arena, group.files, file);
    }
    if (group.files.count == 1) {
        group.place = (cut_file_set){.path = first->name, .options = first->given.options};
    } else if (!reads_just(arena, &group)) {
        group.place.pattern = list_in_braces(arena, &group);
    }
    return group;
}

/* The files of first's argument whose names start as its does; none unless they are all alike. */
static file_group group_folder(cut_arena *arena, const cut_data_files *files,
                               const cut_data_file *first, size_t size) {
    file_group group = {.place = first->given};
    if (size > fixed_bytes(first)) group.place.path = cut_arena_copy(arena, first->name, size);
    CUT_EACH(file, *files) {
        if (!places_agree(&file->given, &first->given) ||
            (size > 0 && strncmp(file->name, first->name, size + 1) != 0))
            continue;
        if (file->is_taken || cut_surveys_overlap(&first->survey, &file->survey) < 1)
            return (file_group){0};
        CUT_ARENA_PUSH(arena, group.files, file);
    }
    if (reads_just(arena, &group)) return group;
    /* It has other files too, which an ingest would not pass over. */
    const char *extension = strchr(first->name + size + (size > 0), '.');
    if (group.place.pattern || !extension) return (file_group){0};
    group.place.pattern =
        cut_arena_printf(arena, "*%s", cut_glob_escape(arena, cut_bytes_of_text(extension)));
    group.is_folder = true;
    return reads_just(arena, &group) ? group : (file_group){0};
}

static file_group group_with(cut_arena *arena, const cut_data_files *files, cut_data_file *first) {
    file_group best = group_series(arena, files, first);
    size_t fixed = fixed_bytes(first);
    for (size_t size = fixed; first->name[size]; size++) {
        if (size > fixed && (first->name[size] != '/' || first->given.pattern)) continue;
        file_group folder = group_folder(arena, files, first, size);
        /* The folder above key=value folders is the table, and takes in later partitions. */
        const char *next = first->name + size + (first->name[size] == '/');
        bool is_partitioned = next[strcspn(next, "=/")] == '=' && strchr(next, '/');
        if (is_partitioned && !first->given.pattern && folder.files.count >= best.files.count)
            return folder;
        /* On a tie a subfolder wins, since it will take in files of any name, and no other table's.
         */
        size_t needed = best.files.count + (size == fixed && !first->given.pattern);
        if (folder.files.count >= CUT_MAX(needed, 2)) best = folder;
    }
    return best;
}

static const char *name_group(cut_arena *arena, const file_group *group) {
    bool is_series = group->files.count > 1;
    bool is_folder = (group->is_folder || !group->place.pattern) && is_series;
    return cut_name_in_path(arena, is_folder ? group->place.path : group->files.items[0]->name,
                            is_series);
}

static cut_status add_group(cut_found_schema *schema, const file_group *group, cut_error *err) {
    cut_arena *arena = schema->arena;
    cut_found_table *table = CUT_ZEROED(arena, cut_found_table, 1);
    table->source = cut_file_set_source(arena, NULL, &group->place);
    table->graph_source = cut_file_set_source(arena, schema->graph_folder, &group->place);
    table->has_decimal_comma =
        texts_agree(cut_settings_find(&group->place.options, "decimal"), "comma");
    CUT_LIST(const cut_survey *) surveys = {0};
    bool is_series = true;
    CUT_EACH(file, group->files) {
        (*file)->is_taken = true;
        is_series &= places_agree(&(*file)->series, &group->files.items[0]->series);
        CUT_ARENA_PUSH(arena, surveys, &(*file)->survey);
    }
    if (surveys.count > 1)
        CUT_REMARK(arena, table->remarks,
                   !is_series && (group->is_folder || !group->place.pattern) ? CUT_MINOR_DOUBT
                                                                             : CUT_NO_DOUBT,
                   "%zu files with like columns are taken as one table, from %s to %s",
                   surveys.count, group->files.items[0]->name,
                   group->files.items[surveys.count - 1]->name);
    cut_add_columns(table, surveys.items, surveys.count, arena);
    return cut_add_table(schema, table, name_group(arena, group), err);
}

/* Of equal files the one with the shortest name is the original, since a copy's name adds to it:
 * "results (1).csv", or results.csv.gz. */
static bool may_be_named_after(const cut_data_file *copy, const cut_data_file *original) {
    return strlen(original->name) < strlen(copy->name) &&
           strstr(copy->table_name, original->table_name);
}

static const cut_data_file *find_original(cut_arena *arena, const cut_data_files *files,
                                          const cut_data_file *copy) {
    const cut_data_file *original = NULL;
    cut_hive_partition partition = cut_hive_partition_of(copy->name, arena);
    CUT_EACH(file, *files) {
        if (may_be_named_after(original ? original : copy, file) &&
            cut_hive_compare(partition, cut_hive_partition_of(file->name, arena)) == 0 &&
            cut_have_same_bytes(&file->listed, &copy->listed))
            original = file;
    }
    return original;
}

/* A copy starts no table. It may still be in the folder or the series of one, where ingest counts
 * its records once. */
cut_status cut_add_file_groups(cut_found_schema *schema, const cut_data_files *files,
                               cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(file, *files) {
        if (status != CUT_OK || file->is_taken) continue;
        const cut_data_file *original = find_original(schema->arena, files, file);
        if (original) {
            CUT_NOTE(schema->arena, schema->remarks,
                     "%s is a copy of %s, so it is no table of its own", file->name,
                     original->name);
            continue;
        }
        file_group group = group_with(schema->arena, files, file);
        status = add_group(schema, &group, err);
    }
    return status;
}
