#include "api/output.h"

#include "engine/output/guard.h"

static cut_status find_place(const cutline_options *options, cut_arena *arena,
                             cut_output_place *out, cut_error *err) {
    if (cut_has_option(options, CUT_OPTION_SAVE)) {
        *out = (cut_output_place){cut_address_of_path(options->values[CUT_OPTION_SAVE]), NULL};
        return CUT_OK;
    }
    *out = (cut_output_place){0};
    cut_status status =
        cut_output_address(options->values[CUT_OPTION_OUTPUT], arena, &out->address, err);
    const char *format = options->values[CUT_OPTION_FORMAT];
    if (cut_has_option(options, CUT_OPTION_PER_SHARD))
        out->within = cut_arena_printf(arena, "shard-0000.%s", format ? format : "csv");
    const char *partitions = cut_settings_find(&out->address.uri.options, "partition_by");
    if (partitions) out->within = cut_arena_printf(arena, "%s=0/part-000000-0.parquet", partitions);
    return status;
}

cut_status cut_options_check_output(const cutline_options *options, const cut_plan *plan,
                                    const cut_store *store, cut_error *err) {
    const char *const *values = options->values;
    bool writes_file = values[CUT_OPTION_OUTPUT] && strcmp(values[CUT_OPTION_OUTPUT], "-") != 0;
    if (!writes_file && !values[CUT_OPTION_SAVE]) return CUT_OK;
    cut_arena arena = {0};
    cut_output_place place;
    cut_status status = find_place(options, &arena, &place, err);
    if (status == CUT_OK) status = cut_guard_data(&place, plan, store, err);
    /* A saved plan may be saved again in its place, and never replaces another kind of file. */
    if (status == CUT_OK && writes_file) status = cut_guard_graph_file(&place, plan, err);
    if (status == CUT_OK)
        status = cut_guard_input(&place, values[CUT_OPTION_SPINE], "the spine", err);
    if (status == CUT_OK)
        status =
            cut_guard_input(&place, values[CUT_OPTION_SLICE_KEYS_FILE], "the list of keys", err);
    cut_arena_free(&arena);
    return status;
}
