/* cluster/site.h: what all of one worker's stores share, and how each is opened and tended. */
#ifndef CUT_CLUSTER_SITE_H
#define CUT_CLUSTER_SITE_H

#include "cluster/checkpoint.h"
#include "cluster/directory.h"
#include "service/bookmark.h"
#include "service/station.h"

/* Only `stores` changes once the worker has joined. */
typedef struct {
    cut_group group;
    const char *url; /* Where the other workers reach this one. */
    size_t memory_bytes;
    cut_service_limits limits; /* Those that a single store would have. */
    rd_kafka_t *consumer;
    int64_t timeout_us; /* The group's, for a silent worker. */
    cut_directory *directory;
    cut_board *front, *copied;
    atomic_size_t stores; /* That share the memory. */
} cut_site;

/* The caller releases out->published. The rest lives in arena. */
cut_checkpoint_places cut_site_checkpoint_places(const cut_site *site, uint32_t store,
                                                 const cut_observer *observer, cut_arena *arena);
/* Restores a store if need be, opens it, and follows its sources. Stop and close the station even
 * after a failure. */
cut_status cut_site_open_store(const cut_site *site, uint32_t store, cut_station *station,
                               cut_board *board, const cut_observer *observer, cut_error *err);
/* Tells a store how the rest of the group is doing. Call it a few times a second. */
cut_status cut_site_tend_store(const cut_site *site, cut_station *station, cut_error *err);

/* As the directory holds it. */
json_t *cut_bookmark_json(const cut_bookmark *mark);

#endif
