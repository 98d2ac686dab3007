#include "service/http/tokens.h"

#include "base/file.h"

#include <strings.h>

#define SPACES " \t\r"
enum { SHORTEST_TOKEN_BYTES = 16, MOST_TOKENS = 1000, LARGEST_FILE_BYTES = 1 << 20 };

static bool is_sound(const char *secret) {
    for (const char *at = secret; *at; at++) {
        if (*at <= ' ' || *at > '~') return false;
    }
    return !strstr(secret, "+write") && !strstr(secret, "+reload") && !strstr(secret, "+metrics") &&
           strlen(secret) >= SHORTEST_TOKEN_BYTES;
}

/* NULL if the word is none. */
static bool *find_right(cut_token *token, const char *word) {
    if (strcmp(word, "+write") == 0) return &token->may_write;
    if (strcmp(word, "+reload") == 0) return &token->may_reload;
    return strcmp(word, "+metrics") == 0 ? &token->is_for_metrics : NULL;
}

static cut_status check_rights(const cut_token *token, cut_error *err) {
    if (token->is_for_metrics && (token->role || token->may_write || token->may_reload))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a token with +metrics may do nothing else; give it a line of its own");
    if (token->may_reload && token->role)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a reload tells of every node; give +reload to a token with no role");
    return CUT_OK;
}

static cut_status read_line(char *line, int number, cut_tokens *tokens, cut_error *err) {
    char *rest = NULL;
    cut_token token = {.secret = strtok_r(line, SPACES, &rest), .line = number};
    if (!token.secret || token.secret[0] == '#') return CUT_OK;
    const char *word = strtok_r(NULL, SPACES, &rest);
    if (word && *word != '+') {
        token.role = word;
        word = strtok_r(NULL, SPACES, &rest);
    }
    for (bool *right = NULL; word && (right = find_right(&token, word)) && !*right;
         word = strtok_r(NULL, SPACES, &rest))
        *right = true;
    if (!is_sound(token.secret) || word)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a line must hold one token, of at least %d ASCII characters and no space, "
                        "then at most one role, and then a space and +write if it may record, "
                        "+reload or +metrics; `openssl rand "
                        "-hex 32` makes a token",
                        SHORTEST_TOKEN_BYTES);
    if (check_rights(&token, err) != CUT_OK) return CUT_BAD_REQUEST;
    CUT_EACH(earlier, tokens->list) {
        if (strcmp(earlier->secret, token.secret) == 0)
            return CUT_FAIL(err, CUT_BAD_REQUEST,
                            "this token is given twice; give each role its own");
    }
    if (tokens->list.count == MOST_TOKENS)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "there may be at most %d tokens", MOST_TOKENS);
    CUT_PUSH(tokens->list, token);
    return CUT_OK;
}

cut_status cut_tokens_read(const char *path, cut_tokens *out, cut_error *err) {
    cut_status status = cut_file_read(path, LARGEST_FILE_BYTES, &out->file, err);
    if (status != CUT_OK) return status;
    char *text = cut_buffer_text(&out->file);
    /* What follows a NUL would go unread, and it could be a role. */
    if (strlen(text) != out->file.size)
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "%s holds NUL bytes, as UTF-16 does; save it as UTF-8", path);
    char *rest = text + out->file.size - cut_without_bom(cut_bytes_of(&out->file)).size;
    for (int line = 1; status == CUT_OK && rest; line++) {
        status = read_line(strsep(&rest, strchr(rest, '\n') ? "\n" : "\r"), line, out, err);
        if (status != CUT_OK) cut_error_prefix(err, "%s:%d", path, line);
    }
    if (status != CUT_OK || out->list.count > 0) return status;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "%s must hold one token at least; `openssl rand -hex 32` makes one", path);
}

/* It takes as long wherever the first wrong byte is. */
static bool are_same(const char *given, const char *secret) {
    size_t size = strlen(secret);
    if (strlen(given) != size) return false;
    volatile char differences = 0;
    for (size_t i = 0; i < size; i++) differences = (char)(differences | (given[i] ^ secret[i]));
    return differences == 0;
}

const cut_token *cut_tokens_find(const cut_tokens *tokens, const char *authorization) {
    size_t skipped = strlen("Bearer ");
    if (strncasecmp(authorization, "Bearer ", skipped) != 0) return NULL;
    CUT_EACH(token, tokens->list) {
        if (are_same(authorization + skipped, token->secret)) return token;
    }
    return NULL;
}

void cut_tokens_free(cut_tokens *tokens) {
    free(tokens->list.items);
    cut_buffer_free(&tokens->file);
}
