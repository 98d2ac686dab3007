/* state/sharing.h: how other processes reach a store that is being written. RocksDB may miss
 * rows when it is opened beside its writer, so they ask the writer, over a socket in the store, for
 * a checkpoint: a folder of links to its files, which lasts until they hang up. */
#ifndef CUT_STATE_SHARING_H
#define CUT_STATE_SHARING_H

#include "state/database.h"

typedef struct cut_sharing cut_sharing;

/* The writer's side, which has a thread of its own. The caller frees *out even after a failure. */
cut_status cut_sharing_start(const char *folder, cut_database *database, cut_sharing **out,
                             cut_error *err);
/* From now on, readers are told that this is a service, and orders are taken. */
void cut_sharing_serve(cut_sharing *sharing);
/* From now on, readers get their checkpoints from this database. */
void cut_sharing_switch(cut_sharing *sharing, cut_database *database);
bool cut_sharing_has_order(const cut_sharing *sharing);
/* Takes an order that is waiting, and returns the connection to answer it on; else -1. */
int cut_sharing_take_order(cut_sharing *sharing, cut_buffer *order);
void cut_sharing_answer(int connection, cut_status status, const char *text); /* And hangs up. */
void cut_sharing_free(cut_sharing *sharing);

typedef enum { CUT_NO_WRITER, CUT_INGEST_WRITES, CUT_SERVICE_WRITES } cut_writer_kind;

/* A folder whose db does not change until the lease is returned. */
typedef struct {
    char *folder;
    cut_writer_kind writer;
    int holder; /* The lock, or the connection. */
} cut_read_lease;

cut_status cut_read_lease_take(const char *store, cut_read_lease *out, cut_error *err);
void cut_read_lease_return(cut_read_lease *lease);

/* Has the store's service carry out an order, and waits for its answer. If no process is writing to
 * the store, it only clears *is_served. */
cut_status cut_sharing_order(const char *store, cut_bytes order, bool *is_served,
                             cut_buffer *answer, cut_error *err);

#endif
