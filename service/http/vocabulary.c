/* service/http/vocabulary.c: what messages call options and commands in an answer. */
#include "service/http/routes.h"

cut_term_name cut_name_in_http(const char *term) {
    static const char *const names[] = {"--changed-since",
                                        "changed_since=", //
                                        "--columns",
                                        "columns=", //
                                        "--complete-until",
                                        "complete_until=", //
                                        "--cut",
                                        "cut=", //
                                        "--every",
                                        "every=", //
                                        "--limit",
                                        "limit=", //
                                        "--from",
                                        "from=", //
                                        "--history",
                                        "history=true", //
                                        "--max-age",
                                        "max_age=", //
                                        "--no-labels",
                                        "no_labels=true", //
                                        "--slice-key",
                                        "slice_keys=", //
                                        "--slice-keys",
                                        "slice_keys=", //
                                        "--slice-percent",
                                        "slice_percent=", //
                                        "--stale",
                                        "stale=ok", //
                                        "--to",
                                        "to=", //
                                        "cutline status",
                                        "/v1/status", //
                                        NULL};
    return cut_vocabulary_look_up(names, term);
}
