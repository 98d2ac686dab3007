#include "engine/query/chosen_columns.h"

#include "base/suggest.h"

#include <strings.h>

static cut_status refuse_unknown(const cut_plan *plan, cut_audience audience, const char *name,
                                 cut_error *err) {
    cut_suggestion suggestion = {.typed = name};
    CUT_EACH(id, plan->outputs) {
        const cut_plan_column *column = &plan->columns.items[*id];
        if (cut_sees_column(audience, column)) cut_suggestion_consider(&suggestion, column->name);
    }
    cut_error_set(err, "there is no column %s", cut_quote(cut_bytes_of_text(name)).text);
    cut_suggestion_append(&suggestion, err);
    return CUT_BAD_REQUEST;
}

static cut_status find_output(const cut_plan *plan, cut_audience audience, const char *name,
                              cut_column_id *out, cut_error *err) {
    size_t alike = 0;
    CUT_EACH(id, plan->outputs) {
        if (strcasecmp(cut_plan_name(plan, *id), name) != 0) continue;
        *out = *id;
        if (strcmp(cut_plan_name(plan, *id), name) == 0) return CUT_OK;
        alike++;
    }
    if (alike == 0) return refuse_unknown(plan, audience, name, err);
    if (alike == 1) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "several columns differ from %s only in case; write it as the plan does",
                    cut_quote(cut_bytes_of_text(name)).text);
}

cut_status cut_choose_columns(const cut_plan *plan, cut_audience audience, const cut_names *names,
                              cut_column_ids *ids, cut_arena *arena, cut_error *err) {
    for (size_t i = 0; i <= cut_plan_parent(plan)->key.parts.count; i++)
        cut_ids_add(ids, plan->outputs.items[i], arena);
    CUT_EACH(name, *names) {
        cut_column_id id = CUT_NO_COLUMN;
        if (find_output(plan, audience, *name, &id, err) != CUT_OK) return CUT_BAD_REQUEST;
        const cut_plan_column *column = &plan->columns.items[id];
        if (column->is_label && !audience.labels)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "%s is a label, which only an export with labels gives", column->name);
        if (cut_check_column_role(audience, column, err) != CUT_OK) return CUT_BAD_REQUEST;
        cut_ids_add(ids, id, arena);
    }
    return CUT_OK;
}
