/* like, ilike and regular expressions. */
#include "base/interruption.h"
#include "graph/sql/function.h"
#include "graph/sql/functions/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* For one value. Steps rather than seconds, so that every machine refuses the same values. */
enum { MOST_STEPS = 50000000, MOST_BACKTRACKS = 1000000, MOST_MATCH_KIB = 16 << 10 };
enum { SCANNED_BYTES_IN_A_STEP = 8 };

static bool refuse_slow_match(cut_call *call, const cut_string *text, const char *advice) {
    return cut_call_fail(call, "the pattern takes too long on %s; %s",
                         cut_quote(cut_bytes_of_string(text)).text, advice);
}

/* It counts the steps of a first pass over the text. */
static bool is_still_wanted(cut_call *call, const cut_string *text) {
    return !cut_is_interrupted(text->size) || cut_call_fail(call, "cancelled");
}

/* Matches one piece of a pattern, other than %, and moves both offsets past it. */
static bool match_one(cut_bytes text, size_t *at, cut_bytes pattern, size_t *step, int escape) {
    if (*at == text.size || *step == pattern.size) return false;
    char wanted = pattern.bytes[(*step)++];
    if (wanted == escape && *step < pattern.size)
        return text.bytes[(*at)++] == pattern.bytes[(*step)++];
    if (wanted != '_') return text.bytes[(*at)++] == wanted;
    *at = cut_text_next(text, *at);
    return true;
}

/* On a mismatch only the last % need take one character more: the earlier ones have matched. */
static bool matches_like(cut_bytes text, cut_bytes pattern, int escape, size_t *steps) {
    size_t retry_at = text.size;
    size_t retry_step = 0;
    for (size_t at = 0, step = 0; at < text.size || step < pattern.size;) {
        if (step < pattern.size && pattern.bytes[step] == '%' && escape != '%') {
            retry_at = at;
            retry_step = ++step;
        } else if (!match_one(text, &at, pattern, &step, escape)) {
            *steps += step - retry_step;
            if (retry_at == text.size || *steps > MOST_STEPS) return false;
            at = retry_at = cut_text_next(text, retry_at);
            step = retry_step;
        }
    }
    return true;
}

static bool like(cut_call *call, const cut_cell *in, cut_cell *out) {
    const cut_string *escape = call->expression->count > 2 ? in[2].string : NULL;
    if (escape && escape->size > 1)
        return cut_call_fail(call, "like's escape must be one ASCII character");
    if (!is_still_wanted(call, in[0].string)) return false;
    bool folds = call->expression->function->variant;
    const cut_string *text =
        folds ? cut_text_change_case(in[0].string, false, call->arena) : in[0].string;
    const cut_string *pattern =
        folds ? cut_text_change_case(in[1].string, false, call->arena) : in[1].string;
    size_t steps = 0;
    out->integer = matches_like(cut_bytes_of_string(text), cut_bytes_of_string(pattern),
                                escape && escape->size ? escape->bytes[0] : INT32_MAX, &steps);
    cut_is_interrupted(steps);
    return steps <= MOST_STEPS ||
           refuse_slow_match(call, in[0].string, "shorten it, or use contains()");
}

static void *allocate_in(size_t size, void *arena) { return cut_arena_alloc(arena, size); }

static void leave(void *memory, void *arena) {
    (void)memory;
    (void)arena;
}

/* The code lives in arena, and needs no freeing. */
static const pcre2_code *compile(const cut_string *pattern, cut_arena *arena, cut_error *err) {
    pcre2_compile_context *context =
        pcre2_compile_context_create(pcre2_general_context_create(allocate_in, leave, arena));
    int fault = 0;
    size_t offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern->bytes, pattern->size,
                                     PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_AUTO_CALLOUT, &fault,
                                     &offset, context);
    if (code) return code;
    PCRE2_UCHAR reason[128];
    pcre2_get_error_message(fault, reason, sizeof reason);
    cut_error_set(err, "the pattern %s is not valid: %s",
                  cut_quote(cut_bytes_of_string(pattern)).text, reason);
    return NULL;
}

static cut_status prepare_pattern(cut_expression *call, cut_arena *arena, cut_error *err) {
    const cut_expression *pattern = call->arguments[1];
    if (!cut_expression_is_constant(pattern) || pattern->is_null) return CUT_OK;
    call->prepared = compile(pattern->value.string, arena, err);
    return call->prepared ? CUT_OK : CUT_BAD_REQUEST;
}

typedef struct {
    size_t steps, position;
} effort;

/* PCRE2's own limit starts afresh at each place in the text, and leaves out the bytes that a repeat
 * runs over, so with it alone the time could grow with the square of the text's size. */
static int count_step(pcre2_callout_block *block, void *context) {
    effort *spent = context;
    size_t position = block->current_position;
    spent->steps +=
        1 + (CUT_MAX(position, spent->position) - spent->position) / SCANNED_BYTES_IN_A_STEP;
    spent->position = position;
    return spent->steps > MOST_STEPS ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static void regexp_matches(cut_call *call) {
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    pcre2_match_context *limits = pcre2_match_context_create(NULL);
    CUT_ASSERT(match && limits);
    pcre2_set_match_limit(limits, MOST_BACKTRACKS);
    pcre2_set_heap_limit(limits, MOST_MATCH_KIB);
    cut_arena compiled = {0};
    for (size_t row = 0; row < call->rows; row++) {
        if (call->idle) call->out.nulls[row] |= call->idle[row];
        if (call->out.nulls[row]) continue;
        call->row = row;
        cut_error err;
        cut_arena_reset(&compiled);
        const pcre2_code *code = call->expression->prepared;
        if (!code && !(code = compile(call->arguments[1].cells[row].string, &compiled, &err))) {
            cut_call_fail(call, "%s", err.message);
            continue;
        }
        const cut_string *text = call->arguments[0].cells[row].string;
        if (!is_still_wanted(call, text)) continue;
        effort spent = {0};
        pcre2_set_callout(limits, count_step, &spent);
        int found = pcre2_match(code, (PCRE2_SPTR)text->bytes, text->size, 0, 0, match, limits);
        cut_is_interrupted(spent.steps);
        call->out.cells[row].integer = found >= 0;
        if (found < PCRE2_ERROR_NOMATCH)
            refuse_slow_match(call, text, "avoid repeats inside repeats, or anchor it with ^");
    }
    cut_arena_free(&compiled);
    pcre2_match_context_free(limits);
    pcre2_match_data_free(match);
}

const cut_function cut_pattern_functions[] = {
    {"like", "ss>b", like, .variant = false},
    {"like", "sss>b", like, .variant = false},
    {"ilike", "ss>b", like, .variant = true},
    {"ilike", "sss>b", like, .variant = true},
    {"regexp_matches", "ss>b", .whole = regexp_matches, .prepare = prepare_pattern},
    {0},
};
