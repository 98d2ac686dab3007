#include "workbench/same_rows.h"

static void add_text(cut_buffer *out, const char *text) {
    cut_buffer_printf(out, "%zu:%s", text ? strlen(text) : 0, text ? text : "");
}

static void add_column(cut_buffer *out, const cut_plan *plan, cut_column_id id) {
    add_text(out, id == CUT_NO_COLUMN ? NULL : cut_plan_name(plan, id));
}

static void add_key(cut_buffer *out, const cut_plan *plan, const cut_key *key) {
    CUT_EACH(part, key->parts) add_column(out, plan, *part);
    cut_buffer_add_byte(out, ';');
}

static void add_settings(cut_buffer *out, const cut_settings *settings) {
    CUT_EACH(setting, *settings) {
        add_text(out, setting->name);
        add_text(out, setting->value);
    }
    cut_buffer_add_byte(out, ';');
}

static void add_source(cut_buffer *out, const cut_source_spec *source) {
    CUT_EACH(address, source->addresses) add_text(out, address->uri);
    cut_buffer_printf(out, ";%ld,%ld,%d,", (long)source->lateness.us, (long)source->retention.us,
                      (int)source->on_error);
    CUT_EACH(field, source->fields) cut_buffer_printf(out, "%d,", field->is_optional);
    add_text(out, source->unnest);
    add_settings(out, &source->clients.kafka);
    add_settings(out, &source->clients.registry);
}

/* Which records are read and kept, and what dates them. */
static cut_buffer describe_records(const cut_plan *plan, const cut_node *node) {
    cut_buffer out = {0};
    add_source(&out, &node->source);
    cut_buffer_printf(&out, "%d,%d,%d,%d,", (int)node->role, cut_node_why_whole(node) != NULL,
                      cut_node_drops_repeats(node), cut_node_is_only_keys(cut_plan_parent(plan)));
    add_key(&out, plan, &node->primary_key);
    add_key(&out, plan, &node->entity);
    add_column(&out, plan, node->known_key);
    if (node->date_lookup) {
        add_text(&out, node->date_lookup->name);
        add_column(&out, plan, node->date_in_lookup);
        add_key(&out, plan, &node->date_lookup->above_key);
    }
    return out;
}

bool cut_has_same_records(const cut_plan *ingested, const cut_plan *wanted) {
    bool are_same = true;
    for (size_t i = 0; are_same && i < wanted->nodes.count; i++) {
        const cut_node *node = wanted->nodes.items[i];
        const cut_node *earlier = cut_plan_find(ingested, node->name);
        if (!earlier) return false;
        cut_buffer before = describe_records(ingested, earlier);
        cut_buffer now = describe_records(wanted, node);
        are_same = cut_bytes_equal(cut_bytes_of(&before), cut_bytes_of(&now));
        cut_buffer_free(&before);
        cut_buffer_free(&now);
    }
    return are_same;
}

/* A node's definition says what becomes of a record. */
bool cut_has_same_rows(const cut_plan *ingested, const cut_plan *wanted) {
    CUT_EACH(node, wanted->nodes) {
        const cut_node *earlier = cut_plan_find(ingested, (*node)->name);
        if (!earlier || !cut_bytes_equal(earlier->definition, (*node)->definition)) return false;
    }
    return cut_has_same_records(ingested, wanted);
}
