/* `t at time zone z`: what the clocks of that zone show at an instant. Of such a local time, it is
 * the reverse. */
#include "base/memory.h"
#include "base/timestamp.h"
#include "graph/sql/function.h"

typedef struct {
    const cut_string *name;
    cut_zone *zone;
} open_zone;
typedef CUT_LIST(open_zone) open_zones;

static cut_status open_named(const cut_string *name, cut_arena *arena, cut_zone **out,
                             cut_error *err) {
    return cut_zone_open(cut_arena_copy(arena, name->bytes, name->size), out, err);
}

/* Only real zones are listed, so the list stays short. */
static cut_zone *find_zone(cut_call *call, open_zones *zones, const cut_string *name) {
    CUT_EACH(known, *zones) {
        if (cut_string_compare(known->name, name) == 0) return known->zone;
    }
    open_zone added = {name, NULL};
    cut_error reason;
    if (open_named(name, call->arena, &added.zone, &reason) == CUT_OK) {
        CUT_ARENA_PUSH(call->arena, *zones, added);
    } else {
        cut_call_fail(call, "%s", reason.message);
    }
    return added.zone;
}

static void convert(cut_call *call, int64_t (*shift)(cut_zone *, int64_t)) {
    const cut_column *in = call->arguments;
    open_zones zones = {0};
    for (size_t row = 0; row < call->rows; row++) {
        if (call->idle) call->out.nulls[row] |= call->idle[row];
        if (call->out.nulls[row]) continue;
        call->row = row;
        cut_zone *zone = find_zone(call, &zones, in[0].cells[row].string);
        if (zone) call->out.cells[row].integer = shift(zone, in[1].cells[row].integer);
    }
    CUT_EACH(known, zones) cut_zone_free(known->zone);
}

static void local_times(cut_call *call) { convert(call, cut_zone_to_local); }

static void instants(cut_call *call) { convert(call, cut_zone_to_utc); }

static cut_status check_zone(cut_expression *call, cut_arena *arena, cut_error *err) {
    const cut_expression *name = call->arguments[0];
    if (!cut_expression_is_constant(name) || name->is_null) return CUT_OK;
    cut_zone *zone = NULL;
    cut_status status = open_named(name->value.string, arena, &zone, err);
    cut_zone_free(zone);
    return status;
}

const cut_function cut_from_local_time = {"from_timezone", "st>t", .whole = instants,
                                          .prepare = check_zone};

const cut_function cut_zone_functions[] = {
    {"timezone", "st>t", .whole = local_times, .prepare = check_zone},
    {0},
};
