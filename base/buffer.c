#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void cut_buffer_printf(cut_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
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
