#include "state/journal.h"

#include <endian.h>
#include <xxhash.h>

/* Big-endian, so that keys sort as their numbers do. */
typedef struct __attribute__((packed)) {
    char tag;
    uint32_t kind;
    uint64_t time_us;
    uint32_t serial;
} entry_key;

enum { PREFIX_BYTES = offsetof(entry_key, time_us) };

static entry_key key_of(cut_journal_kind kind, int64_t time_us, uint32_t serial) {
    return (entry_key){'j', htobe32(kind), htobe64((uint64_t)time_us), htobe32(serial)};
}

static cut_bytes bytes_of(const entry_key *key) {
    return (cut_bytes){(const char *)key, sizeof *key};
}

void cut_journal_put(cut_journal_entry entry, cut_changes *changes) {
    entry_key key = key_of(entry.kind, entry.time_us, entry.serial);
    cut_buffer value = {0};
    cut_wire_add(&value, (uint64_t)entry.lineage_id);
    cut_buffer_add(&value, entry.bytes.bytes, entry.bytes.size);
    cut_changes_put(changes, bytes_of(&key), cut_bytes_of(&value));
    cut_buffer_free(&value);
}

void cut_journal_delete_before(cut_journal_kind kind, int64_t time_us, cut_changes *changes) {
    entry_key first = key_of(kind, 0, 0);
    entry_key end = key_of(kind, time_us, 0);
    cut_changes_delete_range(changes, bytes_of(&first), bytes_of(&end));
}

typedef struct {
    cut_journal_kind kind;
    int64_t first_us;
    cut_journal_visitor visit;
    void *context;
} visiting;

static cut_status visit_entry(void *context, cut_bytes rest, cut_bytes value, cut_error *err) {
    const visiting *at = context;
    entry_key key = {0};
    cut_wire wire = {.rest = value};
    int64_t lineage_id = (int64_t)cut_wire_number(&wire);
    if (wire.damaged || rest.size != sizeof key - PREFIX_BYTES)
        return CUT_DAMAGED(err, "its journal");
    memcpy((char *)&key + PREFIX_BYTES, rest.bytes, rest.size);
    cut_journal_entry entry = {at->kind, (int64_t)be64toh(key.time_us), be32toh(key.serial),
                               lineage_id, wire.rest};
    return entry.time_us >= at->first_us ? at->visit(at->context, &entry, err) : CUT_OK;
}

cut_status cut_journal_visit(const cut_database *database, cut_journal_kind kind, int64_t first_us,
                             cut_journal_visitor visit, void *context, cut_error *err) {
    entry_key key = key_of(kind, 0, 0);
    return cut_database_scan(database, (cut_bytes){(const char *)&key, PREFIX_BYTES}, visit_entry,
                             &(visiting){kind, first_us, visit, context}, err);
}

int64_t cut_journal_time_of_graph(const cut_digest *digest) {
    return (int64_t)(XXH3_64bits(digest->text, sizeof digest->text - 1) >> 2);
}
