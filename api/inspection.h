/* api/inspection.h: runs one of engine/inspect/'s commands for a session. */
#ifndef CUT_API_INSPECTION_H
#define CUT_API_INSPECTION_H

#include "api/options.h"
#include "engine/inspect/inspection.h"

/* For the table of commands. Each of the others goes with one of CUT_TAKES_. */
#define CUT_INSPECTION_OPTIONS (CUT_ONLY(FORMAT) | CUT_ONLY(ROLE))
#define CUT_CUTS_OPTIONS (CUT_ONLY(CUT) | CUT_RANGE_OPTIONS)
#define CUT_LABEL_OPTIONS (CUT_ONLY(NO_LABELS) | CUT_ONLY(COMPLETE_UNTIL))

/* given has the operands or the graph. has_fault may be NULL. If it is made true, the call has
 * succeeded, and cutline_error says what the report found. */
cutline_status cut_session_inspect(cutline_session *session, const char *name, cut_inspection given,
                                   cutline_options *options, char **text, bool *has_fault);

#endif
