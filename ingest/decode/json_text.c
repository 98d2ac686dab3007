#include "ingest/decode/json_text.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "base/number_text.h"

bool cut_add_json_string(cut_buffer *out, cut_bytes text) {
    json_t *string = json_stringn(text.bytes ? text.bytes : "", text.size);
    char *quoted = string ? json_dumps(string, JSON_ENCODE_ANY) : NULL;
    bool is_text = quoted != NULL;
    cut_buffer_add_text(out, is_text ? quoted : "not_utf8");
    free(quoted);
    json_decref(string);
    return is_text;
}

void cut_add_json_real(cut_buffer *out, double value) {
    char room[CUT_NUMBER_TEXT_BYTES];
    if (isfinite(value)) {
        cut_buffer_add(out, room, cut_float_format(value, room));
    } else {
        cut_buffer_add_text(out, value > 0   ? "\"Infinity\""
                                 : value < 0 ? "\"-Infinity\""
                                             : "\"NaN\"");
    }
}
