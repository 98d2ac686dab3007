#include "ingest/files/hive.h"

#include <ctype.h>
#include <strings.h>

static const char *unescaped(const char *text, size_t size, cut_arena *arena) {
    char *plain = cut_arena_copy(arena, text, size);
    char *to = plain;
    for (const char *from = plain; *from; from++) {
        bool is_escape =
            *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        long byte = is_escape ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : 0;
        *to++ = (char)(byte != 0 ? byte : *from);
        if (byte != 0) from += 2;
    }
    *to = '\0';
    return plain;
}

cut_settings cut_hive_values(const char *path, cut_arena *arena) {
    cut_settings values = {0};
    for (const char *end = NULL; (end = strchr(path, '/')); path = end + 1) {
        const char *equals = memchr(path, '=', (size_t)(end - path));
        if (!equals || equals == path) continue;
        const char *value = unescaped(equals + 1, (size_t)(end - equals - 1), arena);
        bool is_null = !*value || strcmp(value, "__HIVE_DEFAULT_PARTITION__") == 0;
        CUT_ARENA_PUSH(arena, values,
                       (cut_setting){.name = unescaped(path, (size_t)(equals - path), arena),
                                     .value = is_null ? NULL : value});
    }
    return values;
}

static cut_hive_partition partition_with(cut_settings values, cut_arena *arena) {
    cut_hive_partition partition = {"", ""};
    CUT_EACH(each, values) {
        const char *value = each->value ? each->value : "";
        partition.keys = cut_arena_printf(arena, "%s%s/", partition.keys, each->name);
        /* The length keeps a value that holds a slash from passing for two. */
        partition.values =
            cut_arena_printf(arena, "%s%zu:%s", partition.values, strlen(value), value);
    }
    return partition;
}

cut_hive_partition cut_hive_partition_of(const char *path, cut_arena *arena) {
    return partition_with(cut_hive_values(path, arena), arena);
}

static bool reads_key(const cut_source_spec *source, const char *key) {
    CUT_EACH(field, source->fields) {
        for (size_t i = 0; i < cut_field_path_count(field); i++) {
            if (strcasecmp(key, cut_field_path_at(field, i)) == 0) return true;
        }
    }
    return false;
}

cut_hive_partition cut_hive_read_partition_of(const char *path, const cut_source_spec *source,
                                              cut_arena *arena) {
    cut_settings all = cut_hive_values(path, arena);
    cut_settings read = {0};
    CUT_EACH(each, all) {
        if (reads_key(source, each->name)) CUT_ARENA_PUSH(arena, read, *each);
    }
    return partition_with(read, arena);
}

int cut_hive_compare(cut_hive_partition a, cut_hive_partition b) {
    int order = strcmp(a.values, b.values);
    return order != 0 ? order : strcmp(a.keys, b.keys);
}

bool cut_hive_are_apart(cut_hive_partition a, cut_hive_partition b) {
    return a.values != b.values && strcmp(a.values, b.values) != 0 && strcmp(a.keys, b.keys) == 0;
}
