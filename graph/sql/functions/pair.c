/* Makes the argument of an aggregate that takes a pair (graph/pair.h). */
#include "graph/pair.h"
#include "graph/sql/function.h"

static cut_pair_part part_of(const cut_column *column, size_t row) {
    return (cut_pair_part){column->type, cut_is_null(column, row), column->cells[row]};
}

/* The variant says whether a NULL in the first part still makes a pair. */
static void pack(cut_call *call) {
    const cut_column *in = call->arguments;
    bool has_second = call->expression->count > 1;
    for (size_t row = 0; row < call->rows; row++) {
        cut_pair pair = {part_of(in, row),
                         has_second ? part_of(in + 1, row) : (cut_pair_part){.is_null = true}};
        call->out.nulls[row] = (call->idle && call->idle[row]) ||
                               (has_second && pair.second.is_null) ||
                               (pair.first.is_null && !call->expression->function->variant);
        if (!call->out.nulls[row]) call->out.cells[row].string = cut_pair_pack(pair, call->arena);
    }
}

const cut_function cut_pair_of_values = {"both", "", .whole = pack, .variant = false};
const cut_function cut_pair_with_nulls = {"with nulls", "", .whole = pack, .variant = true};
