/* rocksdb_get FOLDER ROWS KEYS: stores each line of ROWS under its first word, and prints the
 * median seconds of a Get of each key in KEYS, once all of them have been asked for before. */
#include "bench/laps.h"

#include <rocksdb/c.h>

static rocksdb_t *open_database(const char *folder) {
    rocksdb_block_based_table_options_t *tables = rocksdb_block_based_options_create();
    rocksdb_block_based_options_set_block_cache(tables, rocksdb_cache_create_lru(1U << 30));
    rocksdb_block_based_options_set_filter_policy(tables,
                                                  rocksdb_filterpolicy_create_bloom_full(10));
    rocksdb_block_based_options_set_data_block_index_type(
        tables, rocksdb_block_based_table_data_block_index_type_binary_search_and_hash);
    rocksdb_options_t *options = rocksdb_options_create();
    rocksdb_options_set_create_if_missing(options, 1);
    rocksdb_options_set_compression(options, rocksdb_lz4_compression);
    rocksdb_options_set_block_based_table_factory(options, tables);
    char *problem = NULL;
    rocksdb_t *database = rocksdb_open(options, folder, &problem);
    require(!problem, problem);
    return database;
}

static void fill(rocksdb_t *database, bench_lines rows) {
    rocksdb_writeoptions_t *options = rocksdb_writeoptions_create();
    rocksdb_writeoptions_disable_WAL(options, 1);
    CUT_EACH(row, rows) {
        char *problem = NULL;
        size_t size = strcspn(*row, " ");
        rocksdb_put(database, options, *row, size, *row + size + 1, strlen(*row + size + 1),
                    &problem);
        require(!problem, problem);
        free(*row);
    }
    free((void *)rows.items);
    rocksdb_compact_range(database, NULL, 0, NULL, 0);
}

static void get(void *database, const char *key) {
    static rocksdb_readoptions_t *options;
    if (!options) options = rocksdb_readoptions_create();
    char *problem = NULL;
    rocksdb_pinnableslice_t *row =
        rocksdb_get_pinned(database, options, key, strlen(key), &problem);
    require(row != NULL, "a key has no row");
    rocksdb_pinnableslice_destroy(row);
}

int main(int count, char **arguments) {
    require(count == 4, "give a folder, a file of rows and a file of keys");
    rocksdb_t *database = open_database(arguments[1]);
    fill(database, read_lines(arguments[2]));
    time_keys(arguments[3], get, database);
    rocksdb_close(database);
    return 0;
}
