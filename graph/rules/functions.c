#include "graph/rules/functions.h"

#include "base/memory.h"
#include "base/suggest.h"
#include "graph/secrets.h"

#include <string.h>

static void suggest(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *typed = (const char *)sqlite3_value_text(values[0]);
    const char *given = (const char *)sqlite3_value_text(values[1]);
    if (!typed || !given) return;
    char *choices = cut_copy_text(given);
    cut_suggestion suggestion = {.typed = typed};
    for (char *rest = choices; rest;) cut_suggestion_consider(&suggestion, strsep(&rest, "\n"));
    cut_error hint = {""};
    cut_suggestion_append(&suggestion, &hint);
    sqlite3_result_text(context, cut_copy_text(hint.message), -1, free);
    free(choices);
}

static void is_written_out(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *value = (const char *)sqlite3_value_text(values[0]);
    sqlite3_result_int(context, value && cut_is_written_out(cut_bytes_of_text(value)));
}

static void holds_secret(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    const char *address = (const char *)sqlite3_value_text(values[0]);
    sqlite3_result_int(context, address && cut_address_holds_secret(address));
}

void cut_add_rule_functions(sqlite3 *connection) {
    sqlite3_create_function(connection, "suggest", 2, SQLITE_UTF8, NULL, suggest, NULL, NULL);
    sqlite3_create_function(connection, "is_written_out", 1, SQLITE_UTF8, NULL, is_written_out,
                            NULL, NULL);
    sqlite3_create_function(connection, "holds_secret", 1, SQLITE_UTF8, NULL, holds_secret, NULL,
                            NULL);
}
