/* workbench/loader.h: keeps the graph that the workbench is showing, with the rows for it. An edit
 * that needs no other rows is laid over those at hand. For any other, the rows of the user's store
 * are converted if they can be, and else the sources are read into a new preview store.
 * For any thread. */
#ifndef CUT_WORKBENCH_LOADER_H
#define CUT_WORKBENCH_LOADER_H

#include "service/service_status.h"
#include "workbench/stored_rows.h"

/* It never changes, and lasts until the requests that hold it have ended. */
typedef struct {
    atomic_size_t holders;
    uint64_t serial;
    cut_plan *own_plan; /* NULL if it has its store's. */
    cut_stored_rows *rows;
    cut_service_status *service_status; /* What a service's routes answer from. */
} cut_loaded_graph;

typedef struct {
    /* These are borrowed. */
    const char *store_folder; /* Or NULL. */
    const char *temporary_folder;
    const cut_service_limits *limits;
    cut_service_status *frontend;

    cut_job_slot job;
    /* Only the running job uses these. */
    double percent; /* Of a preview store; 0 to choose by size. */
    cut_stored_rows *store, *preview;
    cut_stored_rows *aside; /* The preview store of the last graph that was loaded aside. */
    uint64_t last_serial;

    pthread_mutex_t lock;
    cut_loaded_graph *current; /* Or NULL. */
} cut_loader;

typedef struct {
    uint64_t ticket; /* From the loader's job slot. */
    cut_plan *plan;  /* The load takes it. */
    double percent;  /* 0 to keep the one before. */
    bool rereads;    /* The store or the sources may have changed. */
    bool is_aside;   /* The graph is only for the caller, and the current one stays. */
} cut_load_request;

/* Fill in what it borrows, and the percent, first. With a store, it then shows the store's graph.
 * Close it even after a failure. */
cut_status cut_loader_open(cut_loader *loader, cut_error *err);
void cut_loader_close(cut_loader *loader);

/* Makes a plan the current graph, and gives the caller a hold on it. With no plan, that is the
 * store's. After a failure the one before stays. */
cut_status cut_loader_load(cut_loader *loader, cut_load_request request, cut_loaded_graph **out,
                           cut_error *err);
/* NULL if nothing has been loaded. */
cut_loaded_graph *cut_loader_hold_current(cut_loader *loader);
void cut_loaded_graph_release(cut_loaded_graph *graph);

#endif
