/* graph/file/sections.h: readers for the larger parts of a node in a graph file. */
#ifndef CUT_GRAPH_FILE_SECTIONS_H
#define CUT_GRAPH_FILE_SECTIONS_H

#include "graph/file/document.h"

/* The keys of `node` that say how its records are read. graph gives the default settings. */
cut_source_spec cut_read_source(cut_document *document, const cut_yaml_map *graph,
                                const cut_yaml_map *node, int line);

typedef enum { CUT_CONDITIONS, CUT_ANNOTATIONS, CUT_REDUCTIONS, CUT_LABELS } cut_fragment_kind;
cut_fragments cut_read_fragments(cut_document *document, const cut_yaml_map *node, const char *key,
                                 cut_fragment_kind kind);

#endif
