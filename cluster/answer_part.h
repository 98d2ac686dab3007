/* cluster/answer_part.h: the owner's side of a question to the whole group (part.h). */
#ifndef CUT_CLUSTER_ANSWER_PART_H
#define CUT_CLUSTER_ANSWER_PART_H

#include "cluster/frame_stream.h"

/* A cut_frame_maker, whose context is a cut_host. */
cut_status cut_host_answer_part(void *context, cut_bytes question, cut_frame_stream *stream,
                                cut_error *err);

#endif
