#include "base/interruption.h"

#include "base/headroom.h"
#include "base/memory.h"

enum { STEPS_BETWEEN_CHECKS = 100000 };
/* Under any budget there is room to make one value of the greatest length. */
enum { LEAST_TEXT_BYTES = 256 << 20 };

static _Thread_local cut_interruption *watched;

void cut_interruption_begin(cut_interruption *self, size_t budget_bytes,
                            cut_interruption_check *check, void *context) {
    self->check = check;
    self->context = context;
    self->most_text_bytes = CUT_MAX(budget_bytes, LEAST_TEXT_BYTES);
    self->steps = 0;
    self->status = CUT_OK;
    watched = self;
}

cut_status cut_interruption_end(const cut_interruption *self, cut_status status, cut_error *err) {
    watched = NULL;
    if (self->status == CUT_OK) return status;
    *err = self->err;
    return self->status;
}

bool cut_is_interrupted(size_t steps) {
    cut_interruption *self = watched;
    if (!self) return false;
    self->steps += steps;
    if (self->steps >= STEPS_BETWEEN_CHECKS && self->status == CUT_OK) {
        self->steps = 0;
        self->status = cut_headroom_check(&self->err);
        if (self->status == CUT_OK && self->check)
            self->status = self->check(self->context, &self->err);
    }
    return self->status != CUT_OK;
}

bool cut_is_interrupted_by_text(size_t bytes) {
    cut_interruption *self = watched;
    if (self && self->status == CUT_OK && bytes > self->most_text_bytes)
        self->status = CUT_FAIL(&self->err, CUT_BAD_DATA,
                                "fragments make over %zu MiB of text from one batch of rows, the "
                                "limit; make shorter text, or raise --memory",
                                self->most_text_bytes >> 20);
    return cut_is_interrupted(STEPS_BETWEEN_CHECKS);
}
