#include "api/options.h"

#include "base/headroom.h"
#include "base/number_text.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "base/vocabulary.h"

#include <strings.h>

const char *const cut_option_names[] = {"slice-percent",
                                        "slice-keys",
                                        "slice-key",
                                        "slice-keys-file",
                                        "cut",
                                        "from",
                                        "to",
                                        "every",
                                        "spine",
                                        "output",
                                        "format",
                                        "memory",
                                        "changed-since",
                                        "complete-until",
                                        "batch",
                                        "columns",
                                        "rebuild",
                                        "keep-both",
                                        "listen",
                                        "token-file",
                                        "tls-cert",
                                        "tls-key",
                                        "access-log",
                                        "drift-baseline",
                                        "drift-every",
                                        "role",
                                        "save",
                                        "lineage",
                                        "parent",
                                        "label",
                                        "label-period",
                                        "hops",
                                        "static",
                                        "connection",
                                        "dialect",
                                        "shard",
                                        "advertise",
                                        "tls-ca",
                                        "max-age",
                                        "row",
                                        "by",
                                        "limit",
                                        "no-labels",
                                        "final-only",
                                        "history",
                                        "retry-rejects",
                                        "pushdown",
                                        "spreadsheet",
                                        "per-shard",
                                        "stale",
                                        "clear",
                                        NULL};

cutline_options *cutline_options_new(void) { return cut_alloc(1, sizeof(cutline_options)); }

void cut_options_release_tables(cutline_options *options) {
    CUT_EACH(table, options->tables) {
        if (table->stream.release) table->stream.release(&table->stream);
    }
}

void cutline_options_free(cutline_options *options) {
    if (!options) return;
    cut_options_release_tables(options);
    cut_arena_free(&options->arena);
    free(options);
}

static cut_status add_time(cutline_options *options, cut_option option, const char *text,
                           cut_error *err) {
    cut_instant in_utc;
    cut_status status = cut_instant_parse(text, NULL, &in_utc, err);
    cut_given_time time = {option, strcmp(text, "now") == 0 ? NULL : text, in_utc.us};
    if (status == CUT_OK) CUT_ARENA_PUSH(&options->arena, options->times, time);
    return status;
}

static cut_status parse_size(const char *text, int64_t *out, cut_error *err) {
    static const char *const units[] = {"M", "MB", "MiB", "G", "GB", "GiB"};
    size_t digits = strspn(text, "0123456789.");
    double number = 0;
    for (size_t i = 0; i < CUT_COUNT_OF(units); i++) {
        if (strcasecmp(text + digits + (text[digits] == ' '), units[i]) != 0 ||
            !cut_float_parse(text, digits, &number) || number > 1e9)
            continue;
        *out = CUT_MAX((int64_t)(number * (double)(1 << (i < 3 ? 20 : 30))), 1);
        return CUT_OK;
    }
    return CUT_FAIL(err, CUT_BAD_REQUEST, "%s is not a size; write one such as 512MiB or 4GiB",
                    cut_quote(cut_bytes_of_text(text)).text);
}

static cut_status parse_shard(const char *text, cut_shard *out, cut_error *err) {
    const char *slash = strchr(text, '/');
    int64_t index = 0;
    int64_t count = 0;
    if (!slash || !cut_int_parse(text, (size_t)(slash - text), &index) ||
        !cut_int_parse(slash + 1, strlen(slash + 1), &count) || index < 0 || index >= count ||
        count > CUT_MOST_SHARDS)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s is not a shard; write I/N, with I from 0 to N - 1 and N at most %d",
                        cut_quote(cut_bytes_of_text(text)).text, CUT_MOST_SHARDS);
    *out = (cut_shard){(uint32_t)index, (uint32_t)count};
    return CUT_OK;
}

static cut_status parse_value(cutline_options *options, cut_option option, char *value,
                              cut_error *err) {
    switch (option) {
    case CUT_OPTION_CUT:
    case CUT_OPTION_FROM:
    case CUT_OPTION_TO:
    case CUT_OPTION_CHANGED_SINCE:
    case CUT_OPTION_COMPLETE_UNTIL: return add_time(options, option, value, err);
    case CUT_OPTION_EVERY: return cut_cadence_parse(value, &options->every, err);
    case CUT_OPTION_MEMORY: return parse_size(value, &options->memory_bytes, err);
    case CUT_OPTION_MAX_AGE: return cut_max_age_parse(value, &options->max_age_us, err);
    case CUT_OPTION_SHARD: return parse_shard(value, &options->shard, err);
    case CUT_OPTION_SLICE_KEY: CUT_ARENA_PUSH(&options->arena, options->keys, value); return CUT_OK;
    case CUT_OPTION_COLUMNS:
        cut_names_split(value, &options->columns, &options->arena);
        return CUT_OK;
    case CUT_OPTION_ROW: CUT_ARENA_PUSH(&options->arena, options->rows, value); return CUT_OK;
    case CUT_OPTION_REBUILD:
        CUT_ARENA_PUSH(&options->arena, options->rebuilds, value);
        return CUT_OK;
    case CUT_OPTION_KEEP_BOTH:
        CUT_ARENA_PUSH(&options->arena, options->keeps_both, value);
        return CUT_OK;
    case CUT_OPTION_SLICE_KEYS:
        for (char *rest = *value ? value : NULL; rest;)
            CUT_ARENA_PUSH(&options->arena, options->keys, strsep(&rest, ","));
        return CUT_OK;
    default: return CUT_OK;
    }
}

cutline_status cutline_options_set(cutline_options *options, const char *name, const char *value) {
    cut_error *err = cut_thread_error();
    int option = cut_choose("option", name, cut_option_names, err);
    if (option < 0) return CUTLINE_BAD_REQUEST;
    if (cut_headroom_check(err) != CUT_OK) return CUTLINE_IO;
    if (cut_option_takes_value(option) != (value != NULL))
        return CUT_FAIL(err, CUTLINE_BAD_REQUEST, "%s %s", cut_vocabulary_name_flag(name).text,
                        value ? "takes no value" : "needs a value");
    cut_option_set may_repeat = CUT_ONLY(CUT) | CUT_ONLY(SLICE_KEY) | CUT_ONLY(SLICE_KEYS) |
                                CUT_ONLY(REBUILD) | CUT_ONLY(KEEP_BOTH) | CUT_ONLY(ROW);
    if ((options->given & ~may_repeat) >> option & 1)
        return CUT_FAIL(err, CUTLINE_BAD_REQUEST, "%s is given twice; give it once",
                        cut_vocabulary_name_flag(name).text);
    char *copy = value ? cut_arena_copy(&options->arena, value, strlen(value)) : NULL;
    if (copy && parse_value(options, option, copy, err) != CUT_OK) {
        cut_error_prefix(err, "%s", cut_vocabulary_name_flag(name).text);
        return CUTLINE_BAD_REQUEST;
    }
    options->values[option] = copy;
    options->given |= (cut_option_set)1 << option;
    return CUTLINE_OK;
}

void cutline_options_table(cutline_options *options, const char *node,
                           struct ArrowArrayStream *table) {
    CUT_ARENA_PUSH(&options->arena, options->tables,
                   (cut_given_table){
                       node ? cut_arena_copy(&options->arena, node, strlen(node)) : NULL, *table});
    table->release = NULL;
}

void cutline_options_observe(cutline_options *options, void *context,
                             void (*warn)(void *context, const char *message),
                             bool (*progress)(void *context, const char *activity, int64_t rows,
                                              double fraction)) {
    options->observer = (cut_observer){context, warn, progress};
}

cut_status cut_options_check(cutline_options **options, cut_option_set allowed, const char *call,
                             cut_error *err) {
    static cutline_options none;
    if (!*options) *options = &none;
    if (cut_headroom_check(err) != CUT_OK) return CUT_IO;
    cut_option_set misplaced = (*options)->given & ~allowed;
    if (misplaced)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "%s does not apply to %s; remove it",
                        cut_vocabulary_name_flag(cut_option_names[__builtin_ctzll(misplaced)]).text,
                        call);
    CUT_EACH(table, (*options)->tables) {
        if (!(allowed & (table->node ? CUT_ONLY(BATCH) : CUT_ONLY(SPINE))))
            return CUT_FAIL(err, CUT_BAD_REQUEST, "%s does not take %s", call,
                            table->node ? "a node's table" : "a spine");
    }
    return CUT_OK;
}

cut_status cut_options_check_one_cut(cutline_options **options, cut_option_set allowed,
                                     const char *call, cut_error *err) {
    cut_status status = cut_options_check(options, allowed, call, err);
    size_t cuts = 0;
    CUT_EACH(time, (*options)->times) cuts += time->option == CUT_OPTION_CUT;
    return status == CUT_OK && cuts > 1
               ? CUT_FAIL(err, CUT_BAD_REQUEST, "%s takes one cut; give only one", call)
               : status;
}

cut_status cut_options_want_json(const cutline_options *options, bool *out, cut_error *err) {
    static const char *const formats[] = {"text", "json", NULL};
    const char *format = options->values[CUT_OPTION_FORMAT];
    int index = format ? cut_choose("format", format, formats, err) : 0;
    *out = index == 1;
    return index < 0 ? CUT_BAD_REQUEST : CUT_OK;
}
