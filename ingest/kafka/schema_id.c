#include "ingest/kafka/schema_id.h"

#include <endian.h>
#include <stdio.h>

cut_schema_id_text cut_schema_id_text_of(const cut_schema_id *id) {
    cut_schema_id_text out = {""};
    if (!cut_schema_id_is_guid(id)) {
        uint32_t number = 0;
        memcpy(&number, id->frame + 1, sizeof number);
        (void)snprintf(out.text, sizeof out.text, "%u", be32toh(number));
        return out;
    }
    char *at = out.text;
    for (size_t i = 0; i < CUT_GUID_FRAME_BYTES - 1; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) *at++ = '-';
        at += snprintf(at, sizeof "ff", "%02x", id->frame[1 + i]);
    }
    return out;
}
