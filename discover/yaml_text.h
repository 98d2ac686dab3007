/* discover/yaml_text.h: any text, written safely into a graph file. */
#ifndef CUT_DISCOVER_YAML_TEXT_H
#define CUT_DISCOVER_YAML_TEXT_H

#include "base/buffer.h"
#include "graph/source_spec.h"

/* A scalar, in quotes if it needs them, that may stand in a block or inside { } and [ ]. */
const char *cut_yaml_scalar(cut_arena *arena, const char *text);
/* The same for a map's key or an address, where a ${NAME} takes no escape. */
const char *cut_yaml_verbatim(cut_arena *arena, const char *text);
/* With escapes for line breaks and for all else that does not print. */
const char *cut_printable(cut_arena *arena, const char *text);
/* Lines of comment, each after `indent` spaces. */
void cut_yaml_add_comment(cut_buffer *out, cut_arena *arena, int indent, const char *text);
/* A line of `lead` and then YAML, which is broken at its commas if it is long. */
void cut_yaml_add_wrapped(cut_buffer *out, const char *lead, const char *yaml);
/* The `kafka` and `registry` maps, if they have entries. */
void cut_yaml_add_clients(cut_buffer *out, cut_arena *arena, const cut_client_settings *clients);

#endif
