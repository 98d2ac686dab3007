/* service/http/reservation.h: the memory that all requests' bodies and answers share. A small
 * request needs none of it, and so is never refused for the sake of large ones. */
#ifndef CUT_SERVICE_HTTP_RESERVATION_H
#define CUT_SERVICE_HTTP_RESERVATION_H

#include "base/value_text.h"

#include <stdatomic.h>

#define CUT_NO_ROOM_FOR_MESSAGE                                                                    \
    "large requests and answers have used up their share of the memory; try again, or split the "  \
    "request"

/* For any thread. */
typedef struct {
    size_t most_bytes;
    atomic_size_t used_bytes;
} cut_message_memory;

/* One request's part of it. */
typedef struct {
    cut_message_memory *memory;
    size_t bytes;
} cut_reservation;

/* Makes it this large in all. Returns false, and leaves it as it was, if there is no room. */
bool cut_reservation_resize(cut_reservation *reservation, size_t bytes);
/* About what the text takes once it is parsed, which may be a hundred times its size. */
size_t cut_parsed_json_bytes(cut_bytes text);

#endif
