#include "graph/facts/database.h"

#include "graph/facts/sql_files.h"

#include <stdio.h>
#include <xxhash.h>

typedef struct {
    const char *table;
    sqlite3_stmt *statement;
} inserter;

struct cut_facts {
    sqlite3 *connection;
    CUT_LIST(inserter) inserters;
    XXH3_state_t *hash;
};

static void must(int code) { CUT_ASSERT(code == SQLITE_OK); }

static cut_facts *connect_facts(void) {
    static const int switched_off[] = {SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER,
                                       SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION,
                                       SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_DQS_DML};
    cut_facts *facts = cut_alloc(1, sizeof *facts);
    must(sqlite3_open_v2(":memory:", &facts->connection,
                         SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    for (size_t i = 0; i < CUT_COUNT_OF(switched_off); i++)
        must(sqlite3_db_config(facts->connection, switched_off[i], 0, NULL));
    must(sqlite3_drop_modules(facts->connection, NULL));
    /* Unused space is zeroed, so that the same facts give the same bytes. */
    must(sqlite3_exec(facts->connection, "pragma secure_delete = on", NULL, NULL, NULL));
    facts->hash = XXH3_createState();
    XXH3_128bits_reset(facts->hash);
    return facts;
}

void cut_facts_begin_phase(cut_facts *facts, const char *phase) {
    const cut_sql_file *file = cut_sql_files;
    while (strcmp(file->folder, "facts") != 0 || strcmp(file->name, phase) != 0) file++;
    must(sqlite3_exec(facts->connection, file->sql, NULL, NULL, NULL));
}

cut_facts *cut_facts_new(void) {
    cut_facts *facts = connect_facts();
    cut_facts_begin_phase(facts, "plan");
    return facts;
}

static void load(cut_facts *facts, const char *name, cut_bytes sealed) {
    unsigned char *copy = sqlite3_malloc64(sealed.size);
    CUT_ASSERT(copy);
    memcpy(copy, sealed.bytes, sealed.size);
    sqlite3_int64 size = (sqlite3_int64)sealed.size;
    must(sqlite3_deserialize(facts->connection, name, copy, size, size,
                             SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE));
}

cut_facts *cut_facts_open(cut_bytes sealed) {
    cut_facts *facts = connect_facts();
    /* Where a table is expected, a view could stand for any amount of work. */
    must(sqlite3_db_config(facts->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL));
    must(sqlite3_db_config(facts->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL));
    must(sqlite3_exec(facts->connection, "attach ':memory:' as fresh", NULL, NULL, NULL));
    load(facts, "main", sealed);
    return facts;
}

void cut_facts_load_fresh(cut_facts *facts, cut_bytes sealed) { load(facts, "fresh", sealed); }

typedef struct {
    cut_arena *arena;
    cut_names *values;
} selecting;

static int keep_row(void *context, int count, char **values, char **names) {
    (void)names;
    selecting *at = context;
    for (int i = 0; i < count; i++) {
        const char *value = values[i] ? values[i] : "";
        if (!cut_bytes_are_utf8(cut_bytes_of_text(value))) return 1;
        CUT_ARENA_PUSH(at->arena, *at->values, cut_arena_copy(at->arena, value, strlen(value)));
    }
    return 0;
}

const char *cut_facts_select(cut_facts *facts, const char *sql, cut_arena *arena, cut_names *out) {
    int code = sqlite3_exec(facts->connection, sql, keep_row, &(selecting){arena, out}, NULL);
    if (code == SQLITE_OK) return NULL;
    const char *reason = sqlite3_errmsg(facts->connection);
    return code == SQLITE_ABORT || !cut_bytes_are_utf8(cut_bytes_of_text(reason))
               ? "it holds text that is not UTF-8"
               : cut_arena_printf(arena, "%s", reason);
}

void cut_facts_free(cut_facts *facts) {
    CUT_EACH(each, facts->inserters) sqlite3_finalize(each->statement);
    must(sqlite3_close(facts->connection));
    XXH3_freeState(facts->hash);
    free(facts->inserters.items);
    free(facts);
}

sqlite3 *cut_facts_connection(const cut_facts *facts) { return facts->connection; }

static sqlite3_stmt *find_inserter(cut_facts *facts, const char *table, size_t count) {
    CUT_EACH(each, facts->inserters) {
        if (each->table == table) return each->statement;
    }
    cut_buffer sql = {0};
    cut_buffer_printf(&sql, "insert into %s values (?", table);
    for (size_t i = 1; i < count; i++) cut_buffer_add_text(&sql, ", ?");
    cut_buffer_add_byte(&sql, ')');
    sqlite3_stmt *statement = NULL;
    must(sqlite3_prepare_v2(facts->connection, cut_buffer_text(&sql), -1, &statement, NULL));
    cut_buffer_free(&sql);
    CUT_PUSH(facts->inserters, (inserter){table, statement});
    return statement;
}

static void digest(cut_facts *facts, cut_fact value) {
    XXH3_128bits_update(facts->hash, value.is_number ? "n" : value.text ? "t" : "-", 1);
    if (value.is_number) XXH3_128bits_update(facts->hash, &value.number, sizeof value.number);
    if (value.text) XXH3_128bits_update(facts->hash, value.text, strlen(value.text) + 1);
}

void cut_facts_insert(cut_facts *facts, const char *table, bool is_fact, const cut_fact *values,
                      size_t count) {
    /* Else each row would be a transaction. */
    if (sqlite3_get_autocommit(facts->connection))
        must(sqlite3_exec(facts->connection, "begin", NULL, NULL, NULL));
    sqlite3_stmt *statement = find_inserter(facts, table, count);
    if (is_fact) digest(facts, cut_text(table));
    for (int i = 0; (size_t)i < count; i++) {
        if (is_fact) digest(facts, values[i]);
        must(values[i].is_number ? sqlite3_bind_int64(statement, i + 1, values[i].number)
                                 : sqlite3_bind_text(statement, i + 1, values[i].text, -1, NULL));
    }
    sqlite3_step(statement);
    must(sqlite3_reset(statement));
}

cut_bytes cut_facts_serialize(cut_facts *facts, cut_arena *arena) {
    must(sqlite3_exec(facts->connection, "commit", NULL, NULL, NULL));
    sqlite3_int64 size = 0;
    unsigned char *bytes = sqlite3_serialize(facts->connection, "main", &size, 0);
    CUT_ASSERT(bytes);
    cut_bytes copy = {cut_arena_copy(arena, bytes, (size_t)size), (size_t)size};
    sqlite3_free(bytes);
    return copy;
}

void cut_facts_seal(cut_facts *facts, cut_plan *plan) {
    XXH128_hash_t hash = XXH3_128bits_digest(facts->hash);
    (void)snprintf(plan->digest.text, sizeof plan->digest.text, "%016lx%016lx",
                   (unsigned long)hash.high64, (unsigned long)hash.low64);
    CUT_ADD_NOTE(facts, "plan", cut_number(CUT_PLAN_FORMAT), cut_text(CUTLINE_VERSION),
                 cut_text(plan->digest.text));
    plan->facts = cut_facts_serialize(facts, &plan->arena);
}
