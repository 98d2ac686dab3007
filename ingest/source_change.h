/* ingest/source_change.h: refuses records that may repeat those that a node has, in the same words
 * for every kind of source. The user answers with --rebuild, or with --keep-both. */
#ifndef CUT_INGEST_SOURCE_CHANGE_H
#define CUT_INGEST_SOURCE_CHANGE_H

#include "ingest/feed.h"

typedef enum {
    CUT_SOURCE_FILES,
    CUT_SOURCE_TABLE, /* One that the caller gives. */
    CUT_SOURCE_TOPIC,
    CUT_SOURCE_CONNECTOR,
} cut_source_kind;

/* Of a stream that has records. */
cut_source_kind cut_stream_kind(const cut_stream *stream);

/* A feed calls this before it adds any stream. It refuses if the source's records so far all came
 * from another kind, unless both are to be kept. The feed's first stream then records that answer.
 */
cut_status cut_check_source_kind(const cut_feed_setup *setup, cut_source_kind kind, cut_error *err);

/* Names for a message, which shows the first few. Zeroed, it has none. It borrows them. */
typedef struct {
    const char *first[5];
    size_t count;
} cut_some_names;
void cut_some_names_add(cut_some_names *names, const char *name);

/* Each of these fails with CUT_BAD_DATA. The caller has looked at options.keeps_both. */

/* The source no longer leads to `earlier`, whose records are stored. */
cut_status cut_refuse_new_source(const cut_feed_setup *setup, const cut_some_names *earlier,
                                 cut_error *err);
/* Files that were read are gone, and others may hold their records. */
cut_status cut_refuse_overwrite(const cut_feed_setup *setup, const cut_some_names *gone,
                                const cut_some_names *others, cut_error *err);
/* Files of a node with no dates, whose records replace each other, are gone, and nothing has
 * plainly taken their place. */
cut_status cut_refuse_removal(const cut_feed_setup *setup, const cut_some_names *gone,
                              cut_error *err);

#endif
