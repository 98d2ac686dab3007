/* service/station.h: one store of a service, and the threads that work on it. */
#ifndef CUT_SERVICE_STATION_H
#define CUT_SERVICE_STATION_H

#include "engine/load/pipeline.h"
#include "service/follower.h"
#include "service/sink/sink.h"

/* Zeroed, it is not open. It must not move once it is. */
typedef struct {
    cut_service_limits limits;
    cut_desk desk;
    CUT_LIST(cut_follower) followers; /* As in the plan. */
    cut_sink_duty sink;
    cut_duty schedule;
} cut_station;

size_t cut_count_sources(const cut_plan *plan);

/* Its limits are set, and take the place of the request's. Close it even after a failure. */
cut_status cut_station_open(cut_station *station, cut_board *board, cut_ingest_request request,
                            cut_error *err);
/* Starts a follower for each node that its store keeps. */
cut_status cut_station_follow(cut_station *station, cut_way_to_read way, cut_error *err);
/* Stops its threads, and commits what they have read. status is how its work has ended. */
cut_status cut_station_stop(cut_station *station, cut_status status, cut_error *err);
/* Once no view of its board is held any more. */
void cut_station_close(cut_station *station);

#endif
