/* cli/reload.h: how `cutline run` hears SIGHUP, and reads its graph again. */
#ifndef CUT_CLI_RELOAD_H
#define CUT_CLI_RELOAD_H

#include "cli/command.h"
#include "service/graph_loader.h"

/* From now on SIGHUP does not end the process. The loader borrows the call. */
cut_graph_loader cut_reload_on_hangup(const cut_invocation *call);

#endif
