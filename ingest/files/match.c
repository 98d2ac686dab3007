#include "ingest/files/match.h"

cut_file_match *cut_match_named(const cut_matching *matching, const char *name) {
    const cut_listed_file *file = cut_listing_find(matching->listing, name);
    return file ? &matching->files.items[file - matching->listing->items] : NULL;
}
