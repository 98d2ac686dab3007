#include "ingest/files/open_file.h"

#include "ingest/decode/convert.h"
#include "ingest/files/hive.h"
#include "ingest/survey.h"

#include "graph/handover.h"
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_KEPT_FILES = 8, ENDING_BYTES = 4096 };

cut_status cut_apply_decimal_option(const cut_feed_setup *setup, cut_error *err) {
    return cut_text_options_read(&setup->uri, &setup->records->text, err);
}

/* Of two folders with one key, the inner one counts. */
static const cut_setting *find_value(const cut_settings *values, const cut_field *field) {
    for (size_t path = 0; path < cut_field_path_count(field); path++) {
        for (size_t i = values->count; i-- > 0;) {
            if (strcasecmp(values->items[i].name, cut_field_path_at(field, path)) == 0)
                return &values->items[i];
        }
    }
    return NULL;
}

static void find_given_values(const cut_records *records, cut_open_file *file) {
    cut_settings values = cut_hive_values(file->name, &file->arena);
    CUT_EACH(value, values) {
        if (records->options->survey) cut_survey_add_name(records->options->survey, value->name);
    }
    for (size_t field = 0; field < records->field_count; field++) {
        const cut_setting *found = records->fields[field].origin == CUT_FROM_VALUE
                                       ? find_value(&values, &records->fields[field])
                                       : NULL;
        if (!found) continue;
        cut_bytes text = found->value ? cut_bytes_of_text(found->value) : (cut_bytes){0};
        CUT_ARENA_PUSH(&file->arena, file->given, (cut_given_value){field, text});
    }
}

static void mark_given_fields(cut_records *records, const cut_open_file *file) {
    memset(records->is_given, false, records->field_count);
    CUT_EACH(given, file->given) records->is_given[given->field] = true;
}

/* A program wrote the folder's name, so the source's decimal mark does not apply to it. */
static void put_given_values(cut_records *records, const cut_open_file *file) {
    CUT_EACH(given, file->given) {
        cut_cell own;
        if (given->text.bytes && !records->is_dropped &&
            !cut_records_get(records, given->field, &own))
            cut_put_text(records, given->field, given->text);
    }
}

cut_status cut_open_file_start(const cut_feed_setup *setup, const cut_file_task *task,
                               cut_decoder *decoder, const cut_avro_type *newest,
                               cut_open_file *out, cut_error *err) {
    *out = (cut_open_file){
        .name = cut_copy_text(task->file.name), .stream = task->stream, .next = task->first};
    find_given_values(setup->records, out);
    mark_given_fields(setup->records, out);
    cut_status status = cut_input_open(
        task->file.path, cut_settings_find(&setup->uri.options, "encoding"), &out->input, err);
    if (status != CUT_OK) return status;
    if (task->file.is_copy) cut_input_rename(out->input, task->file.name);
    if (setup->options.follow_ms > 0 && !task->file.is_copy && !task->file.is_finished)
        cut_input_follow(out->input);
    return task->file.format->open(out->input, decoder, newest, &out->reader, err);
}

uint64_t cut_hash_record(cut_bytes raw) {
    while (raw.size > 0 && (raw.bytes[raw.size - 1] == '\n' || raw.bytes[raw.size - 1] == '\r'))
        raw.size--;
    return XXH3_64bits(raw.bytes, raw.size);
}

static bool is_wanted(const cut_feed_setup *setup, const cut_file_task *task,
                      const cut_open_file *file, int64_t position) {
    uint64_t shared_bytes = task->progress.shared_bytes;
    return position >= task->first &&
           (shared_bytes == 0 || cut_input_used_bytes(file->input) > shared_bytes) &&
           cut_feed_wants(setup, task->stream, position);
}

/* A handover may quarantine a good record, after its file is closed. */
static const char *keep_text(const cut_feed_setup *setup, cut_bytes text) {
    return setup->records->quarantines || cut_node_hands_over(setup->node)
               ? cut_arena_copy(&setup->records->rows.strings, text.bytes, text.size)
               : text.bytes;
}

static cut_status read_record(const cut_feed_setup *setup, const cut_file_task *task,
                              cut_open_file *file, bool *is_done, cut_error *err) {
    int64_t position = 0;
    cut_raw_record raw = {.timestamp_ms = -1};
    cut_status status = file->reader->next(file->reader, &position, &raw.value, err);
    *is_done = position == 0;
    if (status != CUT_OK || *is_done || !is_wanted(setup, task, file, position)) return status;
    if (!cut_input_has_unused_bytes(file->input)) file->last_record = cut_hash_record(raw.value);
    file->reader->decode(file->reader);
    put_given_values(setup->records, file);
    raw.value.bytes = keep_text(setup, raw.value);
    cut_records_end(setup->records, task->stream, position, raw);
    file->next = position + 1;
    file->records++;
    file->has_met_wanted = true;
    return CUT_OK;
}

/* Only where all of the records to come are wanted. */
static void decode_ahead(const cut_records *records, const cut_file_task *task,
                         cut_open_file *file) {
    cut_line_format format;
    if (file->has_met_wanted && task->end == INT64_MAX && file->reader->describe_lines &&
        cut_records_take_plain(records) && file->reader->describe_lines(file->reader, &format))
        cut_plain_lines_decode(&file->plain_lines, file->input, records, &format, &file->given);
}

static bool take_plain_lines(const cut_feed_setup *setup, const cut_file_task *task,
                             cut_open_file *file) {
    size_t most = cut_records_room(setup->records);
    cut_plain_records plain;
    if (!cut_plain_lines_take(&file->plain_lines, file->input, most, &plain)) return false;
    plain.stream = task->stream;
    plain.position = file->reader->pass_lines(file->reader, plain.count);
    size_t size = plain.spans[plain.first + plain.count - 1].end - plain.spans[plain.first].start;
    plain.text = keep_text(setup, (cut_bytes){plain.text, size});
    cut_records_add_plain(setup->records, &plain);
    file->next = plain.position + (int64_t)plain.count;
    file->records += (int64_t)plain.count;
    return true;
}

/* The strings of plain lines last until more are decoded or the file is closed, so a batch that has
 * any ends before either. */
cut_status cut_open_file_read(const cut_feed_setup *setup, const cut_file_task *task,
                              cut_open_file *file, bool *is_done, cut_error *err) {
    mark_given_fields(setup->records, file);
    file->records = 0;
    bool has_plain_lines = false;
    cut_status status = CUT_OK;
    *is_done = false;
    while (status == CUT_OK && !*is_done && !cut_records_are_full(setup->records)) {
        *is_done = file->next >= task->end;
        if (*is_done) break;
        if (cut_plain_lines_are_used_up(&file->plain_lines, file->input)) {
            if (has_plain_lines) break;
            decode_ahead(setup->records, task, file);
        }
        if (take_plain_lines(setup, task, file)) {
            has_plain_lines = true;
        } else {
            status = read_record(setup, task, file, is_done, err);
        }
    }
    *is_done &= !has_plain_lines;
    return status;
}

void cut_open_file_free(cut_open_file *file) {
    if (file->reader) file->reader->free(file->reader);
    cut_plain_lines_free(&file->plain_lines);
    cut_input_free(file->input);
    cut_arena_free(&file->arena);
    free(file->name);
    *file = (cut_open_file){0};
}

/* A hash of the bytes that come just before `end`; 0 if the file does not have them. */
static uint64_t hash_ending(const char *path, int64_t end, uint64_t *inode) {
    char ending[ENDING_BYTES];
    size_t size = (size_t)CUT_MIN(end, ENDING_BYTES);
    struct stat about = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && fstat(file, &about) == 0 &&
                   pread(file, ending, size, end - (int64_t)size) == (ssize_t)size;
    if (file >= 0) close(file);
    *inode = about.st_ino;
    return is_read ? XXH3_64bits(ending, size) : 0;
}

static void remove_at(cut_kept_files *kept, size_t index) {
    memmove(kept->items + index, kept->items + index + 1,
            (--kept->count - index) * sizeof(cut_open_file));
}

void cut_kept_files_add(cut_kept_files *kept, cut_open_file *file, const char *path) {
    if (kept->count == MOST_KEPT_FILES) {
        cut_open_file_free(&kept->items[0]);
        remove_at(kept, 0);
    }
    file->bytes = cut_input_offset(file->input);
    file->ending_hash = hash_ending(path, file->bytes, &file->inode);
    CUT_PUSH(*kept, *file);
    *file = (cut_open_file){0};
}

static bool mark_if_grown(const cut_open_file *file, cut_listing *files) {
    CUT_EACH(listed, *files) {
        if (strcmp(listed->name, file->name) != 0) continue;
        uint64_t inode = 0;
        listed->has_only_grown =
            file->ending_hash != 0 &&
            hash_ending(listed->path, file->bytes, &inode) == file->ending_hash &&
            inode == file->inode;
        return listed->has_only_grown;
    }
    return false;
}

void cut_kept_files_check(cut_kept_files *kept, cut_listing *files) {
    for (size_t i = kept->count; i-- > 0;) {
        if (mark_if_grown(&kept->items[i], files)) continue;
        cut_open_file_free(&kept->items[i]);
        remove_at(kept, i);
    }
}

bool cut_kept_files_take(cut_kept_files *kept, const cut_file_task *task, cut_open_file *out) {
    for (size_t i = 0; i < kept->count; i++) {
        if (strcmp(kept->items[i].name, task->file.name) != 0) continue;
        *out = kept->items[i];
        remove_at(kept, i);
        if (out->stream != task->stream || out->next != task->first || task->file.is_finished) {
            cut_open_file_free(out);
            return false;
        }
        cut_input_follow(out->input);
        return true;
    }
    return false;
}

void cut_kept_files_free(cut_kept_files *kept) {
    CUT_EACH(file, *kept) cut_open_file_free(file);
    free(kept->items);
}
