#include "engine/eval/failure.h"

#include "base/timestamp.h"

static void add_key(const char *name, const cut_column *keys, size_t row, cut_buffer *out) {
    cut_buffer_printf(out, "%s ", name);
    if (cut_is_null(keys, row)) {
        cut_buffer_add_text(out, "NULL");
    } else if (keys->type == CUT_STRING) {
        cut_buffer_add_text(out, cut_quote(cut_bytes_of_string(keys->cells[row].string)).text);
    } else {
        char *room = cut_buffer_room(out, CUT_VALUE_TEXT_BYTES);
        out->size += cut_value_format(keys->type, keys->cells[row], room);
    }
    cut_buffer_add_text(out, ", ");
}

static const cut_column *find_entities(const cut_plan *plan, const cut_batch *rows) {
    CUT_EACH(node, plan->nodes) {
        const cut_column *keys = cut_batch_find(rows, (*node)->key.id);
        if (keys && cut_node_is_keyed_by_entity(*node)) return keys;
    }
    return NULL;
}

void cut_error_name_row(const cut_plan *plan, const cut_batch *rows, size_t row, cut_column_id key,
                        int64_t cut_us, cut_error *err) {
    const cut_column *entities = find_entities(plan, rows);
    const cut_column *keys = cut_batch_find(rows, key);
    cut_buffer place = {0};
    if (entities) add_key("entity", entities, row, &place);
    if (keys && keys != entities) add_key(cut_plan_name(plan, key), keys, row, &place);
    cut_error_prefix(err, "%scut %s", cut_buffer_text(&place), cut_time_text_of(cut_us).text);
    cut_buffer_free(&place);
}
