/* cli/commands.c: each command as calls of cutline.h, with its help. */
#include "api/inspection.h"
#include "api/session.h"
#include "base/file.h"
#include "base/timestamp.h"
#include "cli/command.h"
#include "cli/terminal.h"

#include <jansson.h>
#include <stdio.h>
#include <unistd.h>

cutline_status cut_print(const char *text) {
    return (cutline_status)cut_file_write(STDOUT_FILENO, cut_bytes_of_text(text), "the output",
                                          cut_thread_error());
}

static cutline_status print_and_free(cutline_status status, char *text) {
    if (status == CUTLINE_OK) status = cut_print(text);
    cutline_text_free(text);
    return status;
}

static cutline_status run_plan(const cut_invocation *call) {
    cutline_graph *graph = NULL;
    char *text = NULL;
    cutline_status status = cutline_graph_load(call->operands.items[0], &graph);
    if (status == CUTLINE_OK) status = cutline_plan(graph, call->options, &text);
    status = print_and_free(status, text);
    if (status == CUTLINE_OK && cut_plan_of(graph)->replay.differences.count > 0)
        status = CUT_FAIL(cut_thread_error(), CUTLINE_BAD_DATA,
                          "the plan in %s differs from its replay; the text and json formats list "
                          "how, and --save makes a new one",
                          call->operands.items[0]);
    cutline_graph_free(graph);
    return status;
}

static void report_ingest(const char *summary, int64_t start_us) {
    json_t *totals = json_loads(summary, 0, NULL);
    cut_terminal_finish(CUTLINE_OK);
    json_int_t records = json_integer_value(json_object_get(totals, "records"));
    json_int_t rows = json_integer_value(json_object_get(totals, "rows"));
    (void)fprintf(stderr, "read %lld new record%s and stored %lld row%s in %.1f s\n", records,
                  records == 1 ? "" : "s", rows, rows == 1 ? "" : "s",
                  (double)(cut_steady_us() - start_us) / 1e6);
    json_int_t keyless = json_integer_value(json_object_get(totals, "keyless"));
    if (keyless > 0)
        (void)fprintf(stderr, "%lld of the records had no key, and so belong to no entity\n",
                      keyless);
    json_decref(totals);
}

static cutline_status run_ingest(const cut_invocation *call) {
    cutline_graph *graph = NULL;
    char *summary = NULL;
    int64_t start_us = cut_steady_us();
    cutline_status status = cutline_graph_load(call->operands.items[0], &graph);
    if (status == CUTLINE_OK) status = cutline_ingest(graph, call->store, call->options, &summary);
    if (status == CUTLINE_OK) report_ingest(summary, start_us);
    cutline_text_free(summary);
    cutline_graph_free(graph);
    return status;
}

void cut_allow_unfinished(const cut_invocation *call) {
    (void)cutline_options_set(call->session_options, "stale", NULL);
}

static cutline_status with_session(const cut_invocation *call,
                                   cutline_status (*use)(const cut_invocation *call,
                                                         cutline_session *session)) {
    cutline_session *session = NULL;
    cutline_status status = cutline_session_open(call->store, call->session_options, &session);
    if (status == CUTLINE_OK) status = use(call, session);
    cutline_session_free(session);
    return status;
}

static bool prints_to_terminal(const cut_invocation *call) {
    return !cut_has_option(call->options, CUT_OPTION_OUTPUT) && isatty(STDOUT_FILENO);
}

static cutline_status export_snapshot(const cut_invocation *call, cutline_session *session) {
    if (prints_to_terminal(call)) cut_terminal_hide_progress();
    return cutline_export(session, call->options, NULL);
}

static cutline_status answer_query(const cut_invocation *call, cutline_session *session) {
    bool has_format = call->options->given & CUT_OUTPUT_OPTIONS;
    if (prints_to_terminal(call) && has_format) cut_terminal_hide_progress();
    if (prints_to_terminal(call) && !has_format)
        (void)cutline_options_set(call->options, "format", "table");
    return cutline_query(session, call->operands.items[0], call->options, NULL);
}

static cutline_status look_up(const cut_invocation *call, cutline_session *session) {
    bool has_cuts = cut_has_option(call->options, CUT_OPTION_CUT) ||
                    cut_plan_has_events(cut_session_plan(session));
    /* All of the keys get the same moment. */
    cutline_status status =
        has_cuts ? CUTLINE_OK : cutline_options_set(call->options, "cut", "now");
    call->options->given &= ~CUT_ONLY(ROW); /* The library takes a row as an argument. */
    CUT_EACH(row, call->options->rows) {
        const char *json = NULL;
        if (status == CUTLINE_OK) status = cutline_get_row(session, *row, call->options, &json);
        if (status == CUTLINE_OK) status = cut_print(json);
    }
    return status == CUTLINE_OK
               ? cut_session_get_all(session, call->operands, call->options, cut_print)
               : status;
}

static cutline_status show_status(const cut_invocation *call, cutline_session *session) {
    char *text = NULL;
    cutline_status status = cutline_session_status(session, call->options, &text);
    return print_and_free(status, text);
}

static cutline_status list_rejects(const cut_invocation *call, cutline_session *session) {
    return cutline_rejects(session, call->options, NULL);
}

static cutline_status push_down(const cut_invocation *call) {
    cutline_options *for_store = call->session_options;
    cutline_graph *graph = NULL;
    cutline_status status =
        (cutline_status)cut_options_check(&for_store, 0, "a pushdown", cut_thread_error());
    if (prints_to_terminal(call)) cut_terminal_hide_progress();
    if (status == CUTLINE_OK) status = cutline_graph_load(call->operands.items[0], &graph);
    if (status == CUTLINE_OK) status = cutline_pushdown(graph, call->options, NULL);
    cutline_graph_free(graph);
    return status;
}

static cutline_status run_export(const cut_invocation *call) {
    if (cut_has_option(call->options, CUT_OPTION_PUSHDOWN)) return push_down(call);
    return with_session(call, export_snapshot);
}
static cutline_status run_query(const cut_invocation *call) {
    return with_session(call, answer_query);
}
static cutline_status run_get(const cut_invocation *call) { return with_session(call, look_up); }
static cutline_status run_status(const cut_invocation *call) {
    cut_allow_unfinished(call);
    return with_session(call, show_status);
}
static cutline_status run_rejects(const cut_invocation *call) {
    if (cut_has_option(call->options, CUT_OPTION_CLEAR)) return cut_run_clear_rejects(call);
    cut_allow_unfinished(call);
    return with_session(call, list_rejects);
}

const cut_command cut_commands[] = {
    {"plan", "Check a graph, and print its steps and output columns. Reads no data.", "GRAPH",
     false, false, CUT_PLAN_OPTIONS | CUT_SQL_PLAN_OPTIONS, run_plan,
     "Formats: text (the default), json, dot, svg, or sql.\n"
     "The format sql needs a --dialect, and takes the cuts of an export.\n"
     "GRAPH may also be a saved plan or a store, whose plan is replayed and compared.\n\n"
     "Example:\n"
     "  cutline plan graph.yaml --slice-percent 1\n"},
    {"ingest", "Read every source up to its present end into a store.", "GRAPH", false, true,
     CUT_INGEST_OPTIONS, run_ingest,
     "A second run reads only what is new. A wider slice than the store's widens the store.\n\n"
     "Example:\n"
     "  cutline ingest graph.yaml --store shop.store\n"},
    {"run",
     "Follow the sources, answer lookups over HTTP, and keep the graph's outputs up to date.",
     "GRAPH", false, true, CUT_RUN_OPTIONS, cut_run_service,
     "It logs JSON lines to standard error, and stops cleanly on SIGTERM or Ctrl-C.\n"
     "On SIGHUP it takes on its graph, tokens and certificate anew, and does not stop.\n"
     "Its workbench is at /, and its API is described at /openapi.json.\n"
     "If the graph has `workers`, it joins their group.\n\n"
     "Example:\n"
     "  cutline run graph.yaml --store shop.store\n"},
    {"export", "Write features and labels at one cut, at several, or along a spine.", NULL, false,
     true, CUT_EXPORT_OPTIONS | CUT_SESSION_OPTIONS | CUT_ONLY(PUSHDOWN), run_export,
     "Formats: csv (the default), jsonl, avro, parquet, arrow or table; -o goes by its extension.\n"
     "With no cut, it takes the graph's cut_date, or else now.\n"
     "With `grain: event`, it writes a row for each event, or for those from --from to --to.\n\n"
     "Example:\n"
     "  cutline export --store shop.store --from 2025-01-01 --to 2025-06-01 --every 30d -o "
     "train.csv\n"
     "  cutline export --pushdown graph.yaml --cut 2025-06-01 -o train.parquet\n"},
    {"get", "Print the features of some entities, one JSON object a line.", "KEY", true, true,
     CUT_GET_OPTIONS | CUT_SESSION_OPTIONS | CUT_ONLY(ROW), run_get,
     "With no cut, it takes now. Put -- before a key that starts with two dashes.\n\n"
     "Example:\n"
     "  cutline get --store shop.store --cut 2025-01-01 17 42\n"
     "  cutline get --store pay.store --row '{\"card_id\": 17, \"amount\": 9.5}'\n"},
    {"query", "Pick from the snapshot, or compute a new reduction, in SQL.", "SQL", false, true,
     CUT_QUERY_OPTIONS | CUT_SESSION_OPTIONS, run_query,
     "Formats: table (the default on a terminal), csv (elsewhere), jsonl, avro, parquet or "
     "arrow.\n\n"
     "Example:\n"
     "  cutline query --store shop.store --slice-percent 1 \\\n"
     "    'select customer_id, max(amount) from orders group by customer_id'\n"},
    {"explain", "Show why a value is what it is: its SQL, its window and the rows that made it.",
     "KEY COLUMN", false, true,
     CUT_INSPECTION_OPTIONS | CUT_SESSION_OPTIONS | CUT_LABEL_OPTIONS | CUT_ONLY(CUT) |
         CUT_ONLY(LIMIT),
     cut_run_inspection,
     "Formats: text (the default) or json. With no cut, it takes now.\n\n"
     "Example:\n"
     "  cutline explain --store shop.store --cut 2025-01-01 17 ord_spend_30d\n"},
    {"shell", "Run queries one after another, with a default slice and cut.", NULL, false, true,
     CUT_DEFAULT_OPTIONS | CUT_ONLY(COMPLETE_UNTIL) | CUT_SESSION_OPTIONS, cut_run_shell,
     "Inside it, \\? lists its commands.\n\n"
     "Example:\n"
     "  cutline shell --store shop.store --slice-percent 1\n"},
    {"profile", "Show how each feature is spread at each cut, and how far it has moved.", NULL,
     false, true,
     CUT_INSPECTION_OPTIONS | CUT_SESSION_OPTIONS | CUT_CUTS_OPTIONS | CUT_LABEL_OPTIONS |
         CUT_SLICE_OPTIONS | CUT_ONLY(COLUMNS),
     cut_run_inspection,
     "Formats: text (the default) or json, which also has histograms and more quantiles.\n"
     "With `grain: event`, the cuts are the bounds of periods of events.\n\n"
     "Example:\n"
     "  cutline profile --store shop.store --from 2025-01-01 --to 2025-06-01 --every 1mo\n"},
    {"audit", "Look for features that leak the future, or may mislead a model.", NULL, false, true,
     CUT_INSPECTION_OPTIONS | CUT_SESSION_OPTIONS | CUT_CUTS_OPTIONS | CUT_LABEL_OPTIONS |
         CUT_SLICE_OPTIONS,
     cut_run_inspection,
     "Formats: text (the default) or json.\n"
     "Give it the cuts of your training set. It exits with status 1 if it finds a leak.\n\n"
     "Example:\n"
     "  cutline audit --store shop.store --from 2025-01-01 --to 2025-06-01 --every 1mo\n"},
    {"diff", "Show which values a change to the graph would alter, and for whom.", "NEW_GRAPH",
     false, true,
     CUT_INSPECTION_OPTIONS | CUT_SESSION_OPTIONS | CUT_CUTS_OPTIONS | CUT_LABEL_OPTIONS |
         CUT_SLICE_OPTIONS | CUT_ONLY(LIMIT),
     cut_run_inspection,
     "Formats: text (the default) or json, which has up to --limit examples for each column.\n"
     "The store stays as it is. If its rows cannot answer, both graphs read the sources again.\n\n"
     "Example:\n"
     "  cutline diff --store shop.store new.yaml --cut 2025-01-01 --slice-percent 10\n"},
    {"replay", "Check that the rows which a service has logged were right when it served them.",
     "[LOG]", false, true,
     CUT_INSPECTION_OPTIONS | CUT_SESSION_OPTIONS | CUT_SLICE_OPTIONS | CUT_ONLY(FROM) |
         CUT_ONLY(TO) | CUT_ONLY(LIMIT),
     cut_run_inspection,
     "Formats: text (the default) or json.\n"
     "LOG is a folder or one of its files, and by default the graph's own. --from and --to go by\n"
     "the time of serving. It exits with status 1 if a row was wrong.\n\n"
     "Example:\n"
     "  cutline replay --store shop.store served/\n"},
    {"status", "Show what a store holds, and how far each source was read.", NULL, false, true,
     CUT_ONLY(FORMAT) | CUT_CALLER_OPTIONS, run_status,
     "Formats: text (the default) or json, which also has each file's and partition's position.\n\n"
     "Example:\n"
     "  cutline status --store shop.store\n"},
    {"rejects", "List the quarantined records, each with its place and its reason.", NULL, false,
     true,
     CUT_OUTPUT_OPTIONS | CUT_ONLY(ROLE) | CUT_ONLY(CLEAR) | CUT_ONLY(TOKEN_FILE) |
         CUT_ONLY(TLS_CA),
     run_rejects,
     "Formats: jsonl (the default), csv, avro, parquet, arrow or table.\n\n"
     "Example:\n"
     "  cutline rejects --store shop.store --format table\n"},
    {"verify", "Check every checksum, and each stored aggregate against its rows.", NULL, false,
     true, CUT_ONLY(MEMORY), cut_run_verify,
     "Example:\n"
     "  cutline verify --store shop.store\n"},
    {"backup", "Copy a store, even a running one, to a new folder, and verify the copy.", "FOLDER",
     false, true, CUT_ONLY(MEMORY), cut_run_backup,
     "The copy is itself a store.\n\n"
     "Example:\n"
     "  cutline backup --store shop.store backups/monday\n"},
    {"restore", "Make a new store from a backup, and verify it.", "BACKUP", false, true,
     CUT_ONLY(MEMORY), cut_run_restore,
     "The next ingest or run reads on from where the backup was made.\n\n"
     "Example:\n"
     "  cutline restore --store shop.store backups/monday\n"},
    {"forget", "Erase some entities from a store, even a running one.", "KEY", true, true,
     CUT_ONLY(MEMORY) | CUT_ONLY(BY) | CUT_ONLY(TOKEN_FILE) | CUT_ONLY(TLS_CA), cut_run_forget,
     "It rewrites the tables that hold them, so give many keys at once.\n\n"
     "Example:\n"
     "  cutline forget --store shop.store 17 42\n"
     "  cutline forget --store pay.store --by payments.card_id 17\n"},
    {"discover", "Sample files, topics and databases, and write a first graph for them.", "URI",
     true, false, CUT_DISCOVER_OPTIONS, cut_run_discover,
     "With no -o, it prints the graph. It never writes over a file.\n\n"
     "Example:\n"
     "  cutline discover data/ --label orders -o graph.yaml\n"},
    {"ui", "Open the workbench in a browser, to draft, edit and look into a graph.",
     "[GRAPH | DIR]", false, true, CUT_ONLY(SLICE_PERCENT) | CUT_ONLY(MEMORY) | CUT_ONLY(LISTEN),
     cut_run_ui,
     "GRAPH need not exist yet. DIR is a store, or a folder of data whose graph is "
     "DIR/graph.yaml.\n"
     "It previews on a slice of the sources, or on the rows of --store where those will do.\n"
     "It listens only on loopback, at port 7071 if that is free.\n\n"
     "Example:\n"
     "  cutline ui data/\n"
     "  cutline ui graph.yaml --store shop.store\n"},
    {"tune", "Search for the features that predict a graph's label, and write a small graph.",
     "GRAPH", false, false, 0, NULL,
     "It is a part of the Python package, where `python -m cutline tune --help` lists its "
     "flags.\n\n"
     "Example:\n"
     "  cutline tune graph.yaml --budget 10m -o tuned.yaml\n"},
    {"demo", "Run a small shop's events through Kafka into a churn table.", NULL, false, false, 0,
     cut_run_demo,
     "It needs no broker, and leaves its files in a new temporary folder.\n\n"
     "Example:\n"
     "  cutline demo\n"},
    {"completions", "Print a script with which a shell completes commands and flags.", "SHELL",
     false, false, 0, cut_run_completions,
     "SHELL is bash, zsh or fish.\n\n"
     "Example:\n"
     "  cutline completions fish > ~/.config/fish/completions/cutline.fish\n"},
    {0},
};
