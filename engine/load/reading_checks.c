#include "engine/load/reading_checks.h"

#include "engine/load/float_keys.h"
#include "ingest/decode/source_fields_text.h"

#include <strings.h>

typedef struct {
    const cut_node *node, *earlier;
    const cut_node_state *state;
    bool is_of_format_1;
    cut_arena arena;
} comparison;

static bool took_digits(const comparison *at) {
    CUT_EACH(field, at->earlier->source.fields) {
        if (!at->is_of_format_1 && cut_field_takes_digits(at->earlier, field)) return true;
    }
    return false;
}

/* With no option, only text that has one reading is stored, so most options may be added. These
 * give another reading to such text: 1.250 in a file with tabs, "a" with its quotes, the lines
 * after a quote that was taken for a stray one, and 7.0. */
static bool adding_changes_values(const comparison *at, size_t source, const char *value) {
    if (strcmp(value, "multiline") == 0) return at->state->rejects > 0 && !at->is_of_format_1;
    if (strcmp(value, "text") == 0) return took_digits(at);
    if (strcmp(value, "comma") == 0)
        return cut_source_may_have_three_decimals(&at->state->streams, source);
    return strcmp(value, "none") == 0;
}

/* The name of an option under which the source's stored records might have other values, or NULL.
 * Where `keys` is removed, the stored keys themselves can tell. */
static const char *changed_option(comparison *at, size_t source) {
    static const char *const names[] = {"encoding", "decimal", "quote", "keys", "match"};
    for (size_t i = 0; i < CUT_COUNT_OF(names); i++) {
        const char *before =
            cut_source_option(&at->earlier->source.addresses.items[source], names[i], &at->arena);
        const char *now =
            cut_source_option(&at->node->source.addresses.items[source], names[i], &at->arena);
        if (strcasecmp(before, now) == 0) continue;
        if (*before ? strcmp(names[i], "keys") != 0 : adding_changes_values(at, source, now))
            return names[i];
    }
    return NULL;
}

static bool has_read(const cut_node_state *state, size_t source) {
    CUT_EACH(stream, state->streams) {
        if ((size_t)stream->source == source && stream->next > 0) return true;
    }
    return false;
}

static cut_status check_options(cut_writer *writer, const cut_node *node, const cut_node *earlier,
                                cut_error *err) {
    comparison at = {.node = node,
                     .earlier = earlier,
                     .state = cut_writer_node_state(writer, node),
                     .is_of_format_1 = cut_writer_has_format_1_rows(writer, node)};
    size_t count = CUT_MIN(node->source.addresses.count, earlier->source.addresses.count);
    const char *option = NULL;
    for (size_t source = 0; !option && source < count; source++)
        option = has_read(at.state, source) ? changed_option(&at, source) : NULL;
    cut_arena_free(&at.arena);
    if (!option) return CUT_OK;
    return CUT_FAIL(
        err, CUT_BAD_REQUEST,
        "%s:%d: the option `%s` of %s has changed, so its stored records may have other "
        "values than it would now give; read them afresh with --rebuild %s, or apply "
        "it to new records only with --keep-both %s",
        cut_writer_plan(writer)->path, node->line, option, node->name, node->name, node->name);
}

cut_status cut_check_readings(cut_writer *writer, const bool *keeps_both, cut_error *err) {
    const cut_plan *stored = cut_writer_stored_plan(writer);
    cut_status status = CUT_OK;
    CUT_EACH(each, cut_writer_plan(writer)->nodes) {
        const cut_node *node = *each;
        /* A node that is being read again has no rows yet. */
        if (status != CUT_OK || cut_writer_node_state(writer, node)->rows == 0) continue;
        const cut_node *earlier = cut_plan_find(stored, node->name);
        if (earlier && !(keeps_both && keeps_both[node->index]))
            status = check_options(writer, node, earlier, err);
        if (status == CUT_OK) status = cut_check_stored_keys(writer, node, earlier, err);
    }
    return status;
}
