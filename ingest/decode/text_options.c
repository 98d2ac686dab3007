#include "ingest/decode/text_options.h"

enum { DECIMAL, QUOTE, HEADER, SHORT_ROWS, KEYS, OPTIONS };

cut_status cut_text_options_read(const cut_uri *uri, cut_text_options *options, cut_error *err) {
    static const char *const names[OPTIONS] = {CUT_TEXT_OPTION_NAMES};
    static const char *const choices[OPTIONS][3] = {
        [DECIMAL] = {"point", "comma"},
        [QUOTE] = {"none", "multiline"},
        [HEADER] = {"yes", "no"},
        [SHORT_ROWS] = {"bad", "null"},
        [KEYS] = {"text"},
    };
    int chosen[OPTIONS];
    for (size_t i = 0; i < OPTIONS; i++) {
        chosen[i] = -1;
        cut_status status = cut_uri_choose(uri, names[i], choices[i], &chosen[i], err);
        if (status != CUT_OK) return status;
    }
    if (chosen[DECIMAL] >= 0) options->decimal_mark = ".,"[chosen[DECIMAL]];
    if (chosen[QUOTE] >= 0)
        options->quoting = chosen[QUOTE] == 0 ? CUT_QUOTE_NONE : CUT_QUOTE_MULTILINE;
    options->has_no_header |= chosen[HEADER] == 1;
    options->fills_short_rows |= chosen[SHORT_ROWS] == 1;
    options->keeps_key_text |= chosen[KEYS] == 0;
    return CUT_OK;
}
