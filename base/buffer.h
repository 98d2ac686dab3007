/* base/buffer.h: growable bytes, for text and for encodings. Zeroed, a buffer is empty. */
#ifndef CUT_BASE_BUFFER_H
#define CUT_BASE_BUFFER_H

#include "base/error.h"
#include "base/memory.h"
#include "base/value_text.h"

#include <string.h>

typedef struct {
    char *bytes;
    size_t size, capacity;
} cut_buffer;

/* Returns room for `extra` bytes at the end. The caller adds what it wrote to size. */
static inline char *cut_buffer_room(cut_buffer *buffer, size_t extra) {
    if (!buffer->bytes || buffer->size + extra > buffer->capacity) {
        buffer->bytes = (char *)cut_grow(buffer->bytes, &buffer->capacity, buffer->size + extra, 1);
    }
    return buffer->bytes + buffer->size;
}

static inline void cut_buffer_add(cut_buffer *buffer, const void *bytes, size_t size) {
    if (size == 0) return;
    memcpy(cut_buffer_room(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void cut_buffer_add_byte(cut_buffer *buffer, char byte) {
    *cut_buffer_room(buffer, 1) = byte;
    buffer->size++;
}

static inline void cut_buffer_add_text(cut_buffer *buffer, const char *text) {
    cut_buffer_add(buffer, text, strlen(text));
}

static inline cut_bytes cut_bytes_of(const cut_buffer *buffer) {
    return (cut_bytes){buffer->bytes, buffer->size};
}

void cut_buffer_printf(cut_buffer *buffer, const char *format, ...) CUT_PRINTF(2, 3);
/* The bytes with a NUL after them, which size does not count. */
char *cut_buffer_text(cut_buffer *buffer);
void cut_buffer_free(cut_buffer *buffer);

#endif
