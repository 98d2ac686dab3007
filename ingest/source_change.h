/* ingest/source_change.h: notices that a node's source is not the one that its rows came from. */
#ifndef CUT_INGEST_SOURCE_CHANGE_H
#define CUT_INGEST_SOURCE_CHANGE_H

#include "ingest/feed.h"

/* Called before any feed is opened. */
cut_status cut_check_kind_of_source(const cut_feed_setup *setup, cut_error *err);

#endif
