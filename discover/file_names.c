#include "discover/file_names.h"

#include "discover/words.h"
#include "ingest/files/file_names.h"

#include <ctype.h>

static const char months[] =
    "jan feb mar apr may jun jul aug sep sept oct nov dec january february "
    "march april june july august september october november december";

/* The end of a number, a date or a month's name that starts here; else `at` itself. */
static const char *skip_number(const char *at, const char *start) {
    size_t letters = 0;
    while (isalpha((unsigned char)at[letters])) letters++;
    bool starts_word = at == start || !isalnum((unsigned char)at[-1]);
    if (starts_word && cut_word_is_among((cut_bytes){at, letters}, months)) return at + letters;
    const char *end = at + strspn(at, "0123456789");
    if (!starts_word && islower((unsigned char)*end)) return at; /* As in b2b. */
    while (isdigit((unsigned char)*at)) {
        at++;
        if (*at && strchr("-_.T:", *at) && isdigit((unsigned char)at[1])) at++;
    }
    return at;
}

cut_file_set cut_split_at_wildcard(cut_arena *arena, const char *path, const char *first_wild) {
    const char *slash = memrchr(path, '/', (size_t)(first_wild - path));
    if (!slash) return (cut_file_set){.path = ".", .pattern = path};
    return (cut_file_set){.path = cut_arena_copy(arena, path, CUT_MAX((size_t)(slash - path), 1)),
                          .pattern = slash + 1};
}

cut_file_set cut_series_of(cut_arena *arena, const char *name, size_t fixed) {
    const char *first = name + fixed;
    while (*first && skip_number(first, name) == first) first++;
    if (!*first) return (cut_file_set){.path = name};
    cut_file_set series = cut_split_at_wildcard(arena, name, first);
    const char *pattern = "";
    for (const char *at = series.pattern; *at;) {
        const char *end = skip_number(at, name);
        const char *piece = end == at ? cut_glob_escape(arena, (cut_bytes){at, 1})
                            : isdigit((unsigned char)*at) ? "[0-9]*"
                                                          : "?*";
        pattern = cut_arena_printf(arena, "%s%s", pattern, piece);
        at = CUT_MAX(end, at + 1);
    }
    series.pattern = pattern;
    return series;
}

/* A number there is that of a rotated log. */
static bool is_extension(const char *text) {
    return !text[strspn(text, "0123456789")] ||
           cut_name_has(text, "csv tsv txt json jsonl ndjson avro parquet arrow feather");
}

/* One step of a path without its extension and its numbers, or "" if that says nothing. */
static const char *name_in_step(cut_arena *arena, const char *step, bool keeps_numbers) {
    char *text = cut_arena_printf(arena, "%s", step);
    text[cut_without_packing(text)] = '\0';
    for (char *dot = NULL; (dot = strrchr(text, '.')) && is_extension(dot + 1);) *dot = '\0';
    for (size_t i = 0; !keeps_numbers && text[i]; i++)
        memset(text + i, ' ', (size_t)(skip_number(text + i, text) - text) - i);
    const char *name = cut_plain_name(arena, text);
    bool is_filler = strchr(step, '=') || strncmp(name, "part_", 5) == 0 ||
                     cut_word_is_among(cut_bytes_of_text(name), "part data chunk file");
    return is_filler ? "" : name;
}

const char *cut_name_in_path(cut_arena *arena, const char *whole_path, bool is_series) {
    char *path = cut_arena_printf(arena, "%s", whole_path);
    for (char *slash = path; slash;) {
        slash = strrchr(path, '/');
        const char *step = slash ? slash + 1 : path;
        const char *name = name_in_step(arena, step, false);
        /* table1 and table2 are told apart by nothing else, but orders_2024 is the orders. */
        const char *whole = name_in_step(arena, step, true);
        bool is_set_off = strncmp(whole, name, strlen(name)) != 0 || whole[strlen(name)] == '_';
        if (*name) return is_series || is_set_off ? name : whole;
        if (slash) *slash = '\0';
    }
    return "data";
}
