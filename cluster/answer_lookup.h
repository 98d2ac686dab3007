/* cluster/answer_lookup.h: the owner's side of a lookup that another worker or a client has
 * forwarded. forward.h describes the question and the answer. */
#ifndef CUT_CLUSTER_ANSWER_LOOKUP_H
#define CUT_CLUSTER_ANSWER_LOOKUP_H

#include "cluster/host.h"

/* A cut_own_answerer, whose context is a cut_host. */
void cut_host_answer_lookup(void *context, cut_bytes question, cut_buffer *answer);

#endif
