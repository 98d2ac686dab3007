/* A node with `rows` takes its columns, keys, annotations and filters from the node that it names.
 * They are copied here, so that the rest of planning meets a node like any other. */
#include "graph/file/sections.h"

#include <strings.h>

void cut_check_keys_beside_rows(cut_document *document, const cut_yaml_map *node) {
    static const char *const taken[] = {
        "source",   "columns",  "version_key", "deleted",  "envelope", "timezone", "null_values",
        "on_error", "lateness", "kafka",       "registry", "slice",    "unnest"};
    CUT_EACH(entry, *node) {
        for (size_t i = 0; i < CUT_COUNT_OF(taken); i++) {
            if (strcmp(entry->key.text, taken[i]) != 0) continue;
            cut_fault(&document->faults, entry->key.line,
                      "a node with `rows` takes its `%s` from the node that it names; remove one "
                      "of the two keys",
                      taken[i]);
        }
    }
}

static cut_fragments copied_before(const cut_draft_node *from, const cut_fragments *copied,
                                   const cut_fragments *own, cut_arena *arena) {
    cut_fragments all = {0};
    CUT_EACH(fragment, *copied) {
        CUT_ARENA_PUSH(arena, all, *fragment);
        if (!fragment->first_prefix) all.items[all.count - 1].first_prefix = from->prefix.text;
    }
    CUT_EACH(fragment, *own) CUT_ARENA_PUSH(arena, all, *fragment);
    return all;
}

/* A key may be written with its node's prefix, which the copy does not have. */
static cut_word without_prefix(const cut_draft_node *from, cut_word name) {
    size_t size = strlen(from->prefix.text);
    if (!name.text || strncasecmp(name.text, from->prefix.text, size) != 0 ||
        name.text[size] != '_')
        return name;
    CUT_EACH(field, from->source.fields) {
        if (strcasecmp(field->name, name.text) == 0) return name;
    }
    CUT_EACH(annotation, from->annotations) {
        if (strcasecmp(annotation->name, name.text) == 0) return name;
    }
    return (cut_word){name.text + size + 1, name.line};
}

/* Edges are not copied, so a date that comes through one is not either. */
static void copy_date(cut_document *document, const cut_draft_node *from, cut_draft_node *node) {
    const cut_borrowed_date *borrowed = &node->borrowed_date;
    if (node->date_key.text || (borrowed->node && from->date_key.text))
        cut_fault(&document->faults, borrowed->node ? borrowed->column.line : node->date_key.line,
                  "a node with `rows` takes its `date_key` from the node that it names; remove one "
                  "of the two keys");
    if (from->borrowed_date.node && !borrowed->node && !node->is_static.text)
        cut_fault(&document->faults, node->rows.line,
                  "%s is dated by its lookup of %s, which `rows` does not bring; give %s a lookup "
                  "of its own, and a date_key that names it",
                  from->name.text, from->borrowed_date.node, node->name.text);
    node->date_key = without_prefix(from, from->date_key);
}

static void copy_keys(cut_document *document, const cut_draft_node *from, cut_draft_node *node) {
    if (node->primary_key.count > 0 && from->primary_key.count > 0)
        cut_fault(&document->faults, node->primary_key.items[0].line,
                  "%s has the primary_key of %s, whose rows it takes; remove its own",
                  node->name.text, from->name.text);
    CUT_EACH(part, from->primary_key)
        CUT_ARENA_PUSH(document->arena, node->primary_key, without_prefix(from, *part));
    copy_date(document, from, node);
    node->version_key = without_prefix(from, from->version_key);
    if (!node->known_key.text) node->known_key = without_prefix(from, from->known_key);
    if (!node->is_static.text && !node->borrowed_date.node) node->is_static = from->is_static;
}

static void copy_source(const cut_source_spec *from, cut_source_spec *into, cut_arena *arena) {
    cut_duration retention = into->retention.us > 0 ? into->retention : from->retention;
    *into = (cut_source_spec){.retention = retention,
                              .debezium = from->debezium,
                              .timezone = from->timezone,
                              .unnest = from->unnest};
    CUT_EACH(field, from->fields) CUT_ARENA_PUSH(arena, into->fields, *field);
}

static void copy_node(cut_document *document, const cut_draft_node *from, cut_draft_node *node) {
    cut_arena *arena = document->arena;
    node->shares = from->shares.name ? from->shares
                                     : (cut_shared_rows){.name = from->name.text,
                                                         .filter_count = from->filters.count};
    node->holds_events = from->holds_events;
    node->readers &= from->readers;
    copy_source(&from->source, &node->source, arena);
    copy_keys(document, from, node);
    node->annotations = copied_before(from, &from->annotations, &node->annotations, arena);
    node->filters = copied_before(from, &from->filters, &node->filters, arena);
    node->deleted = copied_before(from, &from->deleted, &node->deleted, arena);
}

static void share_rows(cut_document *document, cut_draft *draft, cut_draft_node *node,
                       size_t depth) {
    if (!node->rows.text || node->shares.name || document->faults.failed) return;
    cut_faults *faults = &document->faults;
    cut_error reason;
    cut_draft_node *from = cut_draft_find(draft, node->rows.text, &reason);
    if (!from) {
        cut_fault(faults, node->rows.line, "rows: %s", reason.message);
    } else if (strcmp(node->name.text, draft->parent.text) == 0) {
        cut_fault(faults, node->rows.line,
                  "the parent cannot take its rows from %s; give it the source, and give that "
                  "node `rows: %s`",
                  from->name.text, node->name.text);
    } else if (depth > draft->nodes.count) {
        cut_fault(faults, node->rows.line,
                  "the `rows` of %s lead back to it; give one of those nodes a `source`",
                  node->name.text);
    } else if (!from->rows.text && from->source.addresses.count == 0) {
        cut_fault(faults, node->rows.line,
                  "%s has no source, and so no rows to share; give it one, such as push://",
                  from->name.text);
    } else {
        share_rows(document, draft, from, depth + 1);
        if (!faults->failed) copy_node(document, from, node);
    }
}

void cut_copy_shared_rows(cut_document *document, cut_draft *draft) {
    CUT_EACH(node, draft->nodes) share_rows(document, draft, node, 0);
}
