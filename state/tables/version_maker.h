/* state/tables/version_maker.h: how readers turn the stored rows of a change stream into versions.
 * state/changes/ supplies these functions, and itself reads tables through this folder. */
#ifndef CUT_STATE_TABLES_VERSION_MAKER_H
#define CUT_STATE_TABLES_VERSION_MAKER_H

#include "state/limits.h"
#include "state/tables/run.h"

/* A block whose keys are found, and whose rows are yet to be decoded. */
typedef struct {
    const cut_bucket *bucket;
    const cut_limits *limits;
    const cut_column_ids *asked;
    cut_arena *arena;
    void *reader;
    /* Gives the block its stored rows. The columns must include the layout's order. */
    cut_status (*decode)(void *reader, const cut_column_ids *columns, cut_block *block,
                         cut_error *err);
} cut_block_reading;

typedef struct cut_version_stream cut_version_stream;

struct cut_version_maker {
    cut_status (*make_block)(const cut_block_reading *reading, cut_block *block, cut_error *err);
    /* All of a long key's versions, as a key stream gives rows. Free *out even after a failure. */
    cut_status (*open)(const cut_long_key *key, cut_version_stream **out, cut_error *err);
    cut_status (*next)(cut_version_stream *stream, cut_batch *out, cut_error *err);
    void (*free)(cut_version_stream *stream);
};

#endif
