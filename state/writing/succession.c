#include "state/succession.h"

#include "base/file.h"
#include "state/location.h"
#include "state/writing/parts.h"

#include <unistd.h>

enum { MOST_CHANGE_BYTES = 1 << 20 };

static const char *marker_in(cut_writer *writer, const char *folder) {
    return cut_arena_printf(&writer->arena, "%s/CUTLINE", folder);
}

cut_status cut_writer_make_copy(cut_writer *writer, char **folder, cut_error *err) {
    *folder = cut_location_for_copy(writer->folder);
    cut_status status = cut_make_folders(*folder, err);
    if (status == CUT_OK) status = cut_database_checkpoint(writer->database, *folder, err);
    if (status != CUT_OK) return status;
    return cut_file_copy(marker_in(writer, writer->folder), marker_in(writer, *folder),
                         &(cut_observer){0}, err);
}

bool cut_writer_is_indexing(const cut_writer *writer) {
    CUT_EACH(table, writer->tables) {
        if (cut_writer_lacks_summaries(writer, table)) return true;
    }
    return cut_writer_is_making_latest(writer);
}

/* Makes the entries of one database's `sent` the same in another. */
typedef struct {
    const cut_database *other;
    cut_database *target;
    cut_changes *changes;
    bool scans_target;
} comparison;

static cut_status compare_sent(void *context, cut_bytes key, cut_bytes value, cut_error *err) {
    comparison *at = context;
    cut_blob other;
    cut_status status = cut_database_get_sent(at->other, key, &other, err);
    if (status == CUT_OK && !(other.handle && cut_bytes_equal(other.bytes, value)))
        cut_changes_set_sent(at->changes, at->target, key, at->scans_target ? other.bytes : value);
    cut_blob_release(&other);
    return status == CUT_OK && cut_changes_bytes(at->changes) > MOST_CHANGE_BYTES
               ? cut_database_write(at->target, at->changes, err)
               : status;
}

static cut_status copy_sent(const cut_database *source, cut_database *target, cut_error *err) {
    comparison at = {source, target, cut_changes_new(), true};
    cut_status status = cut_database_add_sent_family(target, err);
    if (status == CUT_OK) status = cut_database_scan_sent(target, compare_sent, &at, err);
    at.other = target;
    at.scans_target = false;
    if (status == CUT_OK) status = cut_database_scan_sent(source, compare_sent, &at, err);
    if (status == CUT_OK) status = cut_database_write(target, at.changes, err);
    cut_changes_free(at.changes);
    return status;
}

static cut_status copy_notes(const cut_writer *writer, cut_writer *successor, cut_note_kind kind,
                             cut_error *err) {
    cut_arena arena = {0};
    cut_notes notes = {0};
    cut_status status = cut_writer_read_notes(successor, kind, &arena, &notes, err);
    /* No other kind is ever deleted. */
    if (status == CUT_OK && kind == CUT_NOTE_FORGOTTEN)
        status = cut_writer_erase_notes(successor, kind, &notes, err);
    if (status == CUT_OK) status = cut_writer_read_notes(writer, kind, &arena, &notes, err);
    cut_changes *changes = cut_changes_new();
    CUT_EACH(note, notes) cut_catalog_put_note(kind, note->number, note->bytes, changes);
    if (status == CUT_OK && notes.count > 0)
        status = cut_database_write(successor->database, changes, err);
    cut_changes_free(changes);
    cut_arena_free(&arena);
    return status;
}

cut_status cut_writer_copy_notes(const cut_writer *writer, cut_writer *successor, cut_error *err) {
    cut_status status =
        writer->plan->sink.uri ? copy_sent(writer->database, successor->database, err) : CUT_OK;
    for (int kind = 0; status == CUT_OK && kind < CUT_NOTE_KINDS; kind++)
        status = copy_notes(writer, successor, kind, err);
    return status;
}

void cut_writer_pass_epoch(const cut_writer *writer, cut_writer *successor) {
    successor->catalog.epoch = CUT_MAX(successor->catalog.epoch, writer->catalog.epoch + 1);
}

cut_status cut_writer_hand_over(cut_writer *writer, cut_writer *successor, cut_error *err) {
    cut_status status = cut_location_switch(writer->folder, successor->folder, err);
    if (status != CUT_OK) return status;
    cut_sharing_free(successor->sharing);
    cut_sharing_switch(writer->sharing, successor->database);
    successor->sharing = writer->sharing;
    writer->has_successor = true;
    unlink(marker_in(successor, successor->folder));
    close(successor->lock);
    successor->lock = writer->lock;
    writer->lock = -1;
    successor->folder = cut_arena_printf(&successor->arena, "%s", writer->folder);
    return CUT_OK;
}
