/* state/environment.h: changes to how RocksDB 7.8 treats a failing disk, for which its C interface
 * has no calls. tests/faults/ meets each of the cases. */
#ifndef CUT_STATE_ENVIRONMENT_H
#define CUT_STATE_ENVIRONMENT_H

#include <rocksdb/c.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Turns off RocksDB's own log, and its recovery from a full disk. With assertions on, as Debian
 * builds it, each may abort the process after a failed write. */
void cut_environment_apply(rocksdb_options_t *options);
/* RocksDB's own has the system forget what it wrote, so each new page's first lookup would wait for
 * the disk. */
rocksdb_sstfilewriter_t *cut_environment_new_file_writer(const rocksdb_options_t *options);

/* Names the table file that this thread is handing to RocksDB, and borrows the name until it is
 * called with NULL. That guards against two faults, each of which would lose the store:
 *
 * - RocksDB overlooks a failure to read the file's first or last key, and takes the file in under
 *   the wrong range. Now the handover fails.
 * - If it cannot sync its record of the file, it deletes the file, though the record may be there
 *   all the same. Now the file stays, and goes at the next opening if it has no record.
 *
 * It also aborts if it cannot read the last block of data, which starts at that offset. So the end
 * of the file is read as it is opened. */
void cut_environment_hand_over(const char *path, uint64_t last_block);

#ifdef __cplusplus
}
#endif
#endif
