#include "graph/conversion.h"

#include <math.h>
#include <string.h>

#include "base/value_text.h"
#include "graph/admit.h"
#include "graph/sql/function.h"

static bool is_same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Whether a value that was read as `narrow` would have been read as the same number. */
static bool widens(cut_type narrow, cut_type wide) {
    if (narrow != CUT_INT && !cut_type_is_decimal(narrow)) return false;
    if (!cut_type_is_decimal(wide)) return wide == CUT_FLOAT;
    return narrow == CUT_INT || cut_type_scale(narrow) <= cut_type_scale(wide);
}

/* A path may have been added. Whether stored records had it is checked as the source is opened. */
static bool is_read_alike(const cut_field *earlier, const cut_field *field) {
    size_t found = 0;
    for (size_t i = 0; i < cut_field_path_count(field) && found < cut_field_path_count(earlier);
         i++)
        found += strcmp(cut_field_path_at(field, i), cut_field_path_at(earlier, found)) == 0;
    bool are_both_declared_or_not = (earlier->name[0] == '$') == (field->name[0] == '$');
    return found == cut_field_path_count(earlier) && are_both_declared_or_not &&
           earlier->origin == field->origin && earlier->unit == field->unit &&
           is_same_text(earlier->format, field->format);
}

/* Of several, the one with its name goes first, and then one with its type. */
const cut_field *cut_earlier_field(const cut_node *earlier, const cut_field *field) {
    const cut_field *found = NULL;
    CUT_EACH(old, earlier->source.fields) {
        bool is_of_type = old->type == field->type;
        if (!(is_of_type || widens(old->type, field->type)) || !is_read_alike(old, field)) continue;
        if (is_of_type && strcmp(old->name, field->name) == 0) return old;
        if (!found || (is_of_type && found->type != field->type)) found = old;
    }
    return found;
}

static const cut_field *field_of(const cut_node *node, cut_column_id id) {
    CUT_EACH(field, node->source.fields) {
        if (field->id == id) return field;
    }
    return NULL;
}

static bool is_field_from(const cut_node_change *change, cut_column_id id, cut_column_id earlier) {
    const cut_field *field = field_of(change->node, id);
    const cut_field *old = field ? cut_earlier_field(change->earlier, field) : NULL;
    return old && old->id == earlier;
}

/* Compares columns of the two plans. Annotations may build on each other, so each pair that is
 * found equal is remembered. */
typedef struct {
    const cut_node_change *change;
    cut_column_id *equals; /* For each column of the plan; 0 if none is known. */
} comparison;

static comparison comparison_of(const cut_node_change *change, cut_arena *arena) {
    return (comparison){change, CUT_ZEROED(arena, cut_column_id, change->plan->columns.count)};
}

static bool have_same_values(comparison *at, const cut_expression *now, const cut_expression *old);

static bool columns_agree(comparison *at, cut_column_id id, cut_column_id earlier) {
    if (id == CUT_NO_COLUMN || earlier == CUT_NO_COLUMN) return id == earlier;
    const cut_plan_column *now = &at->change->plan->columns.items[id];
    const cut_plan_column *old = &at->change->earlier_plan->columns.items[earlier];
    if (at->equals[id] == earlier) return true;
    bool agree =
        now->type == old->type &&
        (now->expression && old->expression ? have_same_values(at, now->expression, old->expression)
                                            : is_field_from(at->change, id, earlier));
    if (agree) at->equals[id] = earlier;
    return agree;
}

static const cut_expression *without_widening(const cut_expression *value) {
    bool is_cast = value->function && strcmp(value->function->name, "cast") == 0;
    return is_cast && widens(value->arguments[0]->type, value->type) ? value->arguments[0] : value;
}

/* NaN unless it is a constant that no other whole number rounds to. */
static double small_number_of(const cut_expression *constant) {
    char room[CUT_VALUE_TEXT_BYTES];
    cut_cell number = {.real = NAN};
    if (cut_expression_is_constant(constant) && !constant->is_null &&
        cut_type_is_number(constant->type))
        cut_value_parse(CUT_FLOAT, cut_value_text(constant->type, constant->value, room), &number);
    return fabs(number.real) < 0x1p53 ? number.real : NAN;
}

/* A field that is only compared with numbers gives the same truths in a wider type. */
static bool compare_one_field(comparison *at, const cut_expression *now,
                              const cut_expression *old) {
    static const char *const tests[] = {"=",  "<>",      "<",  "<=",     ">",
                                        ">=", "between", "in", "is null"};
    bool is_test = false;
    for (size_t i = 0; i < CUT_COUNT_OF(tests); i++)
        is_test |= strcmp(now->function->name, tests[i]) == 0;
    size_t fields = 0;
    for (size_t i = 0; is_test && i < now->count; i++) {
        const cut_expression *a = without_widening(now->arguments[i]);
        const cut_expression *b = without_widening(old->arguments[i]);
        fields += a->id != CUT_NO_COLUMN;
        is_test =
            is_field_from(at->change, a->id, b->id) || small_number_of(a) == small_number_of(b);
    }
    return is_test && fields == 1;
}

static bool have_same_values(comparison *at, const cut_expression *now, const cut_expression *old) {
    if (!now || !old) return now == old;
    if (now->id != CUT_NO_COLUMN) return columns_agree(at, now->id, old->id);
    cut_expression_root a = cut_expression_root_of(now);
    cut_expression_root b = cut_expression_root_of(old);
    if (now->type != old->type || now->count != old->count || a.kind != b.kind ||
        !cut_bytes_equal(a.name, b.name))
        return false;
    bool agree = true;
    for (size_t i = 0; agree && i < now->count; i++)
        agree = have_same_values(at, now->arguments[i], old->arguments[i]);
    return agree || compare_one_field(at, now, old);
}

static bool keys_agree(comparison *at, const cut_key *now, const cut_key *old) {
    bool agree = now->parts.count == old->parts.count;
    for (size_t i = 0; agree && i < now->parts.count; i++)
        agree = columns_agree(at, now->parts.items[i], old->parts.items[i]);
    return agree;
}

static bool is_stored_alike(comparison *at) {
    const cut_node *node = at->change->node;
    const cut_node *old = at->change->earlier;
    bool are_of_a_kind = cut_node_replaces(node) == cut_node_replaces(old) &&
                         node->holds_events == old->holds_events &&
                         cut_node_is_event_parent(node) == cut_node_is_event_parent(old) &&
                         is_same_text(node->shares.name, old->shares.name);
    bool hand_over_alike =
        node->source.addresses.count < 2 || (columns_agree(at, node->known_key, old->known_key) &&
                                             keys_agree(at, &node->primary_key, &old->primary_key));
    return are_of_a_kind && hand_over_alike && keys_agree(at, &node->key, &old->key) &&
           keys_agree(at, cut_node_stored_key(node), cut_node_stored_key(old)) &&
           columns_agree(at, cut_node_stored_date(node), cut_node_stored_date(old)) &&
           columns_agree(at, node->version_key, old->version_key);
}

static bool filters_agree(comparison *at) {
    const cut_node *node = at->change->node;
    const cut_node *old = at->change->earlier;
    bool agree = node->filters.count == old->filters.count;
    for (size_t i = 0; agree && i < node->filters.count; i++)
        agree = have_same_values(at, node->filters.items[i], old->filters.items[i]);
    return agree && have_same_values(at, node->deleted, old->deleted);
}

static bool has_filter(comparison *at, const cut_expression *old) {
    CUT_EACH(filter, at->change->node->filters) {
        if (have_same_values(at, *filter, old)) return true;
    }
    return false;
}

/* NULL if there is none. */
static const char *changed_setting(const cut_source_spec *now, const cut_source_spec *old) {
    bool has_same_nulls = now->null_values.count == old->null_values.count;
    for (size_t i = 0; has_same_nulls && i < now->null_values.count; i++)
        has_same_nulls = strcmp(now->null_values.items[i], old->null_values.items[i]) == 0;
    bool has_same_times = CUT_MAX(now->addresses.count, 1) == CUT_MAX(old->addresses.count, 1);
    for (size_t i = 0; has_same_times && i + 1 < now->addresses.count; i++)
        has_same_times = now->addresses.items[i].until_us == old->addresses.items[i].until_us;
    if (now->debezium != old->debezium) return "envelope";
    if (!is_same_text(now->unnest, old->unnest)) return "unnest";
    if (!is_same_text(now->timezone, old->timezone)) return "timezone";
    return !has_same_nulls ? "null_values" : !has_same_times ? "handover times" : NULL;
}

const cut_field *cut_next_dropped_field(const cut_node_change *change, const cut_field *after) {
    CUT_EACH(old, change->earlier->source.fields) {
        bool is_kept = (after && old <= after) || old->name[0] == '$';
        CUT_EACH(field, change->node->source.fields) is_kept |= is_read_alike(old, field);
        if (!is_kept) return old;
    }
    return NULL;
}

static const char *why_field_is_new(const cut_node_change *change, const cut_field *field,
                                    cut_arena *arena) {
    const cut_field *dropped = cut_next_dropped_field(change, NULL);
    while (dropped && dropped->type != field->type)
        dropped = cut_next_dropped_field(change, dropped);
    const char *hint =
        dropped ? cut_arena_printf(arena, "if it is %s under a new name, give it `path: %s`; ",
                                   dropped->name, cut_field_path(dropped, arena))
                : "";
    return cut_arena_printf(arena,
                            "its column %s is new (%swith `from_now_on: true` it would be NULL in "
                            "the rows that are stored)",
                            field->name, hint);
}

static const char *why_field_is_lacking(const cut_node_change *change, const cut_field *field,
                                        cut_arena *arena) {
    const cut_field *old = cut_earlier_field(change->earlier, field);
    if (old && old->is_from_now_on && !field->is_from_now_on &&
        cut_node_drops_repeats(change->node))
        return cut_arena_printf(arena,
                                "its column %s has lost `from_now_on`, without which a record that "
                                "comes again would not equal its stored copy",
                                field->name);
    if (old && cut_ids_hold(&change->earlier->stored, old->id)) return NULL;
    CUT_EACH(namesake, change->earlier->source.fields) {
        if (strcmp(namesake->name, field->name) == 0)
            return cut_arena_printf(arena, "its column %s is now read in another way", field->name);
    }
    return field->is_from_now_on ? NULL : why_field_is_new(change, field, arena);
}

static const char *why_records_differ(comparison *at, cut_arena *arena) {
    const cut_node_change *change = at->change;
    const char *setting = changed_setting(&change->node->source, &change->earlier->source);
    if (setting) return cut_arena_printf(arena, "its %s changed", setting);
    CUT_EACH(field, change->node->source.fields) {
        const char *why = why_field_is_lacking(change, field, arena);
        if (why) return why;
    }
    return is_stored_alike(at) ? NULL : "its keys changed";
}

const char *cut_why_not_convertible(const cut_node_change *change, cut_arena *arena) {
    comparison at = comparison_of(change, arena);
    const char *why = why_records_differ(&at, arena);
    return why || filters_agree(&at) ? why : "its filters changed";
}

bool cut_is_convertible_with_more_filters(const cut_node_change *change, cut_arena *arena) {
    comparison at = comparison_of(change, arena);
    bool keeps_all = !why_records_differ(&at, arena) &&
                     have_same_values(&at, change->node->deleted, change->earlier->deleted);
    CUT_EACH(old, change->earlier->filters) keeps_all = keeps_all && has_filter(&at, *old);
    return keeps_all && !filters_agree(&at);
}

/* An annotation that is as it was is copied, since a deleted or erased version may have no more
 * than its keys. */
static void find_earlier_annotations(const cut_node_change *change, cut_column_id *found,
                                     cut_arena *arena) {
    comparison at = comparison_of(change, arena);
    CUT_EACH(annotation, change->node->annotations) {
        CUT_EACH(old, change->earlier->annotations) {
            if (found[annotation->id] == CUT_NO_COLUMN &&
                columns_agree(&at, annotation->id, old->id) &&
                cut_ids_hold(&change->earlier->stored, old->id))
                found[annotation->id] = old->id;
        }
    }
}

const cut_column_id *cut_find_earlier_columns(const cut_node_change *change, cut_arena *arena) {
    const cut_node *node = change->node;
    const cut_node *earlier = change->earlier;
    cut_column_id *found = CUT_ARRAY(arena, cut_column_id, change->plan->columns.count);
    for (size_t id = 0; id < change->plan->columns.count; id++)
        found[id] = id < CUT_FIRST_PLAN_COLUMN ? (cut_column_id)id : CUT_NO_COLUMN;
    CUT_EACH(field, node->source.fields) {
        const cut_field *old = cut_earlier_field(earlier, field);
        if (old) found[field->id] = old->id;
    }
    find_earlier_annotations(change, found, arena);
    found[node->key.id] = earlier->key.id;
    found[cut_node_stored_key(node)->id] = cut_node_stored_key(earlier)->id;
    if (cut_node_is_event_parent(node)) {
        found[node->latest_stream] = earlier->latest_stream;
        found[node->latest_position] = earlier->latest_position;
    }
    return found;
}

/* By its digits, as the source would have given it. Returns NULL, or why a value does not fit. */
static const char *widen(cut_column *column, cut_type type, size_t rows, cut_arena *arena) {
    cut_cell *cells = CUT_ZEROED(arena, cut_cell, rows);
    for (size_t row = 0; row < rows; row++) {
        char room[CUT_VALUE_TEXT_BYTES];
        cut_bytes digits = cut_value_text(column->type, column->cells[row], room);
        if (!cut_is_null(column, row) && !cut_value_parse(type, digits, &cells[row]))
            return cut_arena_printf(arena, "%.*s is too large for %s", (int)digits.size,
                                    digits.bytes, cut_type_name(type).text);
    }
    column->cells = cells;
    column->type = type;
    return NULL;
}

const char *cut_convert_rows(const cut_node_change *change, const cut_column_id *earlier_columns,
                             const cut_batch *rows, cut_arena *arena, cut_batch *out) {
    const cut_node *node = change->node;
    cut_batch converted = {rows->rows, 0, CUT_ARRAY(arena, cut_column, node->stored.count)};
    CUT_EACH(id, node->stored) {
        cut_type type = cut_plan_type(change->plan, *id);
        bool is_new = earlier_columns[*id] == CUT_NO_COLUMN;
        if (is_new && change->plan->columns.items[*id].expression) continue;
        cut_column column = is_new ? cut_column_of_nulls(arena, *id, type, rows->rows)
                                   : *cut_batch_column(rows, earlier_columns[*id]);
        const char *misfit = column.type == type ? NULL : widen(&column, type, rows->rows, arena);
        if (misfit)
            return cut_arena_printf(arena, "%s: %s", cut_plan_name(change->plan, *id), misfit);
        column.id = *id;
        converted.columns[converted.width++] = column;
    }
    const char *failure = cut_add_new_annotations(change->plan, node, &converted, arena);
    if (!failure)
        *out = cut_batch_project(&converted, node->stored.items, node->stored.count, arena);
    return failure;
}
