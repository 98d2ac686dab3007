#include "ingest/trial.h"

static bool has_caught_up(const cut_source_batch *batch) {
    bool is_caught_up = batch->splits.count > 0;
    CUT_EACH(split, batch->splits) is_caught_up &= split->caught_up_us > 0;
    return batch->at_end || is_caught_up;
}

cut_status cut_trial_read(cut_trial *trial, const cut_streams *streams, cut_error *err) {
    cut_streams copy = {0};
    cut_streams_update(&copy, streams);
    cut_source *source = NULL;
    cut_status status =
        cut_source_open(trial->plan, trial->node, &copy, &trial->options, &source, err);
    for (cut_source_batch batch = {0}; status == CUT_OK && !has_caught_up(&batch);) {
        status = cut_source_read(source, &batch, err);
        if (status == CUT_OK && trial->take) trial->take(trial->context, &batch, &copy);
        if (status == CUT_OK)
            status = cut_progress(trial->options.observer, "comparing with the store", 0, -1, err);
    }
    trial->has_stopped_at_record = cut_source_stopped_at_record(source);
    cut_source_free(source);
    cut_streams_free(&copy);
    return status;
}

cut_status cut_trial_before_rebuild(const cut_plan *plan, const cut_node *node,
                                    const cut_streams *streams, cut_source_options options,
                                    bool *is_refused, cut_error *err) {
    options.replaced = streams;
    options.keeps_both = *is_refused = false;
    for (options.address = 0; options.address < node->source.addresses.count; options.address++) {
        cut_trial trial = {.plan = plan, .node = node, .options = options};
        cut_status status = cut_trial_read(&trial, streams, err);
        if (status == CUT_OK || trial.has_stopped_at_record) continue;
        *is_refused = status == CUT_BAD_DATA;
        return *is_refused ? CUT_OK : status;
    }
    return CUT_OK;
}
