/* ingest/decode/avro_values.h: the parts of Avro's binary form that are not whole numbers. */
#ifndef CUT_INGEST_DECODE_AVRO_VALUES_H
#define CUT_INGEST_DECODE_AVRO_VALUES_H

#include "base/avro_number.h"

#include <string.h>

/* The number of items in an array's or a map's next block; 0 at the end. */
static inline uint64_t cut_avro_block_count(cut_avro_input *input) {
    int64_t count = cut_avro_long(input);
    if (count < 0) cut_avro_long(input); /* The block's size in bytes. */
    return input->is_broken ? 0 : count < 0 ? -(uint64_t)count : (uint64_t)count;
}

static inline double cut_avro_real(cut_avro_input *input, bool is_double) {
    cut_bytes bytes = cut_avro_take(input, is_double ? sizeof(double) : sizeof(float));
    double real = 0;
    float short_real = 0;
    if (bytes.size == sizeof real) memcpy(&real, bytes.bytes, sizeof real);
    if (bytes.size == sizeof short_real) memcpy(&short_real, bytes.bytes, sizeof short_real);
    return is_double ? real : short_real;
}

#endif
