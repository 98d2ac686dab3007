/* api/library.c: the calls of cutline.h that take no object. */
#include "api/options.h"

_Static_assert((int)CUTLINE_BAD_REQUEST == CUT_BAD_REQUEST &&
                   (int)CUTLINE_BAD_DATA == CUT_BAD_DATA && (int)CUTLINE_IO == CUT_IO &&
                   (int)CUTLINE_CORRUPT == CUT_CORRUPT && (int)CUTLINE_CANCELLED == CUT_CANCELLED,
               "a status crosses the interface as it is");

cut_error *cut_thread_error(void) {
    static _Thread_local cut_error error;
    return &error;
}

const char *cutline_version(void) { return CUTLINE_VERSION; }
const char *cutline_error(void) { return cut_thread_error()->message; }
void cutline_text_free(char *text) { free(text); }
