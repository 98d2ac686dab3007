#include "base/type.h"

#include <stdio.h>

static bool is_single_type(cut_type type) {
    return type <= CUT_TIMESTAMP ||
           (cut_type_is_decimal(type) &&
            cut_decimal_type_exists(cut_type_precision(type), cut_type_scale(type)));
}

bool cut_is_type(uint64_t number) {
    cut_type type = (cut_type)number;
    cut_type key = cut_type_key_of(type);
    return type == number && is_single_type(cut_type_innermost(type)) &&
           (cut_type_is_map(type) ? is_single_type(key) : key == 0);
}

cut_type_text cut_type_name(cut_type type) {
    static const char *const names[] = {"bool", "int", "float", "string", "timestamp"};
    cut_type_text name;
    if (cut_type_is_map(type)) {
        (void)snprintf(name.text, sizeof name.text, "map of %.16s to %.32s",
                       cut_type_name(cut_type_key_of(type)).text,
                       cut_type_name(cut_type_item_of(type)).text);
    } else if (cut_type_is_list(type)) {
        (void)snprintf(name.text, sizeof name.text, "list of %.16s",
                       cut_type_name(cut_type_item_of(type)).text);
    } else if (cut_type_is_decimal(type)) {
        (void)snprintf(name.text, sizeof name.text, "decimal(%d,%d)", cut_type_precision(type),
                       cut_type_scale(type));
    } else {
        (void)snprintf(name.text, sizeof name.text, "%s", names[type]);
    }
    return name;
}
