#include "engine/eval/overlay.h"

#include "graph/admit.h"
#include "graph/change.h"
#include "state/tables/sort.h"

static bool is_overlaid(const cut_table_use *use) {
    return use->node->holds_events && use->node->above;
}

static cut_runs *runs_of(cut_side *side, size_t bucket, cut_arena *arena) {
    CUT_EACH(known, side->overlay) {
        if (known->bucket == bucket) return &known->runs;
    }
    cut_bucket_runs copy = {.bucket = bucket};
    CUT_EACH(run, side->table.buckets[bucket]) CUT_ARENA_PUSH(arena, copy.runs, *run);
    CUT_ARENA_PUSH(arena, side->overlay, copy);
    return &side->overlay.items[side->overlay.count - 1].runs;
}

static void add_run(cut_side *side, cut_batch row, cut_arena *arena) {
    cut_layout *layout = &side->table.layout;
    const cut_column *key = cut_batch_column(&row, layout->key);
    if (cut_is_null(key, 0)) return;
    cut_batch_put(&row, cut_key_places(key, 1, CUT_COLUMN_PLACE, arena), arena);
    cut_block *block = CUT_ARRAY(arena, cut_block, 1);
    *block = cut_sort_rows(layout, &row, arena);
    cut_runs *runs = runs_of(side, cut_bucket_of(block->keys.places->integer), arena);
    CUT_ARENA_PUSH(arena, *runs, (cut_run){.rows = 1, .is_distinct = true, .memtable = block});
    layout->is_distinct |=
        cut_batch_column(&row, CUT_COLUMN_CHANGE)->cells->integer & CUT_CHANGE_RETRACTS;
}

cut_status cut_overlay_add(cut_program *program, const cut_batch *row, cut_arena *arena,
                           cut_error *err) {
    CUT_EACH(use, program->tables) {
        if (!is_overlaid(use)) continue;
        cut_batch own;
        const char *failure =
            cut_admit_shared(program->plan, use->node, row, arena, &own, &(size_t){0});
        if (failure) return CUT_FAIL(err, CUT_BAD_DATA, "%s: %s", use->node->name, failure);
        if (own.rows > 0) add_run(use->side, own, arena);
    }
    return CUT_OK;
}

void cut_overlay_clear(cut_program *program) {
    CUT_EACH(use, program->tables) {
        if (use->side->overlay.count == 0) continue;
        use->side->overlay = (__typeof__(use->side->overlay)){0};
        cut_store_point_table(program->store, use->node, use->kind, &use->side->table);
    }
}
