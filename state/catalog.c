#include "state/catalog.h"

#include "base/timestamp.h"

#include <endian.h>

enum {
    GRAPH = 'g',
    SLICE = 'l',
    PROGRESS = 'c',
    NODE = 'n',
    STREAM = 's',
    MANIFEST = 'm',
    TAIL = 't',
    REJECT = 'r'
};

/* Big-endian, so that keys sort as their numbers do. */
typedef struct __attribute__((packed)) {
    char tag;
    uint32_t node, part;
    uint64_t number;
} entry_key;

static entry_key key_of(char tag, uint32_t node, uint64_t part, uint64_t number) {
    return (entry_key){tag, htobe32(node), htobe32((uint32_t)part), htobe64(number)};
}

static cut_bytes bytes_of(const entry_key *key, size_t size) {
    return (cut_bytes){(const char *)key, size};
}

/* Frees value. */
static void put(cut_changes *changes, entry_key key, cut_buffer *value) {
    cut_changes_put(changes, bytes_of(&key, sizeof key), cut_bytes_of(value));
    cut_buffer_free(value);
}

static void delete_entry(cut_changes *changes, entry_key key) {
    cut_changes_delete(changes, bytes_of(&key, sizeof key));
}

cut_node_record *cut_catalog_find(const cut_catalog *catalog, const char *name) {
    CUT_EACH(node, catalog->nodes) {
        if (strcmp((*node)->name, name) == 0) return *node;
    }
    return NULL;
}

cut_node_record *cut_catalog_add(cut_catalog *catalog, const char *name) {
    cut_node_record *node = cut_alloc(1, sizeof *node);
    *node = (cut_node_record){.name = cut_copy_text(name),
                              .number = (uint32_t)catalog->nodes.count,
                              .state.newest_us = INT64_MIN};
    CUT_PUSH(catalog->nodes, node);
    return node;
}

void cut_catalog_put_graph(const cut_plan *plan, cut_changes *changes) {
    cut_buffer value = {0};
    cut_wire_add_text(&value, plan->path);
    cut_wire_add_text(&value, plan->folder);
    cut_wire_add_text(&value, plan->text);
    put(changes, key_of(GRAPH, 0, 0, 0), &value);
}

void cut_catalog_put_slice(const cut_slice *slice, cut_changes *changes) {
    if (!slice) {
        delete_entry(changes, key_of(SLICE, 0, 0, 0));
        return;
    }
    cut_buffer value = {0};
    cut_wire_add(&value, (uint64_t)slice->millionths);
    cut_wire_add(&value, slice->key_type == CUT_STRING);
    for (size_t i = 0; i < slice->key_count; i++) {
        cut_cell key = slice->keys[i];
        if (slice->key_type == CUT_STRING) {
            cut_wire_add_bytes(&value, key.string->bytes, key.string->size);
        } else {
            cut_wire_add(&value, (uint64_t)key.integer);
        }
    }
    put(changes, key_of(SLICE, 0, 0, 0), &value);
}

static cut_status read_slice(cut_wire *wire, cut_slice **out, cut_error *err) {
    uint64_t millionths = cut_wire_number(wire);
    cut_type type = cut_wire_number(wire) ? CUT_STRING : CUT_INT;
    if (millionths > 0) return cut_slice_of_percent((double)millionths / 1e6, out, err);
    cut_arena arena = {0};
    CUT_LIST(cut_cell) keys = {0};
    while (wire->rest.size > 0 && !wire->damaged) {
        cut_cell key = {.integer = (int64_t)cut_wire_number(wire)};
        if (type == CUT_STRING) {
            cut_bytes text = cut_wire_take(wire, (uint64_t)key.integer);
            key.string = cut_string_new(&arena, text.bytes, text.size);
        }
        CUT_PUSH(keys, key);
    }
    cut_status status = cut_slice_of_keys(type, keys.items, keys.count, out, err);
    free(keys.items);
    cut_arena_free(&arena);
    return status;
}

static void put_node(cut_node_record *node, cut_changes *changes) {
    cut_node_state *state = &node->state;
    cut_buffer value = {0};
    cut_wire_add_text(&value, node->name);
    cut_wire_add(&value, node->signature);
    const int64_t counts[] = {state->records, state->rows, state->rejects, state->newest_us};
    cut_buffer_add(&value, counts, sizeof counts);
    put(changes, key_of(NODE, node->number, 0, 0), &value);
    CUT_EACH(stream, state->streams) {
        if (!stream->changed) continue;
        stream->changed = false;
        cut_wire_add_text(&value, stream->name);
        cut_wire_add(&value, (uint64_t)stream->number);
        cut_wire_add(&value, (uint64_t)stream->next);
        cut_wire_add_text(&value, stream->resume);
        put(changes, key_of(STREAM, node->number, (uint64_t)(stream - state->streams.items), 0),
            &value);
    }
}

void cut_catalog_put_progress(cut_catalog *catalog, cut_changes *changes) {
    catalog->commit_us = cut_now_us();
    cut_buffer value = {0};
    cut_wire_add(&value, (uint64_t)catalog->commit_us);
    cut_wire_add(&value, catalog->is_finished);
    put(changes, key_of(PROGRESS, 0, 0, 0), &value);
    CUT_EACH(node, catalog->nodes) put_node(*node, changes);
}

static void read_node(cut_catalog *catalog, cut_wire *wire) {
    char *name = cut_wire_text(wire);
    cut_node_record *node = cut_catalog_add(catalog, name);
    free(name);
    node->signature = cut_wire_number(wire);
    int64_t *counts[] = {&node->state.records, &node->state.rows, &node->state.rejects,
                         &node->state.newest_us};
    for (size_t i = 0; i < CUT_COUNT_OF(counts); i++) *counts[i] = (int64_t)cut_wire_number(wire);
}

static void read_stream(cut_streams *streams, cut_wire *wire) {
    cut_stream stream = {.name = cut_wire_text(wire)};
    stream.number = (int64_t)cut_wire_number(wire);
    stream.next = (int64_t)cut_wire_number(wire);
    stream.resume = cut_wire_text(wire);
    CUT_PUSH(*streams, stream);
}

typedef struct {
    cut_catalog *catalog;
    char tag;
} loading;

static bool split_key(cut_bytes rest, entry_key *out) {
    if (rest.size != sizeof *out - 1) return false;
    memcpy((char *)out + 1, rest.bytes, rest.size);
    *out = (entry_key){0, be32toh(out->node), be32toh(out->part), be64toh(out->number)};
    return true;
}

static cut_status load_entry(void *context, cut_bytes rest, cut_bytes value, cut_error *err) {
    const loading *load = context;
    cut_catalog *catalog = load->catalog;
    cut_wire wire = {.rest = value};
    entry_key key;
    if (!split_key(rest, &key)) return CUT_DAMAGED(err, "its catalog");
    cut_node_record *node = key.node < catalog->nodes.count ? catalog->nodes.items[key.node] : NULL;
    if (load->tag == GRAPH && !catalog->graph_text) {
        catalog->graph_path = cut_wire_text(&wire);
        catalog->graph_folder = cut_wire_text(&wire);
        catalog->graph_text = cut_wire_text(&wire);
    } else if (load->tag == SLICE && !catalog->slice) {
        wire.damaged |= read_slice(&wire, &catalog->slice, err) != CUT_OK;
    } else if (load->tag == PROGRESS) {
        catalog->commit_us = (int64_t)cut_wire_number(&wire);
        catalog->is_finished = cut_wire_number(&wire) != 0;
    } else if (load->tag == NODE && key.node == catalog->nodes.count) {
        read_node(catalog, &wire);
    } else if (load->tag == STREAM && node && key.part == node->state.streams.count) {
        read_stream(&node->state.streams, &wire);
    } else if (load->tag == MANIFEST && node && key.part < CUT_TABLE_KINDS) {
        cut_generation *generation = cut_generation_new(key.number);
        CUT_PUSH(node->generations[key.part], generation);
        return cut_generation_decode(generation, value, err);
    } else {
        wire.damaged = true;
    }
    return wire.damaged ? CUT_DAMAGED(err, "its catalog") : CUT_OK;
}

cut_status cut_catalog_load(const cut_database *database, cut_catalog *out, cut_error *err) {
    static const char tags[] = {GRAPH, SLICE, PROGRESS, NODE, STREAM, MANIFEST};
    *out = (cut_catalog){0};
    cut_status status = CUT_OK;
    for (size_t i = 0; status == CUT_OK && i < sizeof tags; i++) {
        loading load = {out, tags[i]};
        status = cut_database_scan(database, (cut_bytes){&tags[i], 1}, load_entry, &load, err);
    }
    return status;
}

static void free_node(cut_node_record *node) {
    cut_streams_free(&node->state.streams);
    for (int kind = 0; kind < CUT_TABLE_KINDS; kind++) {
        CUT_EACH(generation, node->generations[kind]) cut_generation_free(*generation);
        free((void *)node->generations[kind].items);
    }
    free(node->name);
    free(node);
}

void cut_catalog_free(cut_catalog *catalog) {
    CUT_EACH(node, catalog->nodes) free_node(*node);
    free((void *)catalog->nodes.items);
    free(catalog->graph_path);
    free(catalog->graph_folder);
    free(catalog->graph_text);
    cut_slice_free(catalog->slice);
}

void cut_catalog_put_generation(cut_table_name table, const cut_generation *generation,
                                cut_changes *changes) {
    cut_buffer value = {0};
    cut_generation_encode(generation, &value);
    put(changes, key_of(MANIFEST, table.node->number, table.kind, generation->id), &value);
}

void cut_catalog_delete_generation(cut_table_name table, uint64_t id, cut_changes *changes) {
    delete_entry(changes, key_of(MANIFEST, table.node->number, table.kind, id));
}

void cut_catalog_put_segment(cut_table_name table, size_t number, cut_bytes segment,
                             cut_changes *changes) {
    entry_key key = key_of(TAIL, table.node->number, table.kind, number);
    cut_changes_put(changes, bytes_of(&key, sizeof key), segment);
}

void cut_catalog_delete_segment(cut_table_name table, size_t number, cut_changes *changes) {
    delete_entry(changes, key_of(TAIL, table.node->number, table.kind, number));
}

static cut_status load_segment(void *context, cut_bytes key, cut_bytes value, cut_error *err) {
    (void)key;
    return cut_pile_add_segment(context, value, err);
}

cut_status cut_catalog_load_tail(const cut_database *database, cut_table_name table, cut_pile *pile,
                                 cut_error *err) {
    entry_key key = key_of(TAIL, table.node->number, table.kind, 0);
    return cut_database_scan(database, bytes_of(&key, offsetof(entry_key, number)), load_segment,
                             pile, err);
}

void cut_catalog_put_reject(const cut_node_record *node, const cut_reject *reject,
                            cut_changes *changes) {
    cut_buffer value = {0};
    cut_wire_add_text(&value, reject->where);
    cut_wire_add_text(&value, reject->reason);
    cut_wire_add_bytes(&value, reject->record, reject->record_size);
    if (reject->key) cut_wire_add_bytes(&value, reject->key, reject->key_size);
    put(changes, key_of(REJECT, node->number, (uint64_t)reject->stream, (uint64_t)reject->position),
        &value);
}

typedef struct {
    cut_reject_visitor visit;
    void *context;
} reject_visit;

static cut_status visit_reject(void *context, cut_bytes rest, cut_bytes value, cut_error *err) {
    (void)rest;
    const reject_visit *visit = context;
    cut_wire wire = {.rest = value};
    char *where = cut_wire_text(&wire);
    char *reason = cut_wire_text(&wire);
    cut_bytes record = cut_wire_bytes(&wire);
    cut_bytes key = wire.rest.size > 0 ? cut_wire_bytes(&wire) : (cut_bytes){0};
    cut_reject reject = {.where = where,
                         .reason = reason,
                         .record = record.bytes,
                         .record_size = record.size,
                         .key = key.bytes,
                         .key_size = key.size};
    cut_status status = wire.damaged ? CUT_DAMAGED(err, "a rejected record")
                                     : visit->visit(visit->context, &reject, err);
    free(where);
    free(reason);
    return status;
}

cut_status cut_catalog_visit_rejects(const cut_database *database, const cut_node_record *node,
                                     cut_reject_visitor visit, void *context, cut_error *err) {
    entry_key key = key_of(REJECT, node->number, 0, 0);
    reject_visit visiting = {visit, context};
    return cut_database_scan(database, bytes_of(&key, offsetof(entry_key, part)), visit_reject,
                             &visiting, err);
}
