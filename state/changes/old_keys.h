/* state/changes/old_keys.h: finds the value that a row had under its former primary key. Each
 * change of key costs two reads of the old key. */
#ifndef CUT_STATE_CHANGES_OLD_KEYS_H
#define CUT_STATE_CHANGES_OLD_KEYS_H

#include "state/tables/version_maker.h"

/* *value is a placeholder that names an old key (graph/placeholder.h), from the record at `place`.
 * It becomes the column's last value under that key, or else a plain placeholder. */
cut_status cut_find_under_old_key(const cut_block_reading *reading, cut_column_id column,
                                  cut_log_place place, cut_cell *value, cut_error *err);

#endif
