/* Settles which time zone is meant by a time that is written with no offset. */
#include "base/timestamp.h"
#include "graph/file/sections.h"

static const char *name_of(const char *zone) { return zone ? zone : "UTC"; }

const char *cut_read_zone(cut_document *document, const cut_yaml_map *owner) {
    cut_word name = cut_yaml_as_word(document, cut_yaml_get(owner, "timezone"), "timezone");
    /* The rows of a store of format 1 are in UTC already, so it opens even if its zone is unknown.
     */
    if (name.text && document->settings->has_no_decimals)
        return cut_present_name_of_zone(name.text, document->arena);
    cut_zone *zone = NULL;
    cut_error reason;
    if (name.text && cut_zone_open(name.text, &zone, &reason) != CUT_OK)
        cut_fault(&document->faults, name.line, "%s", reason.message);
    cut_zone_free(zone);
    return document->faults.failed ? NULL : name.text;
}

/* A node's zone decides its stored rows, so it is left unset where it could change none of them. */
void cut_inherit_zone(const cut_plan *settings, cut_source_spec *source) {
    if (source->timezone || strcmp(name_of(settings->timezone), "UTC") == 0) return;
    CUT_EACH(field, source->fields) {
        if (field->type == CUT_TIMESTAMP) source->timezone = settings->timezone;
    }
}

static bool is_dated(const cut_draft *draft, const cut_draft_node *node) {
    CUT_EACH(other, draft->nodes) {
        const char *lookup = other->borrowed_date.node;
        if (lookup && strcmp(lookup, node->name.text) == 0) return true;
    }
    CUT_EACH(field, node->source.fields) {
        if (field->known_at) return true;
    }
    return node->date_key.text || node->version_key.text || node->known_key.text ||
           node->source.debezium;
}

void cut_settle_cut_zone(cut_draft *draft) {
    cut_plan *settings = &draft->settings;
    settings->cut_zone = settings->timezone;
    if (settings->timezone) return;
    const cut_draft_node *first = NULL;
    CUT_EACH(node, draft->nodes) {
        if (!is_dated(draft, node)) continue;
        if (!first) first = node;
        const char *zone = name_of(node->source.timezone);
        if (strcmp(zone, name_of(first->source.timezone)) == 0) continue;
        settings->zone_conflict =
            cut_arena_printf(&settings->arena, "%s is in %s and %s is in %s", first->name.text,
                             name_of(first->source.timezone), node->name.text, zone);
        return;
    }
    /* Only a store of format 1 can name an unknown zone, and its cuts were in UTC. */
    if (first && cut_is_known_zone(name_of(first->source.timezone)))
        settings->cut_zone = first->source.timezone;
}

static bool note_if_unclear(cut_draft *draft, const cut_written_time *time,
                            const cut_draft_node *node) {
    int64_t local_us = time->time_us;
    cut_parse_time_in(node->source.timezone, time->word.text, &local_us);
    if (local_us == time->time_us) return false;
    CUT_ARENA_PUSH(
        &draft->settings.arena, draft->unclear_times,
        (cut_unclear_time){time->key, time->word, node->name.text, name_of(node->source.timezone)});
    return true;
}

void cut_note_unclear_handovers(cut_document *document, cut_draft *draft) {
    const cut_draft_node *node = &draft->nodes.items[draft->nodes.count - 1];
    CUT_EACH(time, document->times) {
        if (node->source.timezone) note_if_unclear(draft, time, node);
    }
    document->times.count = 0;
}

void cut_note_unclear_cuts(cut_document *document, cut_draft *draft) {
    if (!draft->settings.zone_conflict) return;
    CUT_EACH(time, document->times) {
        CUT_EACH(node, draft->nodes) {
            if (is_dated(draft, node) && note_if_unclear(draft, time, node)) break;
        }
    }
}
