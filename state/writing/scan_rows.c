/* Reads one of a writer's own tables, without committing it. */
#include "state/writing/parts.h"

static cut_status scan_pages(cut_writer *writer, const cut_open_table *table, const cut_scan *scan,
                             cut_error *err) {
    cut_arena arena = {0};
    cut_store *view = cut_writer_view(writer);
    cut_table viewed = cut_store_table(view, writer->plan, table->node, table->name.kind, &arena);
    viewed.layout.changes = (cut_change_log){0};
    cut_status status = cut_table_scan(&viewed, NULL, scan, err);
    cut_store_free(view);
    cut_arena_free(&arena);
    return status;
}

static cut_status scan_unsorted(cut_writer *writer, cut_open_table *table, const cut_scan *scan,
                                cut_error *err) {
    cut_sorter *sorter = cut_sorter_new(&table->layout, false, writer->spill, &writer->limits);
    cut_status status = cut_feeder_flush(&table->feeder, &table->unsorted, err);
    for (size_t bucket = 0; status == CUT_OK && bucket < CUT_BUCKETS; bucket++) {
        if (!table->unsorted.has_rows[bucket]) continue;
        cut_bucket sorted;
        status = cut_unsorted_buffer_sort(&table->unsorted, bucket, sorter, &sorted, err);
        if (status == CUT_OK) status = cut_scan_bucket(scan, sorted, NULL, err);
    }
    cut_sorter_free(sorter);
    return status;
}

cut_status cut_writer_scan(cut_writer *writer, const cut_node *node, cut_table_kind kind,
                           const cut_scan *scan, cut_error *err) {
    cut_open_table *table = cut_writer_table(writer, node, kind);
    if (writer->is_live) return scan_pages(writer, table, scan, err);
    cut_status status = cut_writer_finish_flush(writer, err);
    if (status == CUT_OK) status = cut_packer_finish(&writer->packer, err);
    if (status == CUT_OK) status = scan_pages(writer, table, scan, err);
    return status == CUT_OK ? scan_unsorted(writer, table, scan, err) : status;
}
