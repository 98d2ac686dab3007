/* discover/target.c: reads --label, which names a table, a column of one, or a fragment over one;
 * and --static, which names tables. */
#include "base/suggest.h"
#include "base/vocabulary.h"
#include "discover/label_fragment.h"
#include "discover/tree.h"
#include "discover/words.h"
#include "engine/query/request.h"

static cut_found_table *find_table(const cut_found_schema *schema, const char *typed) {
    const char *name = cut_plain_name(schema->arena, typed);
    CUT_EACH(table, schema->tables) {
        const char *source = (*table)->source ? (*table)->source : "";
        const char *slash = strrchr(source, '/');
        if (strcmp((*table)->name, name) == 0 || strcmp(source, typed) == 0 ||
            (slash && strcmp(slash + 1, typed) == 0))
            return *table;
    }
    return NULL;
}

static cut_status find_column(cut_arena *arena, const char *typed, cut_target *out,
                              cut_error *err) {
    cut_suggestion suggestion = {.typed = typed};
    CUT_EACH(column, out->table->columns) {
        if (strcmp(column->path, typed) == 0 ||
            (!out->column && strcmp(column->name, cut_plain_name(arena, typed)) == 0))
            out->column = column;
        cut_suggestion_consider(&suggestion, column->name);
    }
    if (out->column) return CUT_OK;
    cut_error_set(err, "--label: %s has no column %s", out->table->name,
                  cut_quote(cut_bytes_of_text(typed)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

/* The colon of `orders: sum(amount)`. A source's name, and a cast, may have their own. */
static const char *find_colon(const cut_found_schema *schema, const char *typed, cut_target *out) {
    for (const char *colon = strchr(typed, ':'); colon; colon = strchr(colon + 1, ':')) {
        cut_bytes name = cut_bytes_trim((cut_bytes){typed, (size_t)(colon - typed)});
        out->table = find_table(schema, cut_arena_copy(schema->arena, name.bytes, name.size));
        if (out->table) return colon;
    }
    return NULL;
}

static cut_status refuse_table(const cut_found_schema *schema, const char *flag, const char *typed,
                               cut_error *err) {
    cut_suggestion suggestion = {.typed = typed};
    CUT_EACH(table, schema->tables) cut_suggestion_consider(&suggestion, (*table)->name);
    cut_error_set(err, "%s: there is no table %s", cut_vocabulary_name_flag(flag).text,
                  cut_quote(cut_bytes_of_text(typed)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

cut_status cut_find_target(const cut_found_schema *schema, const char *typed, cut_target *out,
                           cut_error *err) {
    *out = (cut_target){0};
    if (!typed) return CUT_OK;
    const char *colon = find_colon(schema, typed, out);
    if (colon)
        return cut_read_label_fragment(out->table, colon + 1, schema->arena, &out->fragment, err);
    /* A file's, a topic's or a column's name may have dots of its own. */
    for (const char *end = typed + strlen(typed); end;
         end = memrchr(typed, '.', (size_t)(end - typed))) {
        out->table =
            find_table(schema, cut_arena_copy(schema->arena, typed, (size_t)(end - typed)));
        if (out->table) return *end ? find_column(schema->arena, end + 1, out, err) : CUT_OK;
    }
    return refuse_table(schema, "label", cut_arena_copy(schema->arena, typed, strcspn(typed, ".:")),
                        err);
}

cut_status cut_mark_static_tables(const cut_found_schema *schema, const char *typed,
                                  cut_error *err) {
    cut_names names = {0};
    if (typed) cut_names_split(typed, &names, schema->arena);
    CUT_EACH(name, names) {
        cut_found_table *table = find_table(schema, *name);
        if (!table) return refuse_table(schema, "static", *name, err);
        table->is_static = true;
    }
    return CUT_OK;
}
