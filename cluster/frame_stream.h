/* cluster/frame_stream.h: an HTTP body of frames that another thread makes while it is sent.
 */
#ifndef CUT_CLUSTER_FRAME_STREAM_H
#define CUT_CLUSTER_FRAME_STREAM_H

#include "service/http/routes.h"

typedef struct cut_frame_stream cut_frame_stream;

/* How it ends is the last frame. */
typedef cut_status (*cut_frame_maker)(void *context, cut_bytes question, cut_frame_stream *stream,
                                      cut_error *err);

/* Copies the question. */
cut_body_stream *cut_frame_stream_start(cut_frame_maker make, void *context, cut_bytes question);
/* These are for the maker. This takes whole frames, and never waits. */
void cut_frame_stream_add(cut_frame_stream *stream, cut_bytes frames);
/* Waits a moment if much is unsent, and returns whether that is still so. */
bool cut_frame_stream_is_full(cut_frame_stream *stream);
bool cut_frame_stream_is_wanted(const cut_frame_stream *stream);

#endif
