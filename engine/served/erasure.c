#include "engine/served/erasure.h"

#include "base/file.h"
#include "base/timestamp.h"
#include "engine/served/files.h"
#include "engine/served/lines.h"
#include "graph/shared_rows.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WRITTEN_AT_ONCE_BYTES = 1 << 20 };

typedef struct {
    const cut_plan *plan;
    const cut_erasure *what;
    cut_column_ids columns; /* That may have one of the erased values. */
    int64_t erased, kept;

    /* Of the file at hand. */
    bool has_any;
    const char *copy_path;
    int copy;
    cut_buffer unwritten;
    cut_arena arena, line_arena;
} erasing;

/* The named column, its copies in the nodes that share it, and the other ends of their edges. */
static void list_columns(erasing *at) {
    const cut_erasure *what = at->what;
    CUT_EACH(each, at->plan->nodes) {
        const cut_node *node = *each;
        if (!what->node || cut_node_base(node) != what->node) continue;
        cut_column_id id =
            node == what->node ? what->column : cut_copy_in_sharer(node, what->column);
        cut_ids_add(&at->columns, id, &at->arena);
        if (node->above && id == node->key.id)
            cut_ids_add(&at->columns, node->above_key.id, &at->arena);
    }
}

static bool has_erased_value(erasing *at, const cut_members *row) {
    const cut_slice *values = at->what->entities;
    CUT_EACH(id, at->columns) {
        cut_bytes json = cut_members_find(row, cut_bytes_of_text(cut_plan_name(at->plan, *id)), 0);
        cut_cell value;
        if (cut_read_json_value(values->key_type, json, &at->line_arena, &value) &&
            cut_slice_holds(values, values->key_type, value))
            return true;
    }
    return false;
}

static bool has_erased_key(erasing *at, cut_bytes text) {
    const cut_slice *keys = at->what->parent_keys;
    cut_cell key;
    return keys && text.bytes &&
           cut_plan_parse_key(at->plan, text, &at->line_arena, &key, &(cut_error){0}) == CUT_OK &&
           cut_slice_holds(keys, keys->key_type, key);
}

typedef enum { HAS_NO_ROW, IS_KEPT, IS_ERASED } line_fate;

/* Nothing says whose a torn or damaged line is, so it goes. */
static line_fate fate_of(erasing *at, const cut_file_line *text) {
    cut_arena_reset(&at->line_arena);
    cut_log_line line;
    if (text->is_torn || !cut_read_log_line(text->text, &at->line_arena, &line)) return IS_ERASED;
    if (line.kind != CUT_SERVED_LINE) return HAS_NO_ROW;
    bool is_erased = has_erased_key(at, line.served.key) || has_erased_value(at, &line.request);
    CUT_EACH(row, line.rows) is_erased = is_erased || has_erased_value(at, row);
    return is_erased ? IS_ERASED : IS_KEPT;
}

static cut_status count_line(void *context, const cut_file_line *line, cut_error *err) {
    (void)err;
    erasing *at = context;
    line_fate fate = fate_of(at, line);
    at->has_any |= fate == IS_ERASED;
    at->erased += fate == IS_ERASED && !line->is_torn;
    at->kept += fate == IS_KEPT;
    return CUT_OK;
}

static cut_status write_copied(erasing *at, cut_error *err) {
    cut_status status = cut_file_write(at->copy, cut_bytes_of(&at->unwritten), at->copy_path, err);
    at->unwritten.size = 0;
    return status;
}

static cut_status copy_line(void *context, const cut_file_line *line, cut_error *err) {
    erasing *at = context;
    if (fate_of(at, line) == IS_ERASED) return CUT_OK;
    cut_buffer_add(&at->unwritten, line->text.bytes, line->text.size);
    cut_buffer_add_byte(&at->unwritten, '\n');
    return at->unwritten.size >= WRITTEN_AT_ONCE_BYTES ? write_copied(at, err) : CUT_OK;
}

/* The copy keeps the file's time of change, by which it expires. */
static cut_status rewrite(erasing *at, const cut_log_file *file, cut_error *err) {
    at->copy = open(at->copy_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (at->copy < 0) return cut_fail_with_errno(err, "write", at->copy_path);
    struct timespec changed = {file->changed_us / CUT_SECOND_US,
                               file->changed_us % CUT_SECOND_US * 1000};
    cut_status status = cut_visit_lines(file, copy_line, at, err);
    if (status == CUT_OK) status = write_copied(at, err);
    if (status == CUT_OK && (futimens(at->copy, (struct timespec[]){changed, changed}) != 0 ||
                             fsync(at->copy) != 0 || rename(at->copy_path, file->path) != 0))
        status = cut_fail_with_errno(err, "write", file->path);
    close(at->copy);
    if (status != CUT_OK) unlink(at->copy_path);
    return status == CUT_OK ? cut_sync_name(file->path, err) : status;
}

static cut_status erase_from_files(erasing *at, cut_error *err) {
    const char *folder = NULL;
    cut_log_files files = {0};
    cut_status status = cut_log_folder(at->plan, &at->arena, &folder, err);
    if (status == CUT_OK) status = cut_list_log_files(folder, &at->arena, &files, err);
    if (status != CUT_OK) return status;
    at->copy_path = cut_arena_printf(&at->arena, "%s/.erasing", folder);
    unlink(at->copy_path); /* An erasure that was killed may have left one. */
    CUT_EACH(file, files) {
        if (strcmp(file->path, folder) == 0) break; /* It is no folder, so no service wrote it. */
        at->has_any = false;
        if (status == CUT_OK) status = cut_visit_lines(file, count_line, at, err);
        if (status == CUT_OK && at->has_any) status = rewrite(at, file, err);
    }
    return status;
}

static void describe(const erasing *at, cut_buffer *report) {
    bool rows_are_shared = at->what->node != NULL;
    CUT_EACH(node, at->plan->nodes) rows_are_shared |= (*node)->sharers.count > 0;
    cut_buffer_printf(report, "log of served rows: erased %ld row%s", (long)at->erased,
                      at->erased == 1 ? "" : "s");
    if (rows_are_shared && at->kept > 0)
        cut_buffer_printf(report,
                          ", and kept %ld of others, whose features may rest on erased rows",
                          (long)at->kept);
    cut_buffer_add_byte(report, '\n');
}

cut_status cut_erase_from_log(const cut_plan *plan, cut_erasure *what, cut_buffer *report,
                              cut_error *err) {
    if (!plan->log.folder || what->kind != CUT_ERASE_ENTITIES) return CUT_OK;
    erasing at = {.plan = plan, .what = what};
    list_columns(&at);
    cut_status status = erase_from_files(&at, err);
    what->has_erased |= at.erased > 0;
    status == CUT_OK
        ? describe(&at, report)
        : cut_error_prefix(err, "the store's rows are erased, but not those in the log "
                                "of served rows; mend this and forget again");
    cut_buffer_free(&at.unwritten);
    cut_arena_free(&at.arena);
    cut_arena_free(&at.line_arena);
    return status;
}
