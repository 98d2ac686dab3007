#include "state/writing/packer.h"

static void *pack(void *feeder) {
    cut_feeder_pack(feeder);
    return NULL;
}

static void wait_for_thread(cut_packer *packer) {
    if (packer->has_thread) pthread_join(packer->thread, NULL);
    packer->has_thread = false;
}

cut_status cut_packer_finish(cut_packer *packer, cut_error *err) {
    wait_for_thread(packer);
    if (!packer->has_segment) return CUT_OK;
    packer->has_segment = false;
    return cut_feeder_hand_over(&packer->feeder, packer->target, err);
}

cut_status cut_packer_start(cut_packer *packer, cut_feeder *feeder, cut_unsorted_buffer *target,
                            cut_error *err) {
    cut_status status = cut_packer_finish(packer, err);
    if (status != CUT_OK) return status;
    /* The feeder gets the emptied builder back, unless that has another table's columns. */
    if (target != packer->target) cut_builder_free(&packer->feeder.rows);
    cut_builder emptied = packer->feeder.rows;
    packer->feeder.rows = feeder->rows;
    feeder->rows = emptied;
    packer->target = target;
    packer->has_segment = true;
    packer->has_thread = pthread_create(&packer->thread, NULL, pack, &packer->feeder) == 0;
    if (!packer->has_thread) pack(&packer->feeder);
    return CUT_OK;
}

void cut_packer_free(cut_packer *packer) {
    wait_for_thread(packer);
    cut_feeder_free(&packer->feeder);
    *packer = (cut_packer){0};
}
