/* Reads a node's SQL fragments and families, in their short and long spellings. */
#include "graph/file/sections.h"

typedef struct {
    cut_document *document;
    const cut_yaml_map *node;
    const char *key;
    cut_fragment_kind kind;
    cut_fragments fragments;
    cut_words *columns; /* For labels: where the terms that only name a column go. */
} section;

static void add(section *into, cut_fragment fragment) {
    CUT_ARENA_PUSH(into->document->arena, into->fragments, fragment);
}

static const char *misplaced_clause(const cut_statement *statement, cut_fragment_kind kind) {
    if (statement->order_by.count > 0 || statement->limit >= 0)
        return "order by and limit have no meaning here; remove them";
    if (kind < CUT_REDUCTIONS && statement->group_by.count > 0)
        return "group by belongs under reduce or labels";
    if (kind == CUT_ANNOTATIONS && statement->where) return "where belongs under filters";
    if (kind != CUT_CONDITIONS) return NULL;
    CUT_EACH(term, statement->select) {
        if (term->value->kind != CUT_SYNTAX_STAR) return "write a condition, such as amount > 0";
    }
    return statement->where ? NULL : "write a condition, such as amount > 0";
}

/* A long spelling repeats what the edge already says: `select *,` or `select customer_id,`. */
static bool is_scaffolding(const cut_term *term, const cut_statement *statement,
                           cut_fragment_kind kind) {
    if (kind == CUT_ANNOTATIONS) return term->value->kind == CUT_SYNTAX_STAR;
    CUT_EACH(group, statement->group_by) {
        if (term->value->kind == CUT_SYNTAX_COLUMN && group->value->kind == CUT_SYNTAX_COLUMN &&
            strcmp(term->value->name, group->value->name) == 0) {
            return true;
        }
    }
    return false;
}

static bool only_names_column(const cut_term *term, const cut_statement *statement,
                              cut_windows windows) {
    return term->value->kind == CUT_SYNTAX_COLUMN && !term->alias && !statement->where &&
           windows.count == 0;
}

static void read_sql(section *into, cut_word sql, cut_windows windows) {
    cut_faults *faults = &into->document->faults;
    cut_statement statement;
    cut_error reason;
    const char *lead = into->kind == CUT_CONDITIONS ? "where" : "select";
    if (cut_statement_parse(sql.text, lead, into->document->arena, &statement, &reason) != CUT_OK) {
        cut_fault(faults, sql.line, "%s: %s", into->key, reason.message);
        return;
    }
    const char *misplaced = misplaced_clause(&statement, into->kind);
    if (misplaced) cut_fault(faults, sql.line, "%s: %s", into->key, misplaced);
    if (into->kind == CUT_CONDITIONS) {
        add(into, (cut_fragment){.value = statement.where, .line = sql.line});
        return;
    }
    CUT_EACH(group, statement.group_by) {
        int64_t position = group->value->kind == CUT_SYNTAX_LITERAL && group->value->type == CUT_INT
                               ? group->value->value.integer
                               : 0;
        if (position >= 1 && (size_t)position <= statement.select.count)
            *group = statement.select.items[position - 1];
    }
    CUT_EACH(term, statement.select) {
        if (is_scaffolding(term, &statement, into->kind)) continue;
        if (into->columns && only_names_column(term, &statement, windows)) {
            CUT_ARENA_PUSH(into->document->arena, *into->columns,
                           (cut_word){term->value->name, sql.line});
            continue;
        }
        if (!term->alias)
            cut_fault(faults, sql.line,
                      "%s: each expression needs a name; end it with `as some_name`", into->key);
        add(into, (cut_fragment){.value = term->value,
                                 .name = term->alias,
                                 .where = statement.where,
                                 .group_by = statement.group_by,
                                 .windows = windows,
                                 .line = sql.line});
    }
}

static cut_windows read_windows(cut_document *document, cut_yaml value) {
    cut_windows windows = {0};
    cut_yaml_list list = cut_yaml_as_list(document, value);
    CUT_EACH(item, list)
        CUT_ARENA_PUSH(document->arena, windows, cut_yaml_as_duration(document, *item, "windows"));
    return windows;
}

static void add_family(section *into, cut_family family, cut_windows windows, int line) {
    cut_family *kept = CUT_ARRAY(into->document->arena, cut_family, 1);
    *kept = family;
    add(into, (cut_fragment){.family = kept, .windows = windows, .line = line});
}

/* Gives the entry's offset to the fragments from `first` on, which were made of it. */
static void read_offset(section *into, const cut_yaml_map *entry, size_t first) {
    cut_duration offset =
        cut_yaml_as_duration(into->document, cut_yaml_get(entry, "offset"), "offset");
    for (size_t i = first; i < into->fragments.count; i++) into->fragments.items[i].offset = offset;
}

static void read_family(section *into, cut_yaml item, cut_yaml name) {
    static const char *const names[] = {"trends",   "gaps",    "categories", "text",
                                        "activity", "summary", "recent",     "distinct",
                                        "missing",  "delays",  NULL};
    static const struct {
        size_t needed; /* So many of its keys, from the first. */
        const char *keys[7];
    } forms[] = {
        [CUT_FAMILY_TRENDS] = {3, {"family", "windows", "columns", "offset"}},
        [CUT_FAMILY_GAPS] = {1, {"family", "offset", "windows", "last"}},
        [CUT_FAMILY_CATEGORIES] = {3, {"family", "columns", "values", "offset", "windows", "last"}},
        [CUT_FAMILY_TEXT] = {2, {"family", "columns", "offset", "windows", "last"}},
        [CUT_FAMILY_ACTIVITY] = {1, {"family", "offset", "windows"}},
        [CUT_FAMILY_SUMMARY] = {2, {"family", "columns", "offset", "windows", "last"}},
        [CUT_FAMILY_RECENT] = {2, {"family", "columns", "offset", "last"}},
        [CUT_FAMILY_DISTINCT] = {2, {"family", "columns", "offset", "windows", "last"}},
        [CUT_FAMILY_MISSING] = {2, {"family", "columns", "offset", "windows", "last"}},
        [CUT_FAMILY_DELAYS] = {2, {"family", "columns", "offset", "windows", "last"}},
    };
    cut_document *document = into->document;
    int line = cut_yaml_line(item);
    int kind = cut_yaml_as_choice(document, name, "family", names);
    if (kind < 0) return;
    const char *what = cut_arena_printf(document->arena, "the family %s", names[kind]);
    cut_yaml_map map = cut_yaml_as_map(document, item, what, forms[kind].keys);
    for (size_t i = 0; i < forms[kind].needed; i++)
        cut_yaml_need(document, &map, forms[kind].keys[i], what, line);
    cut_family family = {(cut_family_kind)kind,
                         cut_yaml_as_words(document, cut_yaml_get(&map, "columns"), "columns"),
                         cut_yaml_as_words(document, cut_yaml_get(&map, "values"), "values")};
    add_family(into, family, read_windows(document, cut_yaml_get(&map, "windows")), line);
    into->fragments.items[into->fragments.count - 1].frames =
        cut_read_window_frames(document, &map);
    read_offset(into, &map, into->fragments.count - 1);
}

/* Such a name need not be valid SQL, as with `default` or `Loan Status`. */
static bool declares_column(cut_document *document, const cut_yaml_map *node, const char *name) {
    cut_yaml_map columns =
        cut_yaml_as_map(document, cut_yaml_get(node, "columns"), "columns", NULL);
    return cut_yaml_get(&columns, name) != NULL;
}

/* A column's name, or an expression. */
static const cut_syntax *read_by(const section *into, cut_yaml value) {
    cut_document *document = into->document;
    cut_word sql = cut_yaml_as_sql(document, value, "by");
    if (!sql.text) return NULL;
    if (declares_column(document, into->node, sql.text))
        return cut_syntax_column(document->arena, sql.text);
    cut_statement statement;
    cut_error reason = {"write one column or expression; join several with ||"};
    if (cut_statement_parse(sql.text, "select", document->arena, &statement, &reason) == CUT_OK &&
        statement.select.count == 1 && !statement.select.items->alias && !statement.where &&
        !misplaced_clause(&statement, CUT_ANNOTATIONS))
        return statement.select.items->value;
    cut_fault(&document->faults, sql.line, "by: %s", reason.message);
    return NULL;
}

static void read_long_form(section *into, cut_yaml item) {
    static const char *const feature_keys[] = {"select", "windows", "offset", "last",
                                               "since",  "session", "by",     NULL};
    static const char *const label_keys[] = {"select", "windows", "by", NULL};
    cut_document *document = into->document;
    cut_yaml_map map = cut_yaml_as_map(document, item, into->key, NULL);
    cut_yaml family = cut_yaml_get(&map, "family");
    if (family && into->kind == CUT_REDUCTIONS) {
        read_family(into, item, family);
        return;
    }
    map = cut_yaml_as_map(document, item, into->key,
                          into->kind == CUT_REDUCTIONS ? feature_keys : label_keys);
    cut_yaml_list selects = cut_yaml_as_list(
        document, cut_yaml_need(document, &map, "select", into->key, cut_yaml_line(item)));
    cut_windows windows = read_windows(document, cut_yaml_get(&map, "windows"));
    size_t first = into->fragments.count;
    CUT_EACH(select, selects) {
        cut_word sql = cut_yaml_as_sql(document, *select, "select");
        if (sql.text) read_sql(into, sql, windows);
    }
    read_offset(into, &map, first);
    cut_window_frames frames = cut_read_window_frames(document, &map);
    const cut_syntax *by = read_by(into, cut_yaml_get(&map, "by"));
    for (size_t i = first; i < into->fragments.count; i++) {
        into->fragments.items[i].frames = frames;
        into->fragments.items[i].by = by;
    }
}

static cut_fragments read_section(section into, const cut_yaml_map *node) {
    cut_document *document = into.document;
    cut_fragment_kind kind = into.kind;
    into.node = node;
    cut_yaml_list items = cut_yaml_as_list(document, cut_yaml_get(node, into.key));
    CUT_EACH(item, items) {
        if (cut_yaml_is_map(*item) && kind >= CUT_REDUCTIONS) {
            read_long_form(&into, *item);
            continue;
        }
        cut_word sql =
            cut_yaml_as_sql(document, *item, "SQL (put it in double quotes if it holds \": \")");
        if (!sql.text) break;
        if (into.columns && declares_column(document, node, sql.text)) {
            CUT_ARENA_PUSH(document->arena, *into.columns, sql);
        } else if (kind == CUT_REDUCTIONS && strcmp(sql.text, "auto") == 0) {
            add_family(&into, (cut_family){.kind = CUT_FAMILY_AUTO}, (cut_windows){0}, sql.line);
        } else {
            read_sql(&into, sql, (cut_windows){0});
        }
    }
    return into.fragments;
}

cut_fragments cut_read_fragments(cut_document *document, const cut_yaml_map *node, const char *key,
                                 cut_fragment_kind kind) {
    return read_section((section){.document = document, .key = key, .kind = kind}, node);
}

cut_fragments cut_read_labels(cut_document *document, const cut_yaml_map *node,
                              cut_words *columns) {
    return read_section(
        (section){.document = document, .key = "labels", .kind = CUT_LABELS, .columns = columns},
        node);
}
