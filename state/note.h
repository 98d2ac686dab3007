/* state/note.h: what a service remembers in the store beside rows. The bytes are its own. */
#ifndef CUT_STATE_NOTE_H
#define CUT_STATE_NOTE_H

#include "base/memory.h"
#include "base/value_text.h"

/* These numbers are stored. */
typedef enum {
    CUT_NOTE_SINK,      /* How far the sink's topic is right. */
    CUT_NOTE_SNAPSHOTS, /* The latest cuts that were written. */
    CUT_NOTE_FORGOTTEN, /* The text of an erased key that the sink has yet to delete, and a NUL. */
    CUT_NOTE_REPARTITIONER, /* How far a shard has passed on the records of a node. */
    CUT_NOTE_JOURNAL,       /* How far a worker's store has followed its group's journal. */
    CUT_NOTE_KINDS,
} cut_note_kind;

typedef struct {
    uint64_t number;
    cut_bytes bytes;
} cut_note;
typedef CUT_LIST(cut_note) cut_notes;

#endif
