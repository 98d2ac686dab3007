/* ingest/files/avro_codec.h: the compression of an Avro container's blocks. */
#ifndef CUT_INGEST_FILES_AVRO_CODEC_H
#define CUT_INGEST_FILES_AVRO_CODEC_H

#include "base/buffer.h"

enum { CUT_LARGEST_AVRO_BLOCK_BYTES = 64 << 20 };

/* Fills out, which starts empty. False if the block is damaged or holds more than the limit. */
typedef bool (*cut_avro_codec)(cut_bytes block, cut_buffer *out);
cut_avro_codec cut_avro_codec_named(cut_bytes name); /* Or NULL. */

#endif
