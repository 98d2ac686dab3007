/* Protobuf schemas, as text or as descriptors, and the messages that they decode. */
#include "decoding.h"

#include "ingest/decode/protobuf_format.h"

static const char graph[] =
    "parent: plain\n"
    "nodes:\n"
    "  plain: {source: a.avro, prefix: p, primary_key: i, timezone: Europe/Berlin,\n"
    "    columns: {i: int, f: float, s: string, b: bool, t: timestamp, r: string, o: string,\n"
    "      deep: {type: string, path: r.r.s}, key: {type: string, path: [m.a.b, s]}}}\n"
    "  items: {source: b.avro, prefix: c, unnest: l, reduce: count(*) as n,\n"
    "    columns: {i: int, f: {type: float, path: [l.f, l.i]}}}\n"
    "edges: [{from: plain.i, to: items.i}]\n";

/* NULL if the schema is refused. */
static cut_wire_reader *reader_of(cut_bytes schema, const cut_wire_reader *newest) {
    cut_wire_reader *reader = cut_protobuf_wire_format.new_reader(newest);
    cut_error err;
    if (reader->format->add_schema(reader, NULL, schema, &err) == CUT_OK) return reader;
    reader->format->free_reader(reader);
    return NULL;
}

static bool decode_message(const cut_node *node, cut_bytes schema, const cut_wire_reader *newest,
                           cut_bytes message) {
    cut_wire_reader *reader = reader_of(schema, newest);
    if (!reader) return false;
    bool is_kept = decode_record(node, reader, message);
    reader->format->free_reader(reader);
    return is_kept;
}

/* The writer's schema, a NUL, a newer schema, a NUL, and a message after its indexes. */
bool fuzz_protobuf(cut_bytes input) {
    static const cut_plan *plan;
    if (!plan) plan = plan_of(graph);
    cut_arena arena = {0};
    cut_bytes writer = take_part(&input, &arena);
    cut_wire_reader *newest = reader_of(take_part(&input, &arena), NULL);
    bool is_kept = false;
    CUT_EACH(node, plan->nodes) is_kept |= decode_message(*node, writer, newest, input);
    if (newest) newest->format->free_reader(newest);
    cut_arena_free(&arena);
    return is_kept;
}
