#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void cut_buffer_printf(cut_buffer *buffer, const char *format, ...) {
    enum { USUAL_BYTES = 128 };
    va_list arguments;
    va_start(arguments, format);
    char *room = cut_buffer_room(buffer, USUAL_BYTES);
    size_t room_bytes = buffer->capacity - buffer->size;
    size_t size = (size_t)vsnprintf(room, room_bytes, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    if (size >= room_bytes)
        (void)vsnprintf(cut_buffer_room(buffer, size + 1), size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

char *cut_buffer_text(cut_buffer *buffer) {
    *cut_buffer_room(buffer, 1) = '\0';
    return buffer->bytes;
}

void cut_buffer_free(cut_buffer *buffer) {
    free(buffer->bytes);
    *buffer = (cut_buffer){0};
}
