/* cli/help.c: what --help prints. */
#include "cli/command.h"

const char *const cut_flag_help[CUT_OPTIONS][2] = {
    [CUT_OPTION_SLICE_PERCENT] = {"--slice-percent P",
                                  "only this share of the entities, from 0.1 to 100"},
    [CUT_OPTION_SLICE_KEYS] = {"--slice-keys A,B", "only these entities"},
    [CUT_OPTION_SLICE_KEY] = {"--slice-key KEY",
                              "only this entity, whose key may hold commas; may be repeated"},
    [CUT_OPTION_SLICE_KEYS_FILE] = {"--slice-keys-file FILE",
                                    "only the entities in a file, one a line"},
    [CUT_OPTION_CUT] = {"--cut T",
                        "such as 2025-01-31 in the graph's zone, 2025-01-31T12:00:00Z or now"},
    [CUT_OPTION_FROM] = {"--from T", "the first of a range of cuts, or of the events' dates"},
    [CUT_OPTION_TO] = {"--to T", "the last that it may reach"},
    [CUT_OPTION_EVERY] = {"--every DURATION", "the step between them, such as 7d or 1mo"},
    [CUT_OPTION_SPINE] = {"--spine FILE",
                          "a CSV or Parquet file of requests, or of keys with a cut_date"},
    [CUT_OPTION_OUTPUT] = {"-o, --output FILE", "write to a file, and not to standard output"},
    [CUT_OPTION_FORMAT] = {"--format NAME", "one of the formats below"},
    [CUT_OPTION_MEMORY] = {"--memory SIZE", "the memory budget; 512MiB unless given"},
    [CUT_OPTION_CHANGED_SINCE] =
        {"--changed-since T", "only the entities that gained, changed or lost a row since then"},
    [CUT_OPTION_BATCH] = {"--batch NAME", "the name that given tables are remembered by"},
    [CUT_OPTION_COLUMNS] = {"--columns A,B", "only these columns, after the cut and the key"},
    [CUT_OPTION_REBUILD] = {"--rebuild NODE", "first read this node afresh; may be repeated"},
    [CUT_OPTION_KEEP_BOTH] =
        {"--keep-both NODE",
         "keep its old records beside those that replace them; may be repeated"},
    [CUT_OPTION_COMPLETE_UNTIL] =
        {"--complete-until T",
         "the data is whole up to then, so labels that end by then are known"},
    [CUT_OPTION_STALE] = {"--stale", "read the store even though its ingest has not finished"},
    [CUT_OPTION_MAX_AGE] = {"--max-age DURATION", "fail if a group is further behind its sources"},
    [CUT_OPTION_ROW] = {"--row JSON", "score this request, in the place of keys; may be repeated"},
    [CUT_OPTION_BY] = {"--by NODE.COLUMN",
                       "erase the rows that have one of the KEYs in this column"},
    [CUT_OPTION_LIMIT] = {"--limit N", "how many to list of each kind; 100 unless given"},
    [CUT_OPTION_CLEAR] = {"--clear", "erase them from the store, and list none"},
    [CUT_OPTION_LISTEN] = {"--listen HOST:PORT",
                           "where to answer HTTP; for `run`, 127.0.0.1:7070 by default"},
    [CUT_OPTION_TOKEN_FILE] = {"--token-file FILE",
                               "bearer tokens, each with any role, +write, +metrics or +reload"},
    [CUT_OPTION_TLS_CERT] = {"--tls-cert FILE", "a PEM certificate chain, to answer HTTPS"},
    [CUT_OPTION_TLS_KEY] = {"--tls-key FILE", "its private key"},
    [CUT_OPTION_ACCESS_LOG] = {"--access-log FILE", "add a line of JSON to it for each request"},
    [CUT_OPTION_DRIFT_BASELINE] = {"--drift-baseline WHEN",
                                   "a cut to compare with, or how long ago; 7d unless given"},
    [CUT_OPTION_DRIFT_EVERY] = {"--drift-every DURATION",
                                "the time between samples; 1m unless given"},
    [CUT_OPTION_ROLE] = {"--role NAME", "leave out what this role may not read"},
    [CUT_OPTION_SAVE] = {"--save FILE", "also keep the plan, to run or replay elsewhere"},
    [CUT_OPTION_LINEAGE] = {"--lineage COLUMN", "show only where this column comes from"},
    [CUT_OPTION_PARENT] = {"--parent TABLE", "the table whose rows are the entities"},
    [CUT_OPTION_LABEL] = {"--label WHAT", "what to predict: TABLE, TABLE.COLUMN or 'TABLE: SQL'"},
    [CUT_OPTION_LABEL_PERIOD] = {"--label-period TIME", "how far ahead it looks, such as 30d"},
    [CUT_OPTION_HOPS] = {"--hops N", "how many edges from the parent to follow; 3 unless given"},
    [CUT_OPTION_STATIC] = {"--static A,B", "undated tables whose rows hold at all times"},
    [CUT_OPTION_CONNECTION] = {"--connection FILE",
                               "a YAML file of `kafka` and `registry` settings"},
    [CUT_OPTION_DIALECT] = {"--dialect NAME",
                            "duckdb, postgres, redshift, snowflake or databricks"},
    [CUT_OPTION_SHARD] = {"--shard I/N", "only the Ith of N equal ranges of entities, from 0"},
    [CUT_OPTION_ADVERTISE] = {"--advertise HOST:PORT", "where the other workers reach this one"},
    [CUT_OPTION_TLS_CA] = {"--tls-ca FILE", "the PEM certificates to trust when calling workers"},
    [CUT_OPTION_PER_SHARD] = {"--per-shard",
                              "write a folder, with a file for each of a group's shards"},
    [CUT_OPTION_PUSHDOWN] = {"--pushdown",
                             "have the warehouse compute it, from GRAPH and with no store"},
    [CUT_OPTION_SPREADSHEET] = {"--spreadsheet", "write CSV in which no text can act as a formula"},
    [CUT_OPTION_RETRY_REJECTS] = {"--retry-rejects", "first try the quarantined records again"},
    [CUT_OPTION_NO_LABELS] = {"--no-labels", "leave out labels, and the filters that read them"},
    [CUT_OPTION_FINAL_ONLY] = {"--final-only", "leave out cuts whose labels may still change"},
    [CUT_OPTION_HISTORY] = {"--history",
                            "a row for each entity and event, with the value just after it"},
};

static void describe_command(const cut_command *command, cut_buffer *text) {
    const char *store = cut_command_needs_nothing(command) ? " [--store DIR]" : " --store DIR";
    cut_buffer_printf(text, "%s\n\nUsage: cutline %s%s%s%s%s%s\n\n", command->summary,
                      command->name, command->needs_store ? store : "",
                      command->options ? " [FLAGS]" : "", command->operand ? " " : "",
                      command->operand ? command->operand : "",
                      command->repeats_operand ? "..." : "");
    for (int option = 0; option < CUT_OPTIONS; option++) {
        if (command->options >> option & 1)
            cut_buffer_printf(text, "  %-24s%s\n", cut_flag_help[option][0],
                              cut_flag_help[option][1]);
    }
    cut_buffer_printf(text, "%s%s", command->options ? "\n" : "", command->help);
}

static void list_commands(cut_buffer *text) {
    cut_buffer_add_text(text,
                        "Cutline computes per-entity features and labels from events, exactly, "
                        "at any cut date.\n\nUsage: cutline COMMAND [FLAGS]\n\n");
    for (const cut_command *command = cut_commands; command->name; command++)
        cut_buffer_printf(text, "  %-13s%s\n", command->name, command->summary);
    cut_buffer_add_text(text, "\nEach command has --help, and `cutline --version` names the "
                              "release.\nTo see it work, run:\n  cutline demo\n");
}

cutline_status cut_print_help(const cut_command *command) {
    cut_buffer text = {0};
    if (command) {
        describe_command(command, &text);
    } else {
        list_commands(&text);
    }
    cutline_status status = cut_print(cut_buffer_text(&text));
    cut_buffer_free(&text);
    return status;
}
