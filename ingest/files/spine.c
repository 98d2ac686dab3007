/* ingest/files/spine.c: a spine in a CSV file. */
#include "ingest/files/entity_file.h"
#include "ingest/local_cuts.h"

static cut_status list_passed(cut_entity_file *file, cut_error *err) {
    for (size_t index = 0; index < file->row.count; index++) {
        cut_bytes name = cut_bytes_trim(file->row.fields[index]);
        bool is_passed = name.size > 0;
        for (size_t i = 0; i <= file->key->parts.count; i++)
            is_passed &= file->columns[i].index != index;
        if (!is_passed) continue;
        if (cut_entity_file_check_text(name, err) != CUT_OK)
            return cut_entity_file_at_row(file, CUT_BAD_DATA, err);
        CUT_ARENA_PUSH(
            &file->arena, file->reader.passed,
            (cut_heading){cut_arena_copy(&file->arena, name.bytes, name.size), CUT_STRING});
        CUT_ARENA_PUSH(&file->arena, file->passed_indexes, index);
    }
    return CUT_OK;
}

static cut_status read_spine(cut_spine_reader *reader, cut_batch *out, cut_error *err) {
    cut_entity_file *file = (cut_entity_file *)reader;
    cut_status status =
        cut_entity_file_read(file, file->key->parts.count + 1 + reader->passed.count, out, err);
    if (status != CUT_OK) return status;
    status = cut_local_cuts_check(file->plan, file->zone, err);
    if (status != CUT_OK) cut_error_prefix(err, "%s: column cut_date", cut_input_path(file->input));
    return status;
}

static void free_spine(cut_spine_reader *reader) {
    cut_entity_file_free((cut_entity_file *)reader);
}

static cut_status start_spine(cut_entity_file *file, cut_status status, cut_spine_reader **out,
                              cut_error *err) {
    if (cut_plan_has_events(file->plan)) return cut_request_spine_start(file, status, out, err);
    file->reader = (cut_spine_reader){.read = read_spine, .free = free_spine};
    *out = &file->reader;
    if (status == CUT_OK) status = cut_local_cuts_open(file->plan, &file->zone, err);
    if (status == CUT_OK)
        status = cut_csv_find_header(file->csv, file->columns, file->key->parts.count + 1,
                                     &file->row, err);
    if (status == CUT_OK) status = cut_csv_check_titles(file->csv, err);
    if (status != CUT_OK) return status;
    if (file->row.count > 0) return list_passed(file, err);
    return CUT_FAIL(err, CUT_BAD_DATA, "%s is empty; a spine needs a header with %s and cut_date",
                    cut_input_path(file->input), file->columns[0].name);
}

cut_status cut_spine_open_path(const cut_plan *plan, const char *path, cut_spine_reader **out,
                               cut_error *err) {
    cut_entity_file *file = cut_entity_file_new(plan, &cut_plan_parent(plan)->key);
    /* Only requests have numbers with a fraction. */
    const char *decimal = cut_plan_has_events(plan) ? "decimal" : NULL;
    const char *const options[] = {"encoding", "date_format", "quote", "keys", decimal, NULL};
    return start_spine(file, cut_entity_file_open(file, path, options, err), out, err);
}

cut_status cut_spine_open_copy(const cut_plan *plan, const char *path, const char *name,
                               const cut_settings *options, cut_spine_reader **out,
                               cut_error *err) {
    cut_entity_file *file = cut_entity_file_new(plan, &cut_plan_parent(plan)->key);
    return start_spine(file, cut_entity_file_open_input(file, path, name, options, err), out, err);
}
