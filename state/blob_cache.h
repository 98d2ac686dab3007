/* state/blob_cache.h: the blobs that were read lately, within a bound on memory. RocksDB's own
 * cache is reached only through its levels, files and indexes, which takes as long as the rest of a
 * lookup. A blob never changes, so none goes stale. Any number of threads may use one. */
#ifndef CUT_STATE_BLOB_CACHE_H
#define CUT_STATE_BLOB_CACHE_H

#include "state/tables/run.h"

typedef struct cut_blob_cache cut_blob_cache;

cut_blob_cache *cut_blob_cache_new(size_t most_bytes);
void cut_blob_cache_resize(cut_blob_cache *cache, size_t most_bytes);
/* What it gives lasts until it is released, even if it leaves the cache meanwhile. */
bool cut_blob_cache_find(cut_blob_cache *cache, uint64_t run, uint32_t number, cut_blob *out);
/* Takes the blob, and returns one with the same bytes. */
cut_blob cut_blob_cache_add(cut_blob_cache *cache, uint64_t run, uint32_t number, cut_blob blob);
void cut_blob_cache_free(cut_blob_cache *cache);

#endif
