/* Avro schemas, the programs that they compile to, and container files. */
#include "decoding.h"

#include "base/file.h"
#include "ingest/files/format.h"

#include "ingest/decode/avro_format.h"
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A block of records with no fields is short, however many it has. */
enum { MOST_RECORDS = 100 };

static const char graph[] =
    "parent: plain\n"
    "nodes:\n"
    "  plain: {source: a.avro, prefix: p, primary_key: i, timezone: Europe/Berlin,\n"
    "    columns: {i: int, f: float, s: string, b: bool, t: timestamp,\n"
    "      deep: {type: string, path: r.s}, ms: {type: timestamp, path: r.i, unit: ms}}}\n"
    "  changes: {source: b.avro, prefix: c, primary_key: i, envelope: debezium,\n"
    "    columns: {i: int, f: float, s: string, t: timestamp}}\n"
    "edges: [{from: plain.i, to: changes.i}]\n";

static const cut_plan *the_plan(void) {
    static const cut_plan *plan;
    if (!plan) plan = plan_of(graph);
    return plan;
}

static bool decode_datum(const cut_node *node, cut_bytes schema, const cut_avro_type *newest,
                         cut_bytes record) {
    cut_avro_reader reader = {{&cut_avro_wire_format}, .newest = newest};
    cut_error err;
    bool is_kept = cut_avro_schema_add(&reader.schema, schema, &reader.writer, &err) == CUT_OK &&
                   decode_record(node, &reader.reader, record);
    cut_avro_schema_free(&reader.schema);
    return is_kept;
}

/* The writer's schema, a NUL, a newer schema, a NUL, and a record. */
bool fuzz_avro(cut_bytes input) {
    cut_arena arena = {0};
    cut_bytes writer = take_part(&input, &arena);
    cut_avro_schema later = {0};
    const cut_avro_type *newest = NULL;
    cut_error err;
    if (cut_avro_schema_add(&later, take_part(&input, &arena), &newest, &err) != CUT_OK)
        newest = NULL;
    bool is_kept = false;
    CUT_EACH(node, the_plan()->nodes) is_kept |= decode_datum(*node, writer, newest, input);
    cut_avro_schema_free(&later);
    cut_arena_free(&arena);
    return is_kept;
}

static cut_status read_container(cut_input *file, cut_error *err) {
    decoding at;
    begin(&at, cut_plan_parent(the_plan()));
    cut_file_reader *reader = NULL;
    cut_status status = cut_avro_container_open(file, &at.decoder, NULL, &reader, err);
    for (int64_t position = 0; status == CUT_OK && position < MOST_RECORDS;) {
        cut_bytes raw;
        status = reader->next(reader, &position, &raw, err);
        if (status != CUT_OK || position == 0) break;
        reader->decode(reader);
        end_record(&at, raw);
    }
    reader->free(reader);
    end(&at);
    return status;
}

bool fuzz_container(cut_bytes input) {
    int descriptor = memfd_create("container", MFD_CLOEXEC);
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    cut_input *file = NULL;
    cut_error err;
    CUT_ASSERT(cut_file_write(descriptor, input, path, &err) == CUT_OK);
    cut_status status = cut_input_open(path, NULL, &file, &err);
    if (status == CUT_OK) status = read_container(file, &err);
    cut_input_free(file);
    close(descriptor);
    return status == CUT_OK;
}
