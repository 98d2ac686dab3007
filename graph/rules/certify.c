#include "graph/rules/certify.h"

#include "graph/facts/sql_files.h"
#include "graph/rules/functions.h"

#include <limits.h>
#include <strings.h>
#include <time.h>

enum { MOST_SECONDS = 2, OPERATIONS_BETWEEN_CHECKS = 200 };
enum { MOST_ROWS = 1000, LONGEST_TEXT_BYTES = 100000, LONGEST_PATTERN_BYTES = 200 };

typedef struct {
    const char *name, *sql;
    int line; /* For a row that names none. */
    cut_violations *violations;
    int rows;
    bool has_query;
} rule_run;

/* A row with no `message` speaks for itself. */
static int add_violation(void *context, int count, char **values, char **names) {
    rule_run *run = context;
    long line = 0;
    const char *message = NULL;
    cut_buffer row = {0};
    for (int i = 0; i < count; i++) {
        if (strcasecmp(names[i], "line") == 0) {
            line = values[i] ? strtol(values[i], NULL, 10) : 0;
            continue;
        }
        if (strcasecmp(names[i], "message") == 0) message = values[i];
        cut_buffer_printf(&row, "%s%s is %s", row.size ? ", " : "", names[i],
                          values[i] ? values[i] : "NULL");
    }
    if (!message) message = row.size ? cut_buffer_text(&row) : "this line breaks a rule";
    cut_violations_add(run->violations, line > 0 && line <= INT_MAX ? (int)line : run->line,
                       run->name, message);
    cut_buffer_free(&row);
    return ++run->rows == MOST_ROWS;
}

static int execute(sqlite3 *connection, rule_run *run) {
    int code = sqlite3_exec(connection, run->sql, add_violation, run, NULL);
    return run->rows == MOST_ROWS ? SQLITE_OK : code;
}

static void log_rule(cut_facts *facts, const char *phase, const rule_run *run) {
    CUT_ADD_NOTE(facts, "rule_log", cut_text(phase), cut_text(run->name), cut_text(run->sql),
                 cut_number(run->rows));
}

void cut_certify_phase(cut_facts *facts, const char *phase, cut_violations *violations) {
    sqlite3 *connection = cut_facts_connection(facts);
    cut_add_rule_functions(connection);
    for (const cut_sql_file *file = cut_sql_files; file->name; file++) {
        if (strcmp(file->folder, phase) != 0) continue;
        rule_run run = {.name = file->name, .sql = file->sql, .violations = violations};
        CUT_ASSERT(execute(connection, &run) == SQLITE_OK);
        log_rule(facts, phase, &run);
    }
}

static int allow_reading(void *context, int action, const char *first, const char *second,
                         const char *database, const char *view) {
    (void)first, (void)database, (void)view;
    /* One call of these can take a minute, and the others are ours to change. */
    static const char *const barred[] = {"printf", "format", "suggest", "is_written_out",
                                         "holds_secret"};
    for (size_t i = 0; action == SQLITE_FUNCTION && i < CUT_COUNT_OF(barred); i++) {
        if (strcasecmp(second, barred[i]) == 0) return SQLITE_DENY;
    }
    ((rule_run *)context)->has_query |= action == SQLITE_SELECT;
    return action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_FUNCTION ||
                   action == SQLITE_RECURSIVE
               ? SQLITE_OK
               : SQLITE_DENY;
}

/* The thread's own time, so that a busy machine refuses no graph. */
static int64_t worked_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * CUT_SECOND_US + now.tv_nsec / 1000;
}

static int is_late(void *deadline_us) { return worked_us() > *(const int64_t *)deadline_us; }

static const char *explain_failure(sqlite3 *connection, int code, cut_arena *arena) {
    if (code == SQLITE_OK) return "this rule has no query; write a `select` of its violations";
    if (code == SQLITE_AUTH) return "a rule may only read; write a `select` of its violations";
    if (code == SQLITE_INTERRUPT)
        return cut_arena_printf(arena, "this rule ran for over %d seconds, the limit; simplify it",
                                MOST_SECONDS);
    return cut_arena_printf(arena, "this rule cannot run: %s", sqlite3_errmsg(connection));
}

void cut_certify_user_rule(cut_facts *facts, const cut_user_rule *rule,
                           cut_violations *violations) {
    sqlite3 *connection = cut_facts_connection(facts);
    rule_run run = {rule->file.text, rule->sql, rule->file.line, violations, 0, false};
    /* The clock is read only between operations, so no single one may be long. */
    int length = sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, LONGEST_TEXT_BYTES);
    sqlite3_limit(connection, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, LONGEST_PATTERN_BYTES);
    sqlite3_set_authorizer(connection, allow_reading, &run);
    int64_t deadline_us = worked_us() + MOST_SECONDS * CUT_SECOND_US;
    sqlite3_progress_handler(connection, OPERATIONS_BETWEEN_CHECKS, is_late, &deadline_us);
    int code = execute(connection, &run);
    if (code != SQLITE_OK || !run.has_query)
        cut_violations_add(violations, run.line, run.name,
                           explain_failure(connection, code, violations->arena));
    sqlite3_progress_handler(connection, 0, NULL, NULL);
    sqlite3_set_authorizer(connection, NULL, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, length);
    log_rule(facts, "user", &run);
}
