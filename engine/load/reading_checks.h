/* engine/load/reading_checks.h: refuses a graph that would read a node's next records otherwise
 * than those that are stored, so that one text would have two values. */
#ifndef CUT_ENGINE_LOAD_READING_CHECKS_H
#define CUT_ENGINE_LOAD_READING_CHECKS_H

#include "state/writer.h"

/* For a writer that has just been opened. keeps_both is NULL, or says for each node whether the
 * user wants its records to stay as they are. */
cut_status cut_check_readings(cut_writer *writer, const bool *keeps_both, cut_error *err);

#endif
