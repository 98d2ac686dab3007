#include "engine/profile/sampler.h"

static uint64_t hash_at(const cut_sampler *sampler, size_t place) {
    return sampler->rows.items[sampler->heap.items[place]].hash;
}

static uint32_t add(cut_sampler *sampler, cut_sampled_row row) {
    uint32_t slot = (uint32_t)sampler->rows.count;
    CUT_PUSH(sampler->rows, row);
    CUT_PUSH(sampler->heap, slot);
    size_t place = slot;
    for (; place > 0 && hash_at(sampler, (place - 1) / 2) < row.hash; place = (place - 1) / 2)
        sampler->heap.items[place] = sampler->heap.items[(place - 1) / 2];
    return sampler->heap.items[place] = slot;
}

static uint32_t replace_greatest(cut_sampler *sampler, cut_sampled_row row) {
    uint32_t slot = sampler->heap.items[0];
    sampler->rows.items[slot] = row;
    size_t place = 0;
    for (size_t child = 1; child < sampler->heap.count; child = 2 * place + 1) {
        if (child + 1 < sampler->heap.count &&
            hash_at(sampler, child + 1) > hash_at(sampler, child))
            child++;
        if (hash_at(sampler, child) <= row.hash) break;
        sampler->heap.items[place] = sampler->heap.items[child];
        place = child;
    }
    return sampler->heap.items[place] = slot;
}

uint32_t cut_sampler_offer(cut_sampler *sampler, cut_sampled_row row) {
    if (sampler->rows.count < sampler->most_rows) return add(sampler, row);
    return row.hash < hash_at(sampler, 0) ? replace_greatest(sampler, row) : CUT_NO_ROW;
}

void cut_sampler_free(cut_sampler *sampler) {
    free(sampler->rows.items);
    free(sampler->heap.items);
}
