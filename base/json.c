#include "base/json.h"

#include "base/timestamp.h"
#include "base/value_text.h"

json_t *cut_json_time(int64_t time_us) {
    return time_us == INT64_MIN ? json_null() : json_string(cut_time_text_of(time_us).text);
}

json_t *cut_json_text(const char *text) {
    cut_bytes bytes = cut_bytes_of_text(text);
    return json_string(cut_bytes_are_utf8(bytes) ? text : cut_quote(bytes).text);
}
