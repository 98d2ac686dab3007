/* ingest/decode/text_options.h: what a source's address says about how its text is written. */
#ifndef CUT_INGEST_DECODE_TEXT_OPTIONS_H
#define CUT_INGEST_DECODE_TEXT_OPTIONS_H

#include "ingest/uri.h"

/* For a list of the options that an address may have. */
#define CUT_TEXT_OPTION_NAMES "decimal", "quote", "header", "short_rows", "keys"

typedef enum {
    CUT_QUOTE_CHECKED,   /* A quoted field may hold line ends, but not lines that are whole rows. */
    CUT_QUOTE_NONE,      /* A quote is a character like any other. */
    CUT_QUOTE_MULTILINE, /* A quoted field may hold any lines. */
} cut_quoting;

/* Zeroed, it has the defaults. */
typedef struct {
    char decimal_mark; /* '.' or ',' if the source says which, and else 0. */
    cut_quoting quoting;
    bool has_no_header;
    bool fills_short_rows; /* With NULL. */
    bool keeps_key_text;   /* 7.0 in a string key does not become 7. */
} cut_text_options;

/* Changes only what the address gives. */
cut_status cut_text_options_read(const cut_uri *uri, cut_text_options *options, cut_error *err);

#endif
