#include "ingest/files/packed.h"

#include "ingest/files/file_names.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <pthread.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_BYTES = 64 << 10 };

struct cut_packed {
    struct archive *archive;
    int file;
    char *name, *member;
};

static cut_status damaged(const cut_packed *packed, const char *problem, cut_error *err) {
    return CUT_FAIL(err, CUT_IO, "cannot read %s: %s; if it is damaged or cut off, copy it again",
                    packed->name, problem ? problem : "it ends too soon");
}

/* A zip is read by the list at its end, so that one which is cut off between members is not taken
 * for a smaller one. */
static cut_status start(cut_packed *packed, cut_error *err) {
    archive_read_free(packed->archive);
    struct archive *archive = packed->archive = archive_read_new();
    if (!archive) cut_out_of_memory();
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_zip_seekable(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);
    lseek(packed->file, 0, SEEK_SET);
    return archive_read_open_fd(archive, packed->file, BLOCK_BYTES) == ARCHIVE_OK
               ? CUT_OK
               : damaged(packed, archive_error_string(archive), err);
}

static bool is_zip(const cut_packed *packed) {
    return archive_format(packed->archive) == ARCHIVE_FORMAT_ZIP;
}

static locale_t utf8;

static void load_utf8(void) { utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL); }

/* libarchive gives a name in the thread's locale, and in the C locale none that is not ASCII. */
static int next_header(cut_packed *packed, struct archive_entry **entry, const char **name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    locale_t before = uselocale(utf8);
    int result = archive_read_next_header(packed->archive, entry);
    *name = result == ARCHIVE_OK || result == ARCHIVE_WARN ? archive_entry_pathname(*entry) : NULL;
    uselocale(before);
    return result;
}

/* Moves to the next member that may hold records, and lends its name; NULL at the end. */
static cut_status next_member(cut_packed *packed, const char **out, cut_error *err) {
    for (;;) {
        struct archive_entry *entry = NULL;
        int result = next_header(packed, &entry, out);
        if (result == ARCHIVE_EOF) return CUT_OK;
        if (result < ARCHIVE_WARN)
            return damaged(packed, archive_error_string(packed->archive), err);
        if (!*out) *out = "a file whose name cannot be read";
        if (archive_entry_filetype(entry) == AE_IFREG && !cut_path_is_hidden(*out) &&
            !cut_name_shows_no_data(*out))
            return CUT_OK;
    }
}

static cut_status refuse_members(const cut_packed *packed, const char *second, cut_error *err) {
    if (!second) return CUT_FAIL(err, CUT_BAD_DATA, "%s holds no data file", packed->name);
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "%s holds more than one file, such as %s and %s; unzip it, and give their "
                    "folder or one of them",
                    packed->name, packed->member, second);
}

static cut_status find_member(cut_packed *packed, cut_error *err) {
    const char *member = NULL;
    cut_status status = start(packed, err);
    if (status == CUT_OK) status = next_member(packed, &member, err);
    if (status != CUT_OK || !is_zip(packed)) return status;
    if (!member) return refuse_members(packed, NULL, err);
    packed->member = cut_copy_text(member);
    status = next_member(packed, &member, err);
    if (status == CUT_OK && member) return refuse_members(packed, member, err);
    if (status == CUT_OK) status = start(packed, err);
    return status == CUT_OK ? next_member(packed, &member, err) : status;
}

/* Browsers unzip a .gz as they download it, and keep its name. */
static bool must_be_packed(const char *name) {
    const char *extension = name + cut_without_packing(name);
    return *extension && strcasecmp(extension, ".gz") != 0;
}

cut_status cut_packed_open(int file, const char *name, cut_packed **out, cut_error *err) {
    cut_packed *packed = cut_alloc(1, sizeof *packed);
    *packed = (cut_packed){.file = file, .name = cut_copy_text(name)};
    cut_status status = find_member(packed, err);
    bool is_packed =
        status == CUT_OK && (is_zip(packed) || archive_filter_count(packed->archive) > 1);
    if (status == CUT_OK && !is_packed && must_be_packed(name))
        status = damaged(packed, "it is not a whole archive", err);
    *out = is_packed ? packed : NULL;
    if (is_packed) return CUT_OK;
    cut_packed_free(packed);
    lseek(file, 0, SEEK_SET);
    return status;
}

void cut_packed_free(cut_packed *packed) {
    if (!packed) return;
    archive_read_free(packed->archive);
    free(packed->name);
    free(packed->member);
    free(packed);
}

cut_status cut_packed_read(cut_packed *packed, size_t wanted, cut_buffer *out, cut_error *err) {
    if (archive_format(packed->archive) == ARCHIVE_FORMAT_EMPTY) return CUT_OK;
    la_ssize_t size = archive_read_data(packed->archive, cut_buffer_room(out, wanted), wanted);
    if (size < 0) return damaged(packed, archive_error_string(packed->archive), err);
    out->size += (size_t)size;
    return CUT_OK;
}

int64_t cut_packed_offset(const cut_packed *packed) {
    return archive_filter_bytes(packed->archive, -1);
}

const char *cut_packed_member(const cut_packed *packed) { return packed->member; }
