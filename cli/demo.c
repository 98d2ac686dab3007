/* cli/demo.c: the whole job on a generated shop, from Kafka to a churn table. */
#include "base/file.h"
#include "cli/command.h"
#include "cli/demo_shop.h"
#include "cli/terminal.h"

#include <errno.h>
#include <stdio.h>

static const char graph_text[] =
    "parent: customers\n"
    "cut_date: 2025-09-01\n"
    "compute_period: 180d\n"
    "label_period: 60d\n\n"
    "nodes:\n"
    "  customers:\n"
    "    source: kafka://${DEMO_BROKER}/customers?schema=customer.avsc\n"
    "    prefix: cust\n"
    "    primary_key: id\n"
    "    date_key: joined\n"
    "    columns: {id: int, country: string, joined: timestamp}\n"
    "    post_join_annotations:\n"
    "      - datediff('day', ord_last_ts, cut_date) as days_idle\n"
    "      - ord_next_orders = 0 as churned\n"
    "    post_join_filters:\n"
    "      - ord_count > 0\n"
    "  orders:\n"
    "    source: kafka://${DEMO_BROKER}/orders?schema=order.avsc\n"
    "    prefix: ord\n"
    "    date_key: ts\n"
    "    columns: {customer_id: int, amount: float, status: string, ts: timestamp}\n"
    "    reduce:\n"
    "      - count(*) as count\n"
    "      - max(ts) as last_ts\n"
    "      - select: round(sum(amount) filter (where status = 'paid'), 2) as spend\n"
    "        windows: [30d, 90d]\n"
    "    labels:\n"
    "      - count(*) as next_orders\n\n"
    "edges:\n"
    "  - {from: customers.id, to: orders.customer_id}\n";

static const char churn_query[] =
    "select cust_id, cust_country, ord_count, ord_spend_30d, ord_spend_90d, cust_days_idle, "
    "cust_churned from features order by cust_id limit 10";

static cut_status write_files(const char *folder, cut_arena *arena, cut_error *err) {
    const char *const files[][2] = {{"graph.yaml", graph_text},
                                    {"customer.avsc", cut_demo_customer_schema},
                                    {"order.avsc", cut_demo_order_schema}};
    for (size_t i = 0; i < CUT_COUNT_OF(files); i++) {
        const char *path = cut_arena_printf(arena, "%s/%s", folder, files[i][0]);
        FILE *file = fopen(path, "we");
        bool is_written = file && fputs(files[i][1], file) >= 0;
        if (!file || fclose(file) != 0 || !is_written)
            return cut_fail_with_errno(err, "write", path);
    }
    return CUT_OK;
}

static cutline_status ingest_shop(const char *folder, const char *store, cutline_options *options,
                                  cut_arena *arena) {
    cut_demo_shop shop;
    cutline_graph *graph = NULL;
    char *summary = NULL;
    cutline_status status = (cutline_status)cut_demo_shop_open(&shop, cut_thread_error());
    if (status == CUTLINE_OK) {
        setenv("DEMO_BROKER", shop.address, 1);
        status = cut_print(cut_arena_printf(arena,
                                            "Produced %ld customers and %ld orders, as Avro, to a "
                                            "Kafka broker inside this process.\n",
                                            shop.customers, shop.orders));
    }
    if (status == CUTLINE_OK)
        status = cutline_graph_load(cut_arena_printf(arena, "%s/graph.yaml", folder), &graph);
    if (status == CUTLINE_OK) status = cutline_ingest(graph, store, options, &summary);
    cutline_text_free(summary);
    cutline_graph_free(graph);
    cut_demo_shop_close(&shop);
    cut_terminal_finish(CUTLINE_OK);
    return status;
}

static cutline_status show_churn(const char *store, cutline_options *options) {
    cutline_session *session = NULL;
    cutline_status status =
        cut_print("Ingested them. At the cut 2025-09-01, features see only the 180 days before "
                  "it,\nand the label, cust_churned, sees only the 60 days after it:\n\n");
    if (status == CUTLINE_OK) status = cutline_session_open(store, NULL, &session);
    if (status == CUTLINE_OK) status = cutline_options_set(options, "format", "table");
    if (status == CUTLINE_OK) status = cutline_query(session, churn_query, options, NULL);
    cutline_session_free(session);
    return status;
}

static cutline_status suggest_next(const char *folder, const char *store, cut_arena *arena) {
    const char *program =
        strcmp(program_invocation_short_name, "cutline") == 0 ? program_invocation_name : "cutline";
    return cut_print(cut_arena_printf(
        arena,
        "\nThe store stays in %s. Try next:\n"
        "  cat %s/graph.yaml\n"
        "  %s get --store %s --cut 2025-06-15 1 2\n"
        "  %s export --store %s --from 2025-03-01 --to 2025-10-01 --every 30d -o train.csv\n"
        "  %s shell --store %s\n"
        "  %s ui %s/graph.yaml --store %s\n",
        store, folder, program, store, program, store, program, store, program, folder, store));
}

cutline_status cut_run_demo(const cut_invocation *call) {
    cut_arena *arena = &call->options->arena;
    const char *temporary = getenv("TMPDIR");
    char *folder = cut_arena_printf(arena, "%s/cutline-demo-XXXXXX",
                                    temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return (cutline_status)cut_fail_with_errno(cut_thread_error(), "make", folder);
    const char *store = cut_arena_printf(arena, "%s/store", folder);
    cutline_status status = (cutline_status)write_files(folder, arena, cut_thread_error());
    if (status == CUTLINE_OK) status = ingest_shop(folder, store, call->options, arena);
    if (status == CUTLINE_OK) status = show_churn(store, call->options);
    return status == CUTLINE_OK ? suggest_next(folder, store, arena) : status;
}
