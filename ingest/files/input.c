#include "ingest/files/input.h"

#include "base/byte_search.h"
#include "base/file.h"
#include "ingest/decode/records.h"
#include "ingest/files/packed.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>

enum { READ_BYTES = 256 << 10 };

struct cut_input {
    char *path;
    int descriptor;
    /* One of these, from the first read on. zlib reads a plain file too, and owns the descriptor.
     */
    cut_packed *packed;
    gzFile file;
    iconv_t converter;
    cut_buffer encoded; /* Read, and not yet converted. */
    cut_buffer bytes, start;
    size_t used, hashed; /* Of bytes. */
    uint64_t total_used;
    XXH3_state_t *hash;
    bool is_at_end, is_followed, is_cut_off;
    cut_error *failure; /* Of unpacking, which cannot be tried again; or NULL. */
    cut_status failure_status;
};

cut_status cut_input_open(const char *path, const char *encoding, cut_input **out, cut_error *err) {
    *out = NULL;
    iconv_t converter = encoding ? iconv_open("UTF-8", encoding) : NULL;
    if ((intptr_t)converter == -1)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "unknown encoding \"%s\"; `iconv -l` lists them",
                        encoding);
    cut_input *input = cut_alloc(1, sizeof *input);
    *input = (cut_input){.path = cut_copy_text(path),
                         .converter = converter,
                         .hash = XXH3_createState(),
                         .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (input->descriptor < 0) {
        cut_status status = cut_fail_with_errno(err, "open", path);
        cut_input_free(input);
        return status;
    }
    XXH3_64bits_reset(input->hash);
    *out = input;
    return CUT_OK;
}

void cut_input_free(cut_input *input) {
    if (!input) return;
    cut_packed_free(input->packed);
    if (input->file) gzclose(input->file);
    if (!input->file && input->descriptor >= 0) close(input->descriptor);
    if (input->converter) iconv_close(input->converter);
    XXH3_freeState(input->hash);
    cut_buffer_free(&input->encoded);
    cut_buffer_free(&input->bytes);
    cut_buffer_free(&input->start);
    free(input->failure);
    free(input->path);
    free(input);
}

void cut_input_rename(cut_input *input, const char *name) {
    free(input->path);
    input->path = cut_copy_text(name);
}

void cut_input_follow(cut_input *input) {
    input->is_followed = true;
    input->is_at_end = false;
    if (input->file) gzclearerr(input->file);
}

bool cut_input_is_followed(const cut_input *input) { return input->is_followed; }

bool cut_input_is_cut_off(const cut_input *input) { return input->is_cut_off; }
bool cut_input_can_go_on(const cut_input *input) { return input->file != NULL; }

bool cut_input_has_unused_bytes(const cut_input *input) {
    return input->bytes.size > input->used || input->encoded.size > 0 || input->is_cut_off;
}

const char *cut_input_path(const cut_input *input) { return input->path; }
uint64_t cut_input_used_bytes(const cut_input *input) { return input->total_used; }
cut_bytes cut_input_start(const cut_input *input) { return cut_bytes_of(&input->start); }

int64_t cut_input_offset(const cut_input *input) {
    if (input->packed) return cut_packed_offset(input->packed);
    return input->file ? gzoffset(input->file) : 0;
}

cut_input_mark cut_input_used(cut_input *input) {
    if (input->used > input->hashed)
        XXH3_64bits_update(input->hash, input->bytes.bytes + input->hashed,
                           input->used - input->hashed);
    input->hashed = input->used;
    return (cut_input_mark){input->total_used, XXH3_64bits_digest(input->hash)};
}

static cut_status convert(cut_input *input, cut_error *err) {
    cut_buffer *encoded = &input->encoded;
    if (encoded->size == 0) return CUT_OK;
    char *from = encoded->bytes;
    size_t room = 4 * encoded->size;
    char *to = cut_buffer_room(&input->bytes, room);
    bool is_sound = iconv(input->converter, &from, &encoded->size, &to, &room) != (size_t)-1 ||
                    (errno == EINVAL && (!input->is_at_end || input->is_followed));
    input->bytes.size = (size_t)(to - input->bytes.bytes);
    memmove(encoded->bytes, from, encoded->size);
    return is_sound
               ? CUT_OK
               : CUT_FAIL(err, CUT_BAD_DATA,
                          "%s is cut off, or is not in the encoding given for it; fix ?encoding=",
                          input->path);
}

/* A pipe cannot be read twice, so only zlib sees it. */
static cut_status start_unpacking(cut_input *input, cut_error *err) {
    struct stat about;
    bool is_file = fstat(input->descriptor, &about) == 0 && S_ISREG(about.st_mode);
    cut_status status =
        is_file ? cut_packed_open(input->descriptor, input->path, &input->packed, err) : CUT_OK;
    if (status != CUT_OK || input->packed) return status;
    input->file = gzdopen(input->descriptor, "rb");
    if (!input->file) cut_out_of_memory();
    return CUT_OK;
}

static cut_status read_with_zlib(cut_input *input, cut_buffer *target, cut_error *err) {
    int size = gzread(input->file, cut_buffer_room(target, READ_BYTES), READ_BYTES);
    int code = Z_OK;
    const char *problem = gzerror(input->file, &code);
    input->is_cut_off = code == Z_BUF_ERROR && input->is_followed;
    if (size < 0 || (code != Z_OK && !input->is_cut_off))
        return CUT_FAIL(err, CUT_IO, "cannot read %s%s; if it is damaged or cut off, copy it again",
                        input->path, strrchr(problem, ':') ? strrchr(problem, ':') : "");
    target->size += (size_t)size;
    return CUT_OK;
}

/* libarchive does not tell damage from an end that is not written yet. */
static cut_status unpack(cut_input *input, cut_buffer *target, cut_error *err) {
    if (input->failure) return CUT_FAIL(err, input->failure_status, "%s", input->failure->message);
    if (input->is_cut_off && !input->file) return CUT_OK;
    cut_status status = input->file || input->packed ? CUT_OK : start_unpacking(input, err);
    if (input->file) return read_with_zlib(input, target, err);
    if (status == CUT_OK) status = cut_packed_read(input->packed, READ_BYTES, target, err);
    input->is_cut_off = status == CUT_IO && input->is_followed;
    if (status == CUT_OK || input->is_cut_off) return CUT_OK;
    input->failure = memcpy(cut_alloc(1, sizeof *err), err, sizeof *err);
    input->failure_status = status;
    return status;
}

static cut_status read_more(cut_input *input, cut_error *err) {
    cut_input_used(input);
    input->bytes.size -= input->used;
    if (input->used > 0)
        memmove(input->bytes.bytes, input->bytes.bytes + input->used, input->bytes.size);
    input->used = input->hashed = 0;

    cut_buffer *target = input->converter ? &input->encoded : &input->bytes;
    size_t held_bytes = input->bytes.size;
    size_t target_bytes = target->size;
    cut_status status = unpack(input, target, err);
    if (status != CUT_OK) return status;
    input->is_at_end = target->size == target_bytes;
    if (input->converter) status = convert(input, err);
    size_t start_bytes =
        CUT_MIN(input->bytes.size - held_bytes, CUT_INPUT_START_BYTES - input->start.size);
    if (start_bytes > 0)
        cut_buffer_add(&input->start, input->bytes.bytes + held_bytes, start_bytes);
    /* A reader that only looks ahead passes over a failure, so the next must meet it again. */
    if (status != CUT_OK) input->is_at_end = false;
    return status;
}

cut_bytes cut_input_unused(cut_input *input) {
    size_t size = input->bytes.size - input->used;
    return (cut_bytes){cut_buffer_room(&input->bytes, 0) - size, size};
}

cut_status cut_input_peek(cut_input *input, size_t wanted, cut_bytes *out, cut_error *err) {
    cut_status status = CUT_OK;
    while (status == CUT_OK && input->bytes.size - input->used < wanted && !input->is_at_end)
        status = read_more(input, err);
    *out = cut_input_unused(input);
    return status;
}

static size_t find_line_end(cut_bytes text, size_t at) {
    for (; at + CUT_VECTOR_BYTES <= text.size; at += CUT_VECTOR_BYTES) {
        cut_byte_vector bytes = cut_byte_vector_at(text.bytes + at);
        uint32_t ends = cut_byte_vector_bits((bytes == '\n') | (bytes == '\r'));
        if (ends) return at + (size_t)__builtin_ctz(ends);
    }
    while (at < text.size && text.bytes[at] != '\n' && text.bytes[at] != '\r') at++;
    return at;
}

cut_status cut_input_peek_line(cut_input *input, size_t from, int64_t line, cut_bytes *out,
                               cut_error *err) {
    for (size_t end = from;;) {
        /* One byte more shows whether a CR has its LF. */
        cut_status status = cut_input_peek(input, end + 2, out, err);
        if (status != CUT_OK) return status;
        const char *text = out->bytes;
        end = find_line_end(*out, end);
        if (end > CUT_LARGEST_RECORD_BYTES) {
            return CUT_FAIL(err, CUT_BAD_DATA,
                            "%s:%ld: the record is over %d MiB, the limit; look for a quote that "
                            "is never closed",
                            input->path, (long)line, CUT_LARGEST_RECORD_BYTES >> 20);
        }
        if (end + 1 >= out->size && !input->is_at_end) continue;
        if (input->is_followed && end + 1 >= out->size && (end == out->size || text[end] == '\r')) {
            out->size = from;
            return CUT_OK;
        }
        if (end + 1 < out->size && text[end] == '\r' && text[end + 1] == '\n') end++;
        out->size = CUT_MIN(end + 1, out->size);
        return CUT_OK;
    }
}

void cut_input_use(cut_input *input, size_t bytes) {
    input->used += bytes;
    input->total_used += bytes;
}

cut_status cut_input_start_text(cut_input *input, cut_error *err) {
    cut_bytes start;
    cut_status status = cut_input_peek(input, 16, &start, err);
    if (status != CUT_OK) return status;
    if (memchr(start.bytes, 0, CUT_MIN(start.size, 16))) {
        return CUT_FAIL(err, CUT_BAD_DATA,
                        "%s holds NUL bytes, as UTF-16 and spreadsheets do; save it as UTF-8 text, "
                        "or add ?encoding=utf-16 to its name",
                        input->path);
    }
    cut_input_use(input, start.size - cut_without_bom(start).size);
    return CUT_OK;
}
