#include "ingest/arrow/batches.h"

/* A table that stands for every batch is remembered as one with no name would be, so that it can
 * be given again, or grow, with none. */
#define EVERY_BATCH "*"
#define DEFAULT_BATCH "table"

enum { MOST_LISTED_BYTES = 200 };

static bool is_every_batch(const cut_feed_setup *setup) {
    return strcmp(setup->options.table_name, EVERY_BATCH) == 0;
}

static const char *own_batch(const cut_feed_setup *setup) {
    return is_every_batch(setup) ? DEFAULT_BATCH : setup->options.table_name;
}

const char *cut_batch_stream_name(const cut_feed_setup *setup, cut_arena *arena) {
    return cut_arena_printf(arena, CUT_TABLE_SCHEME "%s", own_batch(setup));
}

/* The first few other batches that have rows; empty if there is none. */
static cut_error list_other_batches(const cut_feed_setup *setup, const cut_streams *streams) {
    cut_buffer list = {0};
    CUT_EACH(stream, *streams) {
        if (!cut_names_table(stream->name) || stream->is_retired || stream->next <= 1) continue;
        const char *batch = stream->name + strlen(CUT_TABLE_SCHEME);
        cut_quoted quoted = cut_quote(cut_bytes_of_text(batch));
        if (strcmp(batch, own_batch(setup)) == 0 || strstr(cut_buffer_text(&list), quoted.text))
            continue;
        if (list.size > MOST_LISTED_BYTES) {
            cut_buffer_add_text(&list, " and more");
            break;
        }
        cut_buffer_printf(&list, "%s%s", list.size > 0 ? ", " : "", quoted.text);
    }
    cut_error text;
    cut_error_set(&text, "%s", cut_buffer_text(&list));
    cut_buffer_free(&list);
    return text;
}

cut_status cut_check_rebuilt_batches(const cut_feed_setup *setup, cut_error *err) {
    if (!setup->options.replaced || is_every_batch(setup)) return CUT_OK;
    cut_error others = list_other_batches(setup, setup->options.replaced);
    if (!*others.message) return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "a rebuild drops all of the node's rows, and it also has those of the batch "
                    "names %s; give one table with every row that it should have, and say so with "
                    "--batch %s",
                    others.message, EVERY_BATCH);
}

cut_status cut_refuse_changed_batch(const cut_feed_setup *setup, int64_t rows, cut_error *err) {
    cut_error others = list_other_batches(setup, setup->streams);
    if (!*others.message)
        return CUT_FAIL(
            err, CUT_BAD_DATA,
            "the table does not start with the %ld rows that were read before under its name, or "
            "the node has gained or lost columns since; to add other rows give only those, under "
            "another batch name, and to replace them use --rebuild %s",
            (long)rows, setup->node->name);
    return CUT_FAIL(err, CUT_BAD_DATA,
                    "the table does not start with the %ld rows that were read before under its "
                    "name; to add other rows give it another batch name. To correct them, give one "
                    "table that also has the rows of %s, with --rebuild %s and --batch %s",
                    (long)rows, others.message, setup->node->name, EVERY_BATCH);
}
