/* graph/rules/certify.h: runs rules. A rule is a query over a plan's facts, whose rows are its
 * violations. Ours are the .sql files in the folder of their phase. */
#ifndef CUT_GRAPH_RULES_CERTIFY_H
#define CUT_GRAPH_RULES_CERTIFY_H

#include "graph/facts/database.h"
#include "graph/file/draft.h"
#include "graph/rules/violations.h"

void cut_certify_phase(cut_facts *facts, const char *phase, cut_violations *violations);
/* It may only read, and for a short time. A rule that cannot run is itself a violation. */
void cut_certify_user_rule(cut_facts *facts, const cut_user_rule *rule, cut_violations *violations);

#endif
