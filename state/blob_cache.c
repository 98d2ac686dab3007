/* It is split into parts, each with its own lock and hash table. A blob that was found since it
 * last came to the front of its part's queue goes to the back, and any other leaves. */
#include "state/blob_cache.h"

#include <pthread.h>
#include <sys/queue.h>

enum { PART_BITS = 3, PARTS = 1 << PART_BITS, FIRST_SLOT_BITS = 4 };
enum { BYTES_BESIDE_BLOB = 256 }; /* Of its entry, its slot and what holds its bytes. */

typedef struct entry {
    uint64_t run;
    uint32_t number;
    bool was_found;
    struct entry *next_in_slot;
    atomic_size_t holders; /* The cache is one. */
    cut_blob blob;
    STAILQ_ENTRY(entry) link;
} entry;

typedef struct {
    pthread_mutex_t lock;
    entry **slots;
    int slot_bits;
    size_t count, bytes, most_bytes;
    STAILQ_HEAD(, entry) queue;
} part;

struct cut_blob_cache {
    part parts[PARTS];
};

cut_blob_cache *cut_blob_cache_new(size_t most_bytes) {
    cut_blob_cache *cache = cut_alloc(1, sizeof *cache);
    for (part *each = cache->parts; each < cache->parts + PARTS; each++) {
        *each = (part){.lock = PTHREAD_MUTEX_INITIALIZER,
                       .slots = (entry **)cut_alloc((size_t)1 << FIRST_SLOT_BITS, sizeof(entry *)),
                       .slot_bits = FIRST_SLOT_BITS,
                       .most_bytes = most_bytes / PARTS};
        STAILQ_INIT(&each->queue);
    }
    return cache;
}

/* Its top bits choose the part, and the next ones the slot. */
static uint64_t hash_of(uint64_t run, uint32_t number) {
    return ((run * UINT64_C(0xC2B2AE3D27D4EB4F) >> 16) + number) * UINT64_C(0x9E3779B97F4A7C15);
}

static part *part_of(cut_blob_cache *cache, uint64_t run, uint32_t number) {
    return &cache->parts[hash_of(run, number) >> (64 - PART_BITS)];
}

/* The link to that entry, or the empty one at the end of its slot. */
static entry **find_link(const part *in, uint64_t run, uint32_t number) {
    entry **link = &in->slots[hash_of(run, number) << PART_BITS >> (64 - in->slot_bits)];
    while (*link && ((*link)->run != run || (*link)->number != number))
        link = &(*link)->next_in_slot;
    return link;
}

static void release(void *handle) {
    entry *held = handle;
    if (--held->holders > 0) return;
    cut_blob_release(&held->blob);
    free(held);
}

static cut_blob lend(entry *held) {
    held->holders++;
    return (cut_blob){held->blob.bytes, held, release};
}

static size_t bytes_of(const entry *held) { return held->blob.bytes.size + BYTES_BESIDE_BLOB; }

static void make_room(part *in) {
    while (in->bytes > in->most_bytes) {
        entry *oldest = STAILQ_FIRST(&in->queue);
        STAILQ_REMOVE_HEAD(&in->queue, link);
        if (oldest->was_found) {
            oldest->was_found = false;
            STAILQ_INSERT_TAIL(&in->queue, oldest, link);
            continue;
        }
        *find_link(in, oldest->run, oldest->number) = oldest->next_in_slot;
        in->count--;
        in->bytes -= bytes_of(oldest);
        release(oldest);
    }
}

static void double_slots(part *in) {
    free((void *)in->slots);
    in->slots = (entry **)cut_alloc((size_t)1 << ++in->slot_bits, sizeof(entry *));
    entry *each = NULL;
    STAILQ_FOREACH(each, &in->queue, link) {
        each->next_in_slot = NULL;
        *find_link(in, each->run, each->number) = each;
    }
}

bool cut_blob_cache_find(cut_blob_cache *cache, uint64_t run, uint32_t number, cut_blob *out) {
    part *in = part_of(cache, run, number);
    pthread_mutex_lock(&in->lock);
    entry *found = *find_link(in, run, number);
    if (found) {
        found->was_found = true;
        *out = lend(found);
    }
    pthread_mutex_unlock(&in->lock);
    return found != NULL;
}

cut_blob cut_blob_cache_add(cut_blob_cache *cache, uint64_t run, uint32_t number, cut_blob blob) {
    part *in = part_of(cache, run, number);
    pthread_mutex_lock(&in->lock);
    entry **link = find_link(in, run, number);
    /* Another thread may have read it too. */
    if (!*link && blob.bytes.size < in->most_bytes) {
        entry *added = *link = cut_alloc(1, sizeof *added);
        *added = (entry){.run = run, .number = number, .holders = 1, .blob = blob};
        STAILQ_INSERT_TAIL(&in->queue, added, link);
        in->bytes += bytes_of(added);
        blob = lend(added);
        if (++in->count > (size_t)1 << in->slot_bits) double_slots(in);
        make_room(in);
    }
    pthread_mutex_unlock(&in->lock);
    return blob;
}

void cut_blob_cache_resize(cut_blob_cache *cache, size_t most_bytes) {
    for (part *each = cache->parts; each < cache->parts + PARTS; each++) {
        pthread_mutex_lock(&each->lock);
        each->most_bytes = most_bytes / PARTS;
        make_room(each);
        pthread_mutex_unlock(&each->lock);
    }
}

void cut_blob_cache_free(cut_blob_cache *cache) {
    cut_blob_cache_resize(cache, 0);
    for (size_t i = 0; i < PARTS; i++) free((void *)cache->parts[i].slots);
    free(cache);
}
