#include "engine/inspect/rounding.h"

#include "graph/aggregates/function.h"

#include <jansson.h>
#include <math.h>

/* Of the larger value, or of 1, since a result near 0 has the error of the terms that cancelled. */
#define TOLERANCE 1e-9

static bool depends_on_grouping(const cut_aggregate *aggregate) {
    static const char *const names[] = {"skewness", "kurtosis", "decayed_sum", "decayed_avg"};
    if (aggregate->inner) return depends_on_grouping(aggregate->inner);
    for (size_t i = 0; i < CUT_COUNT_OF(names); i++) {
        if (strcmp(aggregate->function->name, names[i]) == 0) return true;
    }
    return false;
}

static bool rests_on_grouping(const cut_plan *plan, cut_column_id column) {
    bool *is_read = cut_alloc(plan->columns.count, sizeof(bool));
    is_read[column] = true;
    cut_plan_mark_inputs(plan, is_read);
    /* A feature's inputs leave out its aggregates, which only its expression names. */
    for (size_t id = 0; id < plan->columns.count; id++) {
        const cut_plan_column *each = &plan->columns.items[id];
        if (is_read[id] && each->expression) cut_expression_mark_inputs(each->expression, is_read);
    }
    bool rests = false;
    CUT_EACH(node, plan->nodes) {
        CUT_EACH(aggregate, (*node)->features.aggregates)
            rests |= is_read[aggregate->id] && depends_on_grouping(aggregate);
    }
    free(is_read);
    return rests;
}

static bool are_near(json_t *a, json_t *b) {
    if (json_is_real(a) && json_is_real(b)) {
        double left = json_real_value(a);
        double right = json_real_value(b);
        return fabs(left - right) <= TOLERANCE * fmax(1, fmax(fabs(left), fabs(right)));
    }
    if (json_typeof(a) != json_typeof(b) || json_array_size(a) != json_array_size(b) ||
        json_object_size(a) != json_object_size(b))
        return false;
    bool are = json_is_array(a) || json_is_object(a) || json_equal(a, b);
    for (size_t i = 0; are && i < json_array_size(a); i++)
        are = are_near(json_array_get(a, i), json_array_get(b, i));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(a, key, value) {
        json_t *other = json_object_get(b, key);
        are = are && other && are_near(value, other);
    }
    return are;
}

bool cut_differ_by_rounding(const cut_plan *plan, cut_column_id column, cut_bytes a, cut_bytes b) {
    json_t *left = json_loadb(a.bytes, a.size, JSON_DECODE_ANY, NULL);
    json_t *right = json_loadb(b.bytes, b.size, JSON_DECODE_ANY, NULL);
    bool differ = left && right && are_near(left, right) && rests_on_grouping(plan, column);
    json_decref(left);
    json_decref(right);
    return differ;
}
