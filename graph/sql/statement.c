/* Reads a statement with libpg_query: first its tokens, to respell what PostgreSQL would refuse or
 * change, and then its tree. */
#include "base/buffer.h"
#include "graph/sql/translate.h"

#include <pg_query.h>

/* The parser's library recurses once for each operator in a chain, with no check of its own. */
enum { LONGEST_POSTGRES_NAME = 63, MOST_OPERATORS = 1000 };

static cut_status refuse_syntax(const PgQueryError *error, cut_error *err) {
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s; fragments use PostgreSQL's grammar, where a name "
                    "that is a keyword needs double quotes",
                    error->message);
}

/* The name that a token spells: without its quotes, and with doubled ones made single. */
static const char *unquote(cut_bytes token, cut_arena *arena) {
    char *name = cut_arena_copy(arena, token.bytes, token.size);
    char quote = token.bytes[0];
    if (quote != '"' && quote != '\'') return name;
    size_t size = 0;
    for (size_t at = 1; at + 1 < token.size; at += token.bytes[at] == quote ? 2 : 1) {
        name[size++] = token.bytes[at];
    }
    name[size] = '\0';
    return name;
}

static bool postgres_would_change(cut_bytes name) {
    for (size_t i = 0; i < name.size; i++) {
        if (name.bytes[i] >= 'A' && name.bytes[i] <= 'Z') return true;
    }
    return name.size > LONGEST_POSTGRES_NAME;
}

static bool is_operator(PgQuery__Token token) {
    return token == PG_QUERY__TOKEN__Op || token == PG_QUERY__TOKEN__TYPECAST ||
           token == PG_QUERY__TOKEN__NOT || token == PG_QUERY__TOKEN__IS ||
           token == PG_QUERY__TOKEN__ISNULL || token == PG_QUERY__TOKEN__NOTNULL ||
           token == PG_QUERY__TOKEN__CASE || (token < 128 && token != ',' && token != ')');
}

static cut_status respell_tokens(cut_translator *translator, const char *text, const char *lead,
                                 const PgQuery__ScanResult *scan, cut_buffer *out) {
    PgQuery__Token first = PG_QUERY__TOKEN__NUL;
    PgQuery__Token previous = PG_QUERY__TOKEN__NUL;
    size_t operators = 0;
    int brackets = 0;
    for (size_t i = 0, copied = 0; i < scan->n_tokens; i++) {
        const PgQuery__ScanToken *token = scan->tokens[i];
        if (token->token == PG_QUERY__TOKEN__SQL_COMMENT ||
            token->token == PG_QUERY__TOKEN__C_COMMENT)
            continue;
        if (first == PG_QUERY__TOKEN__NUL && (first = token->token) != PG_QUERY__TOKEN__SELECT) {
            bool is_where = first == PG_QUERY__TOKEN__WHERE || strcmp(lead, "where") == 0;
            cut_buffer_add_text(out, is_where && first != PG_QUERY__TOKEN__WHERE ? "select where "
                                                                                 : "select ");
        }
        cut_bytes spelled = {text + token->start, (size_t)CUT_MAX(token->end - token->start, 0)};
        bool is_file = token->token == PG_QUERY__TOKEN__SCONST &&
                       previous == PG_QUERY__TOKEN__FROM && brackets == 0;
        cut_buffer_add(out, text + copied, (size_t)token->start - copied);
        copied = (size_t)token->start + spelled.size;
        if (is_file || (token->token == PG_QUERY__TOKEN__IDENT && postgres_would_change(spelled))) {
            cut_buffer_printf(out, "\"" CUT_STAND_IN "%zu\"", translator->names.count);
            CUT_PUSH(translator->names, unquote(spelled, translator->arena));
        } else {
            cut_buffer_add(out, spelled.bytes, spelled.size);
        }
        brackets += (token->token == '(') - (token->token == ')');
        operators += is_operator(token->token);
        /* The `from` of `is distinct from` starts no clause. */
        previous = previous == PG_QUERY__TOKEN__DISTINCT ? PG_QUERY__TOKEN__NUL : token->token;
    }
    if (first == PG_QUERY__TOKEN__NUL)
        return CUT_FAIL(translator->err, CUT_BAD_REQUEST, "the SQL is empty");
    if (operators <= MOST_OPERATORS) return CUT_OK;
    return CUT_FAIL(translator->err, CUT_BAD_REQUEST,
                    "the fragment has over %d operators and brackets; split it into several",
                    MOST_OPERATORS);
}

/* NULL when the scan failed. */
static PgQuery__ScanResult *unpack_tokens(const PgQueryScanResult *result) {
    if (result->error) return NULL;
    PgQuery__ScanResult *scan =
        pg_query__scan_result__unpack(NULL, result->pbuf.len, (const uint8_t *)result->pbuf.data);
    CUT_ASSERT(scan);
    return scan;
}

static cut_status respell(cut_translator *translator, const char *text, const char *lead,
                          cut_buffer *out) {
    PgQueryScanResult result = pg_query_scan(text);
    PgQuery__ScanResult *scan = unpack_tokens(&result);
    cut_status status = result.error ? refuse_syntax(result.error, translator->err)
                                     : respell_tokens(translator, text, lead, scan, out);
    pg_query__scan_result__free_unpacked(scan, NULL);
    pg_query_free_scan_result(result);
    return status;
}

size_t cut_statement_size(const char *text, bool *is_in_quotes) {
    PgQueryScanResult result = pg_query_scan(text);
    *is_in_quotes = result.error && strstr(result.error->message, "unterminated");
    /* Any other fault is for the parser to report. */
    size_t size = result.error && !*is_in_quotes ? strlen(text) : 0;
    PgQuery__ScanResult *scan = unpack_tokens(&result);
    for (size_t i = 0; scan && size == 0 && i < scan->n_tokens; i++) {
        if (scan->tokens[i]->token == ';') size = (size_t)scan->tokens[i]->end;
    }
    pg_query__scan_result__free_unpacked(scan, NULL);
    pg_query_free_scan_result(result);
    return size;
}

static cut_term translate_term(cut_translator *translator, const PgQuery__Node *node) {
    if (node->node_case == PG_QUERY__NODE__NODE_RES_TARGET) {
        const char *alias = node->res_target->name;
        return (cut_term){.value = cut_translate(translator, node->res_target->val),
                          .alias = *alias ? cut_translate_name(translator, alias) : NULL};
    }
    if (node->node_case != PG_QUERY__NODE__NODE_SORT_BY)
        return (cut_term){.value = cut_translate(translator, node)};
    return (cut_term){
        .value = cut_translate(translator, node->sort_by->node),
        .descending = node->sort_by->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC,
        .nulls_first = node->sort_by->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST,
    };
}

static cut_terms translate_terms(cut_translator *translator, PgQuery__Node *const *nodes,
                                 size_t count) {
    cut_terms terms = {CUT_ARRAY(translator->arena, cut_term, count), count};
    for (size_t i = 0; i < count; i++) terms.items[i] = translate_term(translator, nodes[i]);
    return terms;
}

static const char *unsupported_clause(const PgQuery__SelectStmt *select) {
    if (select->op != PG_QUERY__SET_OPERATION__SETOP_NONE) return "union, intersect or except";
    if (select->n_distinct_clause > 0) return "select distinct";
    if (select->having_clause) return "having";
    if (select->limit_offset) return "offset";
    if (select->limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES) return "with ties";
    if (select->into_clause || select->n_window_clause || select->n_locking_clause)
        return "into, window or for";
    if (select->n_from_clause > 1 ||
        (select->n_from_clause == 1 &&
         select->from_clause[0]->node_case != PG_QUERY__NODE__NODE_RANGE_VAR)) {
        return "a join or a subquery";
    }
    return NULL;
}

static void translate_select(cut_translator *translator, const PgQuery__SelectStmt *select,
                             cut_statement *out) {
    const char *unsupported = unsupported_clause(select);
    if (unsupported) {
        cut_translate_refuse(translator, unsupported);
        return;
    }
    out->select = translate_terms(translator, select->target_list, select->n_target_list);
    out->group_by = translate_terms(translator, select->group_clause, select->n_group_clause);
    out->order_by = translate_terms(translator, select->sort_clause, select->n_sort_clause);
    if (select->where_clause) out->where = cut_translate(translator, select->where_clause);
    if (select->n_from_clause > 0) {
        out->from = cut_translate_name(translator, select->from_clause[0]->range_var->relname);
    }
    if (!select->limit_count) return;
    const cut_syntax *limit = cut_translate(translator, select->limit_count);
    out->limit = limit->value.integer;
    if (limit->kind != CUT_SYNTAX_LITERAL || limit->type != CUT_INT || out->limit < 0) {
        cut_translate_refuse(translator, "a limit that is not a whole number");
    }
}

/* A syntax error quotes the token that it met, which may be a stand-in. */
static cut_status refuse_parse(cut_translator *translator, const PgQueryError *error) {
    const char *stand_in = strstr(error->message, CUT_STAND_IN);
    PgQueryError named = *error;
    if (stand_in) {
        named.message = cut_arena_printf(translator->arena, "syntax error at or near \"%s\"",
                                         cut_translate_name(translator, stand_in));
    }
    return refuse_syntax(&named, translator->err);
}

static void *allocate(void *arena, size_t size) { return cut_arena_alloc(arena, size); }
static void leave(void *arena, void *memory) { (void)arena, (void)memory; }

static cut_status parse(cut_translator *translator, const char *text, cut_statement *out) {
    PgQueryProtobufParseResult result = pg_query_parse_protobuf(text);
    cut_status status = result.error ? refuse_parse(translator, result.error) : CUT_OK;
    if (status == CUT_OK) {
        /* To free a tree, the library tries each of some 240 kinds at every node. */
        cut_arena arena = {0};
        PgQuery__ParseResult *tree = pg_query__parse_result__unpack(
            &(ProtobufCAllocator){allocate, leave, &arena}, result.parse_tree.len,
            (const uint8_t *)result.parse_tree.data);
        CUT_ASSERT(tree);
        if (tree->n_stmts == 1) {
            translate_select(translator, tree->stmts[0]->stmt->select_stmt, out);
        } else {
            cut_translate_refuse(translator, "more than one statement");
        }
        cut_arena_free(&arena);
        status = translator->failed ? CUT_BAD_REQUEST : CUT_OK;
    }
    pg_query_free_protobuf_parse_result(result);
    return status;
}

cut_status cut_statement_parse(const char *text, const char *lead, cut_arena *arena,
                               cut_statement *out, cut_error *err) {
    *out = (cut_statement){.limit = -1};
    if (strlen(text) > CUT_LONGEST_FRAGMENT) {
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "the SQL is over %d bytes; split it into several fragments",
                        CUT_LONGEST_FRAGMENT);
    }
    if (!cut_bytes_are_utf8(cut_bytes_of_text(text)))
        return CUT_FAIL(err, CUT_BAD_REQUEST, "the SQL is not UTF-8");
    cut_translator translator = {.arena = arena, .err = err};
    cut_buffer respelled = {0};
    cut_status status = respell(&translator, text, lead, &respelled);
    if (status == CUT_OK) status = parse(&translator, cut_buffer_text(&respelled), out);
    cut_buffer_free(&respelled);
    free(translator.names.items);
    return status;
}
