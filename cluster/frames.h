/* cluster/frames.h: the answer of one worker to another: frames, of which the last says how it
 * went. An answer that lacks that one was cut short, and is never taken for whole. */
#ifndef CUT_CLUSTER_FRAMES_H
#define CUT_CLUSTER_FRAMES_H

#include "base/wire.h"
#include "engine/query/freshness.h"
#include "graph/plan.h"

/* It starts each question, and rises when questions or answers change. */
enum { CUT_PROTOCOL = 3 };

typedef enum {
    CUT_FRAME_END,
    CUT_FRAME_ALIVE, /* The worker has nothing yet. */
    CUT_FRAME_ROWS,
    CUT_FRAME_WARNING,
    CUT_FRAME_FRESHNESS, /* Of a shard that has answered. */
    CUT_FRAME_BUSY,      /* The failure that follows is for want of memory. */
    CUT_FRAME_HEADINGS,  /* Of the rows of a lookup that follow. */
    CUT_FRAME_BYTES,     /* Of an answer that is not rows. */
    CUT_FRAME_COMMIT,    /* That answered a shard's keys, if the graph has a log. */
} cut_frame_kind;

/* The bytes follow it. */
typedef struct {
    uint64_t kind, size;
} cut_frame_head;

void cut_frame_add(cut_buffer *out, cut_frame_kind kind, cut_bytes bytes);
void cut_frame_add_end(cut_buffer *out, cut_status status, const cut_error *err);
void cut_frame_add_freshness(cut_buffer *out, cut_freshness freshness);
/* Notes what a frame of freshness or of being busy says. outcome may be NULL. */
void cut_frame_note(uint64_t kind, cut_bytes bytes, cut_answer_outcome *outcome);
/* The failure, if any, that the bytes of a last frame tell of. */
cut_status cut_frame_outcome(cut_bytes bytes, cut_error *err);
cut_status cut_frames_are_cut_short(const char *url, cut_error *err); /* Fails, saying so. */
cut_status cut_refuse_damaged_question(cut_error *err);
cut_status cut_refuse_damaged_answer(cut_error *err);
/* Reads the digest of the asker's plan, and fails unless it is this one's. */
cut_status cut_check_same_plan(cut_wire *wire, const cut_plan *plan, cut_error *err);
void cut_wire_add_need(cut_buffer *out, cut_freshness_need need);
cut_freshness_need cut_wire_need(cut_wire *wire);
/* Reads the start of a question. */
cut_status cut_check_protocol(cut_wire *wire, cut_error *err);

cut_status cut_refuse_moved_shard(uint32_t shard, cut_error *err);

#endif
