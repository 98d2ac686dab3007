#include "engine/audit/auditor.h"

#include "base/json.h"

#include <stdarg.h>
#include <stdio.h>

void cut_auditor_report(cut_auditor *auditor, cut_gravity gravity, const char *kind,
                        cut_column_id column, const char *format, ...) {
    cut_error text;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    const cut_plan_column *named = &auditor->plan->columns.items[column];
    json_array_append_new(gravity == CUT_LEAKS ? auditor->leaks : auditor->warnings,
                          json_pack("{s:s,s:b,s:s,s:s,s:o}", "kind", kind, "leak",
                                    gravity == CUT_LEAKS, "column", named->name, "node",
                                    named->node->name, "message", cut_json_text(text.message)));
}
