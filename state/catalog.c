#include "state/catalog.h"

#include "base/timestamp.h"
#include "state/slice_bytes.h"

#include <endian.h>

enum {
    GRAPH = 'g',
    SLICE = 'l',
    PROGRESS = 'c',
    NODE = 'n',
    STREAM = 's',
    MANIFEST = 'm',
    TAIL = 't',
    REJECT = 'r',
    UPKEEP = 'u',
    DEFINITION = 'd',
    NOTE = 'o',
    TRUNCATE = 'x',
};

enum { FORMAT_1_UPKEEP_BYTES = offsetof(cut_upkeep, repeats) };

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
        if (strcmp((*node)->name, name) == 0 && !(*node)->is_rebuild) return *node;
    }
    return NULL;
}

static cut_node_record *append_node(cut_catalog *catalog, char *name) {
    cut_node_record *node = cut_alloc(1, sizeof *node);
    *node = (cut_node_record){
        .name = name, .number = (uint32_t)catalog->nodes.count, .state = CUT_EMPTY_NODE_STATE};
    CUT_PUSH(catalog->nodes, node);
    return node;
}

cut_node_record *cut_catalog_add(cut_catalog *catalog, const char *name) {
    cut_node_record *node = cut_catalog_find(catalog, "");
    if (!node) return append_node(catalog, cut_copy_text(name));
    free(node->name);
    node->name = cut_copy_text(name);
    return node;
}

static void delete_entries(char tag, const cut_node_record *node, cut_changes *changes) {
    entry_key first = key_of(tag, node->number, 0, 0);
    entry_key end = key_of(tag, node->number + 1, 0, 0);
    cut_changes_delete_range(changes, bytes_of(&first, sizeof first), bytes_of(&end, sizeof end));
}

void cut_catalog_clear_rejects(cut_node_record *node, cut_changes *changes) {
    delete_entries(REJECT, node, changes);
    node->state.rejects = 0;
}

void cut_catalog_clear_node(cut_node_record *node, cut_changes *changes) {
    static const char tags[] = {STREAM, MANIFEST, TAIL, REJECT, UPKEEP, DEFINITION, TRUNCATE};
    for (size_t i = 0; i < sizeof tags; i++) delete_entries(tags[i], node, changes);
    cut_streams_free(&node->state.streams);
    free(node->state.truncates.items);
    cut_buffer_free(&node->definition);
    node->name[0] = '\0';
    *node = (cut_node_record){
        .name = node->name, .number = node->number, .state = CUT_EMPTY_NODE_STATE};
}

void cut_catalog_put_graph(const cut_plan *plan, cut_changes *changes) {
    cut_buffer value = {0};
    cut_wire_add_text(&value, plan->path);
    char *folder = realpath(plan->folder, NULL);
    cut_wire_add_text(&value, folder ? folder : plan->folder);
    free(folder);
    cut_wire_add_text(&value, plan->text);
    cut_buffer_add(&value, plan->digest.text, sizeof plan->digest.text - 1);
    cut_wire_add_bytes(&value, plan->facts.bytes, plan->facts.size);
    cut_wire_add(&value, !plan->has_no_decimals);
    put(changes, key_of(GRAPH, 0, 0, 0), &value);
}

static void read_plan(cut_kept_plan *plan, cut_wire *wire) {
    plan->path = cut_wire_text(wire);
    plan->folder = cut_wire_text(wire);
    plan->text = cut_wire_text(wire);
    cut_wire_copy(wire, plan->digest.text, sizeof plan->digest.text - 1);
    cut_bytes facts = cut_wire_bytes(wire);
    cut_buffer_add(&plan->facts, facts.bytes, facts.size);
    wire->damaged |= facts.size == 0;
    plan->has_no_decimals = wire->rest.size == 0 || !cut_wire_number(wire);
}

void cut_catalog_put_slice(const cut_slice *slice, cut_changes *changes) {
    if (!slice) {
        delete_entry(changes, key_of(SLICE, 0, 0, 0));
        return;
    }
    cut_buffer value = {0};
    cut_slice_encode(slice, &value);
    put(changes, key_of(SLICE, 0, 0, 0), &value);
}

void cut_stream_encode(const cut_stream *stream, cut_buffer *out) {
    cut_wire_add_text(out, stream->name);
    cut_wire_add(out, (uint64_t)stream->number);
    cut_wire_add(out, (uint64_t)stream->next);
    cut_wire_add_text(out, stream->resume);
    cut_wire_add(out, (uint64_t)stream->source);
    cut_wire_add(out, (uint64_t)stream->newest_us);
    cut_wire_add(out, (uint64_t)stream->oldest_us);
    cut_wire_add(out, stream->is_retired);
    if (stream->fields) cut_wire_add_text(out, stream->fields);
}

static void put_node(cut_node_record *node, cut_changes *changes) {
    cut_node_state *state = &node->state;
    cut_buffer value = {0};
    cut_wire_add_text(&value, node->name);
    cut_wire_add(&value, node->signature);
    cut_wire_add(&value, node->is_rebuild);
    const int64_t counts[] = {state->records,          state->rows,
                              state->rejects,          state->late,
                              state->newest_us,        state->watermark_us,
                              state->keyless,          state->recorded,
                              state->retractions,      state->may_have_uncounted_keyless,
                              state->is_unsettled,     state->latest.buckets,
                              state->latest.change_us, (int64_t)state->latest.signature,
                              state->latest.is_behind, state->latest.is_barred};
    cut_buffer_add(&value, counts, sizeof counts);
    cut_buffer_add(&value, &state->lineage, sizeof state->lineage);
    cut_buffer_add(&value, state->dates.times_us, state->dates.count * sizeof(int64_t));
    put(changes, key_of(NODE, node->number, 0, 0), &value);
    CUT_EACH(stream, state->streams) {
        if (!stream->changed) continue;
        stream->changed = false;
        cut_stream_encode(stream, &value);
        put(changes, key_of(STREAM, node->number, (uint64_t)(stream - state->streams.items), 0),
            &value);
    }
}

void cut_catalog_put_progress(cut_catalog *catalog, int64_t now_us, cut_changes *changes) {
    catalog->commit_us = now_us;
    cut_buffer value = {0};
    cut_wire_add(&value, (uint64_t)catalog->commit_us);
    cut_wire_add(&value, catalog->is_finished);
    cut_wire_add(&value, catalog->epoch);
    put(changes, key_of(PROGRESS, 0, 0, 0), &value);
    CUT_EACH(node, catalog->nodes) put_node(*node, changes);
}

static cut_status put_unfinished(void *changes, cut_bytes rest, cut_bytes committed,
                                 cut_error *err) {
    (void)rest, (void)err;
    cut_wire wire = {.rest = committed};
    cut_buffer value = {0};
    cut_wire_add(&value, cut_wire_number(&wire));
    cut_wire_number(&wire);
    cut_wire_add(&value, false);
    cut_wire_add(&value, cut_wire_number(&wire));
    put(changes, key_of(PROGRESS, 0, 0, 0), &value);
    return CUT_OK;
}

cut_status cut_catalog_mark_unfinished(cut_database *database, cut_error *err) {
    cut_changes *changes = cut_changes_new();
    size_t empty_bytes = cut_changes_bytes(changes);
    cut_status status = cut_database_scan(database, (cut_bytes){&(char){PROGRESS}, 1},
                                          put_unfinished, changes, err);
    if (status == CUT_OK && cut_changes_bytes(changes) > empty_bytes)
        status = cut_database_write(database, changes, err);
    cut_changes_free(changes);
    return status;
}

void cut_catalog_put_upkeep(const cut_node_record *node, cut_changes *changes) {
    _Static_assert(sizeof(cut_upkeep) == 8 * sizeof(int64_t), "it is stored as it is");
    cut_buffer value = {0};
    cut_buffer_add(&value, &node->state.upkeep, sizeof(cut_upkeep));
    put(changes, key_of(UPKEEP, node->number, 0, 0), &value);
}

void cut_catalog_put_definition(cut_node_record *record, const cut_node *node,
                                cut_changes *changes) {
    record->signature = node->stored_signature;
    record->definition.size = 0;
    cut_buffer_add(&record->definition, node->definition.bytes, node->definition.size);
    entry_key key = key_of(DEFINITION, record->number, 0, 0);
    cut_changes_put(changes, bytes_of(&key, sizeof key), node->definition);
}

void cut_catalog_add_truncate(cut_node_record *node, cut_log_place truncate, cut_changes *changes) {
    CUT_EACH(known, node->state.truncates) {
        if (cut_log_places_are_one(*known, truncate)) return;
    }
    CUT_PUSH(node->state.truncates, truncate);
    cut_buffer value = {0};
    cut_wire_add(&value, (uint64_t)truncate.time_us);
    put(changes,
        key_of(TRUNCATE, node->number, (uint64_t)truncate.stream, (uint64_t)truncate.position),
        &value);
}

static void read_node(cut_catalog *catalog, cut_wire *wire) {
    cut_node_record *node = append_node(catalog, cut_wire_text(wire));
    cut_node_state *state = &node->state;
    node->signature = cut_wire_number(wire);
    node->is_rebuild = cut_wire_number(wire) != 0;
    int64_t *counts[] = {&state->records, &state->rows,      &state->rejects,
                         &state->late,    &state->newest_us, &state->watermark_us};
    for (size_t i = 0; i < CUT_COUNT_OF(counts); i++) *counts[i] = (int64_t)cut_wire_number(wire);
    state->keyless = cut_wire_number_or(wire, 0);
    state->recorded = cut_wire_number_or(wire, 0);
    state->retractions = cut_wire_number_or(wire, 0);
    state->may_have_uncounted_keyless =
        cut_wire_number_or(wire, state->records > state->rows + state->rejects) != 0;
    state->is_unsettled = cut_wire_number_or(wire, false) != 0;
    state->latest.buckets = cut_wire_number_or(wire, 0);
    state->latest.change_us = cut_wire_number_or(wire, 0);
    state->latest.signature = (uint64_t)cut_wire_number_or(wire, 0);
    state->latest.is_behind = cut_wire_number_or(wire, false) != 0;
    state->latest.is_barred = cut_wire_number_or(wire, false) != 0;
    if (wire->rest.size > 0) cut_wire_copy(wire, &state->lineage, sizeof state->lineage);
    while (wire->rest.size > 0 && !wire->damaged && state->dates.count < CUT_LATEST_DATES)
        state->dates.times_us[state->dates.count++] = (int64_t)cut_wire_number(wire);
}

cut_stream cut_stream_decode(cut_wire *wire) {
    cut_stream stream = {.name = cut_wire_text(wire)};
    stream.number = (int64_t)cut_wire_number(wire);
    stream.next = (int64_t)cut_wire_number(wire);
    stream.resume = cut_wire_text(wire);
    stream.source = (int64_t)cut_wire_number(wire);
    stream.newest_us = (int64_t)cut_wire_number(wire);
    stream.oldest_us = cut_wire_number_or(wire, INT64_MAX);
    stream.is_retired = cut_wire_number_or(wire, false) != 0;
    if (wire->rest.size > 0) stream.fields = cut_wire_text(wire);
    return stream;
}

typedef struct {
    cut_catalog *catalog;
    char tag;
} loading;

/* rest is what follows a prefix of prefix_size bytes, whose fields are left 0. */
static bool split_key(cut_bytes rest, size_t prefix_size, entry_key *out) {
    *out = (entry_key){0};
    if (rest.size != sizeof *out - prefix_size) return false;
    memcpy((char *)out + prefix_size, rest.bytes, rest.size);
    *out = (entry_key){0, be32toh(out->node), be32toh(out->part), be64toh(out->number)};
    return true;
}

static cut_status load_entry(void *context, cut_bytes rest, cut_bytes value, cut_error *err) {
    const loading *load = context;
    cut_catalog *catalog = load->catalog;
    cut_wire wire = {.rest = value};
    entry_key key;
    if (!split_key(rest, 1, &key)) return CUT_DAMAGED(err, "its catalog");
    cut_node_record *node = key.node < catalog->nodes.count ? catalog->nodes.items[key.node] : NULL;
    if (load->tag == GRAPH && !catalog->plan.text) {
        read_plan(&catalog->plan, &wire);
    } else if (load->tag == SLICE && !catalog->slice) {
        catalog->slice = cut_slice_decode(cut_wire_take(&wire, wire.rest.size));
        wire.damaged |= !catalog->slice;
    } else if (load->tag == PROGRESS) {
        catalog->commit_us = (int64_t)cut_wire_number(&wire);
        catalog->is_finished = cut_wire_number(&wire) != 0;
        catalog->epoch = cut_wire_number(&wire);
    } else if (load->tag == NODE && key.node == catalog->nodes.count) {
        read_node(catalog, &wire);
    } else if (load->tag == STREAM && node && key.part == node->state.streams.count) {
        CUT_PUSH(node->state.streams, cut_stream_decode(&wire));
    } else if (load->tag == UPKEEP && node) {
        cut_wire_copy(&wire, &node->state.upkeep,
                      value.size == FORMAT_1_UPKEEP_BYTES ? value.size : sizeof(cut_upkeep));
    } else if (load->tag == DEFINITION && node) {
        cut_buffer_add(&node->definition, value.bytes, value.size);
    } else if (load->tag == TRUNCATE && node) {
        CUT_PUSH(node->state.truncates,
                 (cut_log_place){key.part, (int64_t)key.number, (int64_t)cut_wire_number(&wire)});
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
    static const char tags[] = {GRAPH,  SLICE,      PROGRESS, NODE,    STREAM,
                                UPKEEP, DEFINITION, TRUNCATE, MANIFEST};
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
    free(node->state.truncates.items);
    for (int kind = 0; kind < CUT_TABLE_KINDS; kind++)
        cut_generations_release(&node->generations[kind]);
    cut_buffer_free(&node->definition);
    free(node->name);
    free(node);
}

void cut_catalog_free(cut_catalog *catalog) {
    CUT_EACH(node, catalog->nodes) free_node(*node);
    free((void *)catalog->nodes.items);
    free(catalog->plan.path);
    free(catalog->plan.folder);
    free(catalog->plan.text);
    cut_buffer_free(&catalog->plan.facts);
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

typedef struct {
    const cut_layout *layout;
    const cut_limits *limits;
    cut_unsorted_buffer *unsorted;
    cut_feeder feeder;
    cut_segment_numbers numbers;
} tail_loading;

static cut_status load_segment(void *context, cut_bytes rest, cut_bytes value, cut_error *err) {
    tail_loading *load = context;
    entry_key key;
    bool is_sound = split_key(rest, offsetof(entry_key, number), &key);
    if (load->numbers.end == 0) load->numbers = (cut_segment_numbers){key.number, key.number};
    if (!is_sound || key.number != load->numbers.end++) return CUT_DAMAGED(err, "a batch of rows");
    return cut_feeder_add_segment(&load->feeder, load->layout, value, load->limits->segment_bytes,
                                  load->unsorted, err);
}

cut_status cut_catalog_load_tail(const cut_database *database, cut_table_name table,
                                 const cut_layout *layout, const cut_limits *limits,
                                 cut_unsorted_buffer *unsorted, cut_segment_numbers *out,
                                 cut_error *err) {
    entry_key key = key_of(TAIL, table.node->number, table.kind, 0);
    tail_loading load = {.layout = layout, .limits = limits, .unsorted = unsorted};
    cut_status status = cut_database_scan(database, bytes_of(&key, offsetof(entry_key, number)),
                                          load_segment, &load, err);
    if (status == CUT_OK) status = cut_feeder_flush(&load.feeder, unsorted, err);
    cut_feeder_free(&load.feeder);
    *out = load.numbers;
    return status;
}

static entry_key key_of_reject(const cut_node_record *node, const cut_reject *reject) {
    return key_of(REJECT, node->number, (uint64_t)reject->stream, (uint64_t)reject->position);
}

/* A Kafka message tells no key, or no value, from an empty one. */
static void add_optional(cut_buffer *value, const char *bytes, size_t size) {
    cut_wire_add(value, bytes != NULL);
    cut_wire_add_bytes(value, bytes, size);
}

static const char *read_optional(cut_wire *wire, size_t *size) {
    bool is_there = cut_wire_number(wire) != 0;
    cut_bytes bytes = cut_wire_bytes(wire);
    *size = bytes.size;
    return is_there ? bytes.bytes : NULL;
}

void cut_reject_encode(const cut_reject *reject, cut_buffer *out) {
    cut_wire_add_text(out, reject->where);
    cut_wire_add_text(out, reject->reason);
    add_optional(out, reject->record, reject->record_size);
    add_optional(out, reject->key, reject->key_size);
    cut_wire_add(out, (uint64_t)reject->timestamp_ms);
}

void cut_reject_decode(cut_wire *wire, cut_arena *arena, cut_reject *reject) {
    reject->where = cut_wire_text_in(wire, arena);
    reject->reason = cut_wire_text_in(wire, arena);
    reject->record = read_optional(wire, &reject->record_size);
    reject->key = read_optional(wire, &reject->key_size);
    reject->timestamp_ms = (int64_t)cut_wire_number(wire);
}

void cut_catalog_put_reject(const cut_node_record *node, const cut_reject *reject,
                            cut_changes *changes) {
    cut_buffer value = {0};
    cut_reject_encode(reject, &value);
    put(changes, key_of_reject(node, reject), &value);
}

void cut_catalog_delete_reject(const cut_node_record *node, const cut_reject *reject,
                               cut_changes *changes) {
    delete_entry(changes, key_of_reject(node, reject));
}

typedef struct {
    cut_reject_visitor visit;
    void *context;
    cut_arena *arena;
} reject_visit;

static cut_status visit_reject(void *context, cut_bytes rest, cut_bytes value, cut_error *err) {
    const reject_visit *visit = context;
    entry_key key;
    cut_wire wire = {.rest = value, .damaged = !split_key(rest, offsetof(entry_key, part), &key)};
    cut_reject reject = {.stream = key.part, .position = (int64_t)key.number};
    cut_arena_reset(visit->arena);
    cut_reject_decode(&wire, visit->arena, &reject);
    return wire.damaged ? CUT_DAMAGED(err, "a rejected record")
                        : visit->visit(visit->context, &reject, err);
}

cut_status cut_catalog_visit_rejects(const cut_database *database, uint32_t node_number,
                                     cut_reject_visitor visit, void *context, cut_error *err) {
    entry_key key = key_of(REJECT, node_number, 0, 0);
    cut_arena arena = {0};
    cut_status status =
        cut_database_scan(database, bytes_of(&key, offsetof(entry_key, part)), visit_reject,
                          &(reject_visit){visit, context, &arena}, err);
    cut_arena_free(&arena);
    return status;
}

void cut_catalog_put_note(cut_note_kind kind, uint64_t number, cut_bytes bytes,
                          cut_changes *changes) {
    entry_key key = key_of(NOTE, 0, kind, number);
    bytes.size > 0 ? cut_changes_put(changes, bytes_of(&key, sizeof key), bytes)
                   : delete_entry(changes, key);
}

typedef struct {
    cut_arena *arena;
    cut_notes *notes;
} note_loading;

static cut_status load_note(void *context, cut_bytes rest, cut_bytes value, cut_error *err) {
    const note_loading *load = context;
    entry_key key;
    if (!split_key(rest, offsetof(entry_key, number), &key)) return CUT_DAMAGED(err, "its catalog");
    value.bytes = cut_arena_copy(load->arena, value.bytes, value.size);
    CUT_ARENA_PUSH(load->arena, *load->notes, (cut_note){key.number, value});
    return CUT_OK;
}

cut_status cut_catalog_read_notes(const cut_database *database, cut_note_kind kind,
                                  cut_arena *arena, cut_notes *out, cut_error *err) {
    *out = (cut_notes){0};
    entry_key key = key_of(NOTE, 0, kind, 0);
    return cut_database_scan(database, bytes_of(&key, offsetof(entry_key, number)), load_note,
                             &(note_loading){arena, out}, err);
}
