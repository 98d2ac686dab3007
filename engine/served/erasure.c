#include "engine/served/erasure.h"

#include "base/file.h"
#include "base/timestamp.h"
#include "engine/served/files.h"
#include "engine/served/lines.h"
#include "graph/shared_rows.h"

#include <errno.h>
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
    int64_t offset; /* In a group. */

    /* Of the file at hand. */
    bool has_any;
    const char *written_path; /* Its copy; or in a group, itself. */
    int written;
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

static bool has_erased(erasing *at, const cut_log_line *line) {
    bool has_any = has_erased_key(at, line->served.key) || has_erased_value(at, &line->request);
    CUT_EACH(row, line->rows) has_any = has_any || has_erased_value(at, row);
    return has_any;
}

/* Nothing says whose a torn or damaged line is, so it goes. */
static line_fate fate_of(erasing *at, const cut_file_line *text) {
    cut_arena_reset(&at->line_arena);
    cut_log_line line;
    if (text->is_torn || !cut_read_log_line(text->text, &at->line_arena, &line)) return IS_ERASED;
    if (line.kind != CUT_SERVED_LINE) return HAS_NO_ROW;
    return has_erased(at, &line) ? IS_ERASED : IS_KEPT;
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
    cut_status status =
        cut_file_write(at->written, cut_bytes_of(&at->unwritten), at->written_path, err);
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
    at->written = open(at->written_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (at->written < 0) return cut_fail_with_errno(err, "write", at->written_path);
    struct timespec changed = {file->changed_us / CUT_SECOND_US,
                               file->changed_us % CUT_SECOND_US * 1000};
    cut_status status = cut_visit_lines(file, copy_line, at, err);
    if (status == CUT_OK) status = write_copied(at, err);
    if (status == CUT_OK && (futimens(at->written, (struct timespec[]){changed, changed}) != 0 ||
                             fsync(at->written) != 0 || rename(at->written_path, file->path) != 0))
        status = cut_fail_with_errno(err, "write", file->path);
    close(at->written);
    if (status != CUT_OK) unlink(at->written_path);
    return status == CUT_OK ? cut_sync_name(file->path, err) : status;
}

static cut_status erase_from_files(erasing *at, cut_error *err) {
    const char *folder = NULL;
    cut_log_files files = {0};
    cut_status status = cut_log_folder(at->plan, &at->arena, &folder, err);
    if (status == CUT_OK) status = cut_list_log_files(folder, &at->arena, &files, err);
    if (status != CUT_OK) return status;
    at->written_path = cut_arena_printf(&at->arena, "%s/.erasing", folder);
    unlink(at->written_path); /* An erasure that was killed may have left one. */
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

static void free_erasing(erasing *at) {
    cut_buffer_free(&at->unwritten);
    cut_arena_free(&at->arena);
    cut_arena_free(&at->line_arena);
}

static cut_status finish(erasing *at, cut_erasure *what, cut_status status, cut_buffer *report,
                         cut_error *err) {
    if (report) what->has_erased |= at->erased > 0;
    if (status == CUT_OK && report) describe(at, report);
    if (status != CUT_OK)
        cut_error_prefix(err, "the store's rows are erased, but not those in the log "
                              "of served rows; mend this and forget again");
    free_erasing(at);
    return status;
}

cut_status cut_erase_from_log(const cut_plan *plan, cut_erasure *what, cut_buffer *report,
                              cut_error *err) {
    if (!plan->log.folder || plan->group.uri || what->kind != CUT_ERASE_ENTITIES) return CUT_OK;
    erasing at = {.plan = plan, .what = what};
    list_columns(&at);
    return finish(&at, what, erase_from_files(&at, err), report, err);
}

/* A shorter line ends before any key, and has no room for what would take its place. */
enum { SHORTEST_ERASED_BYTES = 32 };

/* A torn commit stays, or the rows after it would pass for an earlier one's once it is whole. */
static bool goes_from_group(erasing *at, cut_bytes text) {
    cut_arena_reset(&at->line_arena);
    cut_log_line line;
    if (text.size < SHORTEST_ERASED_BYTES) return false;
    if (!cut_read_log_line(text, &at->line_arena, &line))
        return !memmem(text.bytes, SHORTEST_ERASED_BYTES, "\"commit\"", strlen("\"commit\""));
    at->erased += line.kind == CUT_ERASED_LINE && line.erasure == at->offset;
    if (line.kind != CUT_SERVED_LINE) return false;
    bool goes = line.served.journal <= at->offset && (!at->what || has_erased(at, &line));
    *(goes ? &at->erased : &at->kept) += 1;
    return goes;
}

static cut_bytes erased_line(erasing *at, size_t size) {
    at->unwritten.size = 0;
    cut_buffer_printf(&at->unwritten, "{\"erased\":%ld}", (long)at->offset);
    while (at->unwritten.size < size) cut_buffer_add_byte(&at->unwritten, ' ');
    return cut_bytes_of(&at->unwritten);
}

/* A line that a worker is writing just now is not torn for long, and that worker has checked it or
 * will. */
static bool stays_torn(const erasing *at, const cut_file_line *line) {
    enum { WAIT_US = 500000 };
    usleep(WAIT_US);
    struct stat about;
    return stat(at->written_path, &about) == 0 &&
           about.st_size == line->offset + (int64_t)line->text.size;
}

static cut_status write_over_line(void *context, const cut_file_line *line, cut_error *err) {
    erasing *at = context;
    if (!goes_from_group(at, line->text) || (line->is_torn && !stays_torn(at, line))) return CUT_OK;
    if (at->written < 0) at->written = open(at->written_path, O_WRONLY | O_CLOEXEC);
    if (at->written < 0 && errno == ENOENT) return CUT_OK;
    return at->written >= 0 && lseek(at->written, line->offset, SEEK_SET) >= 0
               ? cut_file_write(at->written, erased_line(at, line->text.size), at->written_path,
                                err)
               : cut_fail_with_errno(err, "write", at->written_path);
}

static cut_status write_over_file(erasing *at, const cut_log_file *file, cut_error *err) {
    at->written_path = file->path;
    at->written = -1;
    cut_status status = cut_visit_lines(file, write_over_line, at, err);
    if (at->written < 0) return status;
    if (status == CUT_OK && fsync(at->written) != 0)
        status = cut_fail_with_errno(err, "write", file->path);
    close(at->written);
    return status;
}

static erasing start_in_group(cut_group_erasure erasure) {
    erasing at = {.plan = erasure.plan, .what = erasure.what, .offset = erasure.offset};
    if (at.what) list_columns(&at);
    return at;
}

cut_status cut_erase_from_group_log(cut_group_erasure erasure, cut_buffer *report, cut_error *err) {
    erasing at = start_in_group(erasure);
    const char *folder = NULL;
    cut_log_files files = {0};
    cut_status status = cut_log_folder(at.plan, &at.arena, &folder, err);
    if (status == CUT_OK) status = cut_list_log_files(folder, &at.arena, &files, err);
    CUT_EACH(file, files) {
        if (status == CUT_OK && strcmp(file->path, folder) != 0)
            status = write_over_file(&at, file, err);
    }
    return finish(&at, erasure.what, status, report, err);
}

int64_t cut_erase_from_group_lines(cut_group_erasure erasure, cut_buffer *lines) {
    erasing at = start_in_group(erasure);
    for (size_t first = 0; first < lines->size;) {
        char *start = lines->bytes + first;
        size_t size = (size_t)((char *)memchr(start, '\n', lines->size - first) - start);
        if (goes_from_group(&at, (cut_bytes){start, size}))
            memcpy(start, erased_line(&at, size).bytes, size);
        first += size + 1;
    }
    free_erasing(&at);
    return at.erased;
}
