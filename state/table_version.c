#include "state/table_version.h"

static uint64_t hold_all(cut_table_version *version, const cut_generations *generations) {
    uint64_t rows = 0;
    CUT_EACH(generation, *generations) {
        CUT_PUSH(version->generations, cut_generation_hold(*generation));
        rows += (*generation)->rows;
    }
    return rows;
}

cut_table_version *cut_table_version_new(const cut_generations *paged,
                                         const cut_generations *tail) {
    cut_table_version *version = cut_alloc(1, sizeof *version);
    version->holders = 1;
    version->rows = hold_all(version, paged);
    version->tail_rows = hold_all(version, tail);
    version->rows += version->tail_rows;

    size_t count = version->generations.count;
    version->runs = cut_resize(NULL, CUT_BUCKETS * count, sizeof(cut_run));
    for (size_t bucket = 0; bucket < CUT_BUCKETS; bucket++) {
        cut_runs *runs = &version->buckets[bucket];
        runs->items = version->runs + bucket * count;
        CUT_EACH(generation, version->generations) {
            if ((*generation)->runs[bucket].rows > 0)
                runs->items[runs->count++] = (*generation)->runs[bucket];
        }
    }
    return version;
}

void cut_table_version_release(cut_table_version *version) {
    if (!version || --version->holders > 0) return;
    cut_generations_release(&version->generations);
    free(version->runs);
    free(version);
}
