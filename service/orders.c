#include "service/orders.h"

#include "base/log.h"
#include "engine/load/forget.h"

void cut_take_order(cut_committer *committer, cut_forgetter forget, void *context) {
    cut_buffer order = {0};
    cut_buffer report = {0};
    int connection = cut_sharing_take_order(cut_writer_sharing(committer->writer), &order);
    if (connection >= 0) {
        cut_error err;
        cut_erasure erasure = {0};
        cut_status status = cut_forget_read_order(committer->service_status->plan,
                                                  cut_bytes_of(&order), &erasure, &err);
        if (status == CUT_OK) status = forget(context, &erasure, &report, &err);
        if (status == CUT_OK && erasure.kind == CUT_ERASE_ENTITIES)
            cut_log(CUT_LOG_INFO, "forgotten", NULL, "%zu erased", erasure.entities->key_count);
        if (status == CUT_OK && erasure.kind == CUT_ERASE_REJECTS)
            cut_log(CUT_LOG_INFO, "rejects_cleared", NULL, "the quarantine is empty");
        cut_sharing_answer(connection, status,
                           status == CUT_OK ? cut_buffer_text(&report) : err.message);
        cut_slice_free(erasure.entities);
    }
    cut_buffer_free(&order);
    cut_buffer_free(&report);
}
