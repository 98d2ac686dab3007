#include "state/tables/spill.h"

#include "base/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

struct cut_spill {
    pthread_mutex_t lock;
    size_t room_bytes;
    const char *store_folder; /* Or NULL. */
    int file;
    size_t file_bytes;
};

cut_spill *cut_spill_new(size_t memory_bytes) {
    cut_spill *spill = cut_alloc(1, sizeof *spill);
    *spill = (cut_spill){.lock = PTHREAD_MUTEX_INITIALIZER, .room_bytes = memory_bytes, .file = -1};
    return spill;
}

cut_spill *cut_spill_new_in_store(const char *folder, size_t memory_bytes) {
    cut_spill *spill = cut_spill_new(memory_bytes);
    spill->store_folder = folder;
    return spill;
}

static const char *name_of(const cut_spill *spill) {
    return spill->store_folder ? "a temporary file in the store"
                               : "a temporary file (TMPDIR names their folder)";
}

static cut_status append_to_file(cut_spill *spill, cut_bytes bytes, cut_error *err) {
    if (spill->file < 0 && spill->store_folder) {
        spill->file = open(spill->store_folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        if (spill->file < 0) spill->store_folder = NULL; /* NFS has no files without names. */
    }
    cut_status status = spill->file < 0 ? cut_file_open_temporary(&spill->file, err) : CUT_OK;
    if (status != CUT_OK) return status;
    status = cut_file_write(spill->file, bytes, name_of(spill), err);
    spill->file_bytes = (size_t)lseek(spill->file, 0, SEEK_CUR);
    return status;
}

size_t cut_spill_room(cut_spill *spill) {
    pthread_mutex_lock(&spill->lock);
    size_t room_bytes = spill->room_bytes;
    pthread_mutex_unlock(&spill->lock);
    return room_bytes;
}

bool cut_spill_reserve(cut_spill *spill, size_t bytes) {
    pthread_mutex_lock(&spill->lock);
    bool fits = bytes <= spill->room_bytes;
    if (fits) spill->room_bytes -= bytes;
    pthread_mutex_unlock(&spill->lock);
    return fits;
}

void cut_spill_release(cut_spill *spill, size_t reserved_bytes) {
    pthread_mutex_lock(&spill->lock);
    spill->room_bytes += reserved_bytes;
    pthread_mutex_unlock(&spill->lock);
}

cut_status cut_spill_put(cut_spill *spill, cut_bytes bytes, cut_spilled *out, cut_error *err) {
    *out = (cut_spilled){.size = bytes.size};
    if (cut_spill_reserve(spill, bytes.size)) {
        out->memory = memcpy(cut_resize(NULL, bytes.size, 1), bytes.bytes, bytes.size);
        return CUT_OK;
    }
    pthread_mutex_lock(&spill->lock);
    out->offset = spill->file_bytes;
    cut_status status = append_to_file(spill, bytes, err);
    pthread_mutex_unlock(&spill->lock);
    return status;
}

cut_status cut_spill_get(const cut_spill *spill, const cut_spilled *spilled, size_t first,
                         size_t size, cut_blob *out, cut_error *err) {
    if (spilled->memory) {
        *out = (cut_blob){.bytes = {spilled->memory + first, size}};
        return CUT_OK;
    }
    char *bytes = cut_resize(NULL, size, 1);
    *out = (cut_blob){{bytes, size}, bytes, free};
    if (pread(spill->file, bytes, size, (off_t)(spilled->offset + first)) == (ssize_t)size)
        return CUT_OK;
    cut_status status = cut_fail_with_errno(err, "read", name_of(spill));
    cut_blob_release(out);
    return status;
}

void cut_spill_drop(cut_spill *spill, cut_spilled *spilled) {
    if (spilled->memory) {
        free(spilled->memory);
        cut_spill_release(spill, spilled->size);
    } else {
        /* Where the file system cannot do this, the space comes back when the file is closed. */
        (void)fallocate(spill->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                        (off_t)spilled->offset, (off_t)spilled->size);
    }
    *spilled = (cut_spilled){0};
}

void cut_spill_free(cut_spill *spill) {
    if (spill && spill->file >= 0) close(spill->file);
    free(spill);
}

static cut_status put_blob(void *context, uint64_t run, uint32_t number, cut_bytes bytes,
                           cut_error *err) {
    cut_spill_page_store *page_store = context;
    while (page_store->runs.count <= run) CUT_PUSH(page_store->runs, (cut_spilled_list){0});
    CUT_ASSERT(page_store->runs.items[run].count == number);
    cut_spilled spilled;
    cut_status status = cut_spill_put(page_store->spill, bytes, &spilled, err);
    if (status == CUT_OK) CUT_PUSH(page_store->runs.items[run], spilled);
    return status;
}

static cut_status get_blob(void *context, uint64_t run, uint32_t number, cut_blob *out,
                           cut_error *err) {
    const cut_spill_page_store *page_store = context;
    const cut_spilled *spilled = &page_store->runs.items[run].items[number];
    return cut_spill_get(page_store->spill, spilled, 0, spilled->size, out, err);
}

cut_page_store cut_spill_page_store_interface(cut_spill_page_store *page_store) {
    return (cut_page_store){.context = page_store, .put = put_blob, .get = get_blob};
}

void cut_spill_page_store_drop(cut_spill_page_store *page_store, uint64_t run) {
    CUT_EACH(spilled, page_store->runs.items[run]) cut_spill_drop(page_store->spill, spilled);
    free(page_store->runs.items[run].items);
    page_store->runs.items[run] = (cut_spilled_list){0};
}

void cut_spill_page_store_clear(cut_spill_page_store *page_store) {
    for (size_t run = 0; run < page_store->runs.count; run++)
        cut_spill_page_store_drop(page_store, run);
    free(page_store->runs.items);
    *page_store = (cut_spill_page_store){.spill = page_store->spill};
}
