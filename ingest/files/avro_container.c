/* Reads the records of an Avro container file, a block at a time. */
#include "ingest/decode/avro_format.h"
#include "ingest/decode/avro_values.h"
#include "ingest/files/avro_codec.h"
#include "ingest/files/format.h"

enum { SYNC_BYTES = 16 };

typedef struct {
    cut_file_reader reader;
    cut_input *input;
    cut_decoder *decoder;
    cut_avro_reader avro;
    cut_avro_codec codec;
    char sync[SYNC_BYTES];
    cut_buffer block;
    cut_avro_input rest; /* Of the block. */
    int64_t left_in_block, number;
    cut_bytes record;
} container;

typedef struct {
    cut_bytes schema, codec, sync;
    size_t size;
} header;

static bool parse_header(cut_bytes bytes, header *out) {
    cut_avro_input input = cut_avro_input_of(bytes);
    *out = (header){.codec = cut_bytes_of_text("null")};
    cut_avro_take(&input, 4);
    for (int64_t count = 0; (count = cut_avro_long(&input)) != 0 && !input.is_broken;) {
        if (count < 0) cut_avro_long(&input);
        for (; count != 0 && !input.is_broken; count += count < 0 ? 1 : -1) {
            cut_bytes name = cut_avro_bytes(&input);
            cut_bytes value = cut_avro_bytes(&input);
            if (cut_bytes_equal(name, cut_bytes_of_text("avro.schema"))) out->schema = value;
            if (cut_bytes_equal(name, cut_bytes_of_text("avro.codec"))) out->codec = value;
        }
    }
    out->sync = cut_avro_take(&input, SYNC_BYTES);
    out->size = (size_t)(input.at - bytes.bytes);
    return !input.is_broken && out->schema.bytes;
}

size_t cut_avro_header_bytes(cut_bytes start) {
    header found;
    return parse_header(start, &found) ? found.size : 0;
}

static cut_status read_header(cut_input *input, header *found, cut_avro_schema *schema,
                              const cut_avro_type **out, cut_error *err) {
    const char *path = cut_input_path(input);
    for (size_t wanted = 4096;; wanted *= 4) {
        cut_bytes bytes;
        cut_status status = cut_input_peek(input, wanted, &bytes, err);
        if (status != CUT_OK) return status;
        if (bytes.size < 4 || memcmp(bytes.bytes, "Obj\1", 4) != 0)
            return CUT_FAIL(
                err, CUT_BAD_DATA,
                "%s is not an Avro container file; fix its name, or add ?format= to the source",
                path);
        if (parse_header(bytes, found)) break;
        if (bytes.size < wanted || wanted >= CUT_LARGEST_RECORD_BYTES)
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "%s: its Avro header is damaged or cut off; copy the file again", path);
    }
    cut_status status = cut_avro_schema_add(schema, found->schema, out, err);
    if (status != CUT_OK) cut_error_prefix(err, "%s", path);
    return status;
}

cut_status cut_avro_container_schema(const char *path, cut_avro_schema *schema,
                                     const cut_avro_type **out, cut_error *err) {
    cut_input *input = NULL;
    header found;
    cut_status status = cut_input_open(path, NULL, &input, err);
    if (status == CUT_OK) status = read_header(input, &found, schema, out, err);
    cut_input_free(input);
    return status;
}

static cut_status damaged(const container *self, cut_error *err) {
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s: the Avro block after record %ld is damaged, cut off, or over %d MiB; copy "
                    "the file again",
                    cut_input_path(self->input), (long)self->number,
                    CUT_LARGEST_AVRO_BLOCK_BYTES >> 20);
}

/* Leaves no record in the block at the end of the file. */
static cut_status read_block(container *self, cut_error *err) {
    while (self->left_in_block == 0) {
        cut_bytes bytes;
        cut_status status = cut_input_peek(self->input, 20, &bytes, err);
        if (status != CUT_OK || bytes.size == 0) return status;
        cut_avro_input start = cut_avro_input_of(bytes);
        int64_t count = cut_avro_long(&start);
        uint64_t size = (uint64_t)cut_avro_long(&start);
        bool may_grow = cut_input_is_followed(self->input);
        if (may_grow && start.is_broken && bytes.size < 20) return CUT_OK;
        if (start.is_broken || (uint64_t)count > CUT_LARGEST_AVRO_BLOCK_BYTES ||
            size > CUT_LARGEST_AVRO_BLOCK_BYTES)
            return damaged(self, err);
        size_t first = (size_t)(start.at - bytes.bytes);
        status = cut_input_peek(self->input, first + size + SYNC_BYTES, &bytes, err);
        if (status != CUT_OK || (may_grow && bytes.size < first + size + SYNC_BYTES)) return status;
        self->block.size = 0;
        if (bytes.size < first + size + SYNC_BYTES ||
            memcmp(bytes.bytes + first + size, self->sync, SYNC_BYTES) != 0 ||
            !self->codec((cut_bytes){bytes.bytes + first, size}, &self->block)) {
            return damaged(self, err);
        }
        cut_input_use(self->input, first + size + SYNC_BYTES);
        self->rest =
            cut_avro_input_of((cut_bytes){cut_buffer_text(&self->block), self->block.size});
        self->left_in_block = count;
    }
    return CUT_OK;
}

static cut_status next(cut_file_reader *reader, int64_t *position, cut_bytes *raw, cut_error *err) {
    container *self = (container *)reader;
    *position = 0;
    cut_status status = read_block(self, err);
    if (status != CUT_OK || self->left_in_block == 0) return status;
    const char *start = self->rest.at;
    cut_avro_skip(self->avro.writer, &self->rest);
    self->left_in_block--;
    if (self->rest.is_broken || (self->left_in_block == 0 && self->rest.at != self->rest.end))
        return damaged(self, err);
    *raw = self->record = (cut_bytes){start, (size_t)(self->rest.at - start)};
    *position = ++self->number;
    return CUT_OK;
}

static void decode(cut_file_reader *reader) {
    container *self = (container *)reader;
    cut_decode_value(self->decoder, &self->avro.reader, self->record);
}

static void free_reader(cut_file_reader *reader) {
    container *self = (container *)reader;
    cut_avro_schema_free(&self->avro.schema);
    cut_buffer_free(&self->block);
    free(self);
}

cut_status cut_avro_container_open(cut_input *input, cut_decoder *decoder,
                                   const cut_avro_type *newest, cut_file_reader **out,
                                   cut_error *err) {
    container *self = cut_alloc(1, sizeof *self);
    *self = (container){.reader = {.next = next, .decode = decode, .free = free_reader},
                        .input = input,
                        .decoder = decoder,
                        .avro = {{&cut_avro_wire_format}, .newest = newest}};
    *out = &self->reader;
    header found;
    cut_status status = read_header(input, &found, &self->avro.schema, &self->avro.writer, err);
    if (status != CUT_OK) return status;
    self->codec = cut_avro_codec_named(found.codec);
    if (!self->codec)
        return CUT_FAIL(
            err, CUT_BAD_DATA,
            "%s uses the codec %s; write it with deflate, snappy, zstandard, xz, bzip2 or none",
            cut_input_path(input), cut_quote(found.codec).text);
    memcpy(self->sync, found.sync.bytes, SYNC_BYTES);
    cut_input_use(input, found.size);
    return CUT_OK;
}
