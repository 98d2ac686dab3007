/* An entry's key is the place of an entity's key, so that entities which are evaluated together lie
 * together, and a digest of its text. RocksDB copies keys to where `forget` cannot erase them, so
 * the text itself is in the value, after the row's digest. */
#include "state/sent_rows.h"

#include "state/writing/parts.h"

#include <endian.h>
#include <xxhash.h>

typedef struct {
    uint32_t place;
    XXH128_canonical_t digest;
} entry_key;

static entry_key key_of(cut_bytes text) {
    entry_key key = {.place = htobe32((uint32_t)(XXH3_64bits(text.bytes, text.size) >> 32))};
    XXH128_canonicalFromHash(&key.digest, XXH3_128bits(text.bytes, text.size));
    return key;
}

static cut_status read_entry(cut_bytes value, cut_sent_row *out, cut_error *err) {
    cut_wire wire = {.rest = value};
    cut_wire_copy(&wire, &out->digest, sizeof out->digest);
    out->key = wire.rest;
    return wire.damaged ? CUT_DAMAGED(err, "its list of the sink's keys") : CUT_OK;
}

cut_status cut_sent_rows_prepare(cut_writer *writer, cut_error *err) {
    return cut_database_add_sent_family(writer->database, err);
}

cut_status cut_sent_rows_find(cut_writer *writer, cut_sent_row *row, cut_error *err) {
    entry_key key = key_of(row->key);
    cut_blob value = {0};
    cut_sent_row found = {0};
    cut_status status = cut_database_get_sent(
        writer->database, (cut_bytes){(const char *)&key, sizeof key}, &value, err);
    if (value.handle) status = read_entry(value.bytes, &found, err);
    row->is_there = value.handle && cut_bytes_equal(found.key, row->key);
    row->digest = row->is_there ? found.digest : (cut_row_digest){0};
    cut_blob_release(&value);
    return status;
}

void cut_sent_rows_change(cut_writer *writer, const cut_sent_row *row, cut_changes *changes) {
    entry_key key = key_of(row->key);
    cut_buffer value = {0};
    if (row->is_there) {
        cut_buffer_add(&value, &row->digest, sizeof row->digest);
        cut_buffer_add(&value, row->key.bytes, row->key.size);
    }
    cut_changes_set_sent(changes, writer->database, (cut_bytes){(const char *)&key, sizeof key},
                         cut_bytes_of(&value));
    cut_buffer_free(&value);
}

cut_status cut_sent_rows_save(cut_writer *writer, const cut_sent_row *rows, size_t count,
                              cut_error *err) {
    if (count == 0) return CUT_OK;
    cut_changes *changes = cut_changes_new();
    for (size_t i = 0; i < count; i++) cut_sent_rows_change(writer, &rows[i], changes);
    cut_status status = cut_database_write(writer->database, changes, err);
    cut_changes_free(changes);
    return status;
}

typedef struct {
    cut_sent_row_visitor visit;
    void *context;
} visiting;

static cut_status visit_entry(void *context, cut_bytes key, cut_bytes value, cut_error *err) {
    (void)key;
    const visiting *at = context;
    cut_sent_row row = {.is_there = true};
    cut_status status = read_entry(value, &row, err);
    return status == CUT_OK ? at->visit(at->context, &row, err) : status;
}

cut_status cut_sent_rows_visit(cut_writer *writer, cut_sent_row_visitor visit, void *context,
                               cut_error *err) {
    return cut_database_scan_sent(writer->database, visit_entry, &(visiting){visit, context}, err);
}
