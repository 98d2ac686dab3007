#include "graph/file/substitution.h"

#include "graph/secrets.h"
#include "graph/sql/insertion.h"
#include "graph/variables.h"

#include <ctype.h>
#include <fnmatch.h>

#define HOW_TO_ESCAPE "or write $${ if you mean the text ${"

/* The reading of one scalar. */
typedef struct {
    cut_substitution *substitution;
    int line;
    bool is_within_sql;
    cut_sql_place place;
    cut_buffer value;
} expansion;

static const char *text_of(const yaml_node_t *scalar) {
    return (const char *)scalar->data.scalar.value;
}

static int line_of(const yaml_node_t *node) { return (int)node->start_mark.line + 1; }

static bool is_well_formed(const cut_variable *variable) {
    for (size_t i = 0; i < variable->name.size; i++) {
        if (!isalnum((unsigned char)variable->name.bytes[i]) && variable->name.bytes[i] != '_')
            return false;
    }
    return true;
}

static bool has_nested_variable(const char *text) {
    for (cut_variable variable; cut_find_variable(text, &variable); text = variable.end) {
        cut_bytes fallback = variable.fallback;
        if (fallback.bytes && memmem(fallback.bytes, fallback.size, "${", 2)) return true;
    }
    return false;
}

/* Adds the text with a word in the place of each use of one variable. False if it has no use. */
static bool add_with_stand_in(cut_buffer *out, const char *text, cut_bytes name) {
    bool is_used = false;
    for (cut_variable variable; cut_find_variable(text, &variable); text = variable.end) {
        bool is_named = cut_bytes_equal(variable.name, name);
        cut_buffer_add(out, text, (size_t)((is_named ? variable.start : variable.end) - text));
        if (is_named) cut_buffer_add_text(out, "word");
        is_used |= is_named;
    }
    cut_buffer_add_text(out, text);
    return is_used;
}

static bool is_password_in_address(const yaml_node_t *value, cut_bytes name) {
    if (value->type != YAML_SCALAR_NODE || !strstr(text_of(value), "://")) return false;
    cut_buffer written_out = {0};
    bool is_password = add_with_stand_in(&written_out, text_of(value), name) &&
                       !cut_address_holds_secret(text_of(value)) &&
                       cut_address_holds_secret(cut_buffer_text(&written_out));
    cut_buffer_free(&written_out);
    return is_password;
}

static bool is_secret_setting(const char *name) {
    return cut_names_secret(cut_bytes_of_text(name)) ||
           fnmatch("@(*key.pem|sasl.*.config)", name, FNM_EXTMATCH) == 0;
}

static bool is_in_secret_setting(yaml_document_t *yaml, const yaml_node_pair_t *pair,
                                 cut_bytes name) {
    const yaml_node_t *key = yaml_document_get_node(yaml, pair->key);
    const yaml_node_t *value = yaml_document_get_node(yaml, pair->value);
    if (key->type != YAML_SCALAR_NODE || value->type != YAML_SCALAR_NODE) return false;
    if (!is_secret_setting(text_of(key))) return false;
    const char *text = text_of(value);
    for (cut_variable variable; cut_find_variable(text, &variable); text = variable.end) {
        if (cut_bytes_equal(variable.name, name)) return true;
    }
    return false;
}

/* It goes by the whole file, since an error may quote a value before the rest has been read. */
static bool is_used_as_secret(yaml_document_t *yaml, cut_bytes name) {
    for (const yaml_node_t *node = yaml->nodes.start; node < yaml->nodes.top; node++) {
        if (is_password_in_address(node, name)) return true;
        if (node->type != YAML_MAPPING_NODE) continue;
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             pair < node->data.mapping.pairs.top; pair++) {
            if (is_in_secret_setting(yaml, pair, name)) return true;
        }
    }
    return false;
}

static bool may_be_kept(expansion *at, cut_bytes name, const char *value) {
    cut_substitution *substitution = at->substitution;
    CUT_EACH(checked, substitution->checked_names) {
        if (cut_bytes_equal(*checked, name)) return true;
    }
    if (substitution->checked_names.count == CUT_MOST_VARIABLES)
        return cut_fault(substitution->faults, at->line,
                         "a graph's values may name at most %d variables", CUT_MOST_VARIABLES);
    if (cut_names_secret(name) || cut_address_holds_secret(value) ||
        is_used_as_secret(substitution->yaml, name))
        return cut_fault(substitution->faults, at->line,
                         "%.*s seems to hold a secret, and a store would keep this value; use it "
                         "only in addresses and connection settings, or else take a variable of "
                         "another name",
                         (int)name.size, name.bytes);
    if (!cut_bytes_are_utf8(cut_bytes_of_text(value)))
        return cut_fault(substitution->faults, at->line,
                         "the environment variable %.*s is not UTF-8; set it to text that is",
                         (int)name.size, name.bytes);
    CUT_ARENA_PUSH(substitution->arena, substitution->checked_names, name);
    return true;
}

/* A default is a part of the graph, and so is taken as it is written. */
static void add_variable(expansion *at, const cut_variable *variable) {
    cut_faults *faults = at->substitution->faults;
    int size = (int)CUT_MIN(variable->name.size, 100);
    const char *name = variable->name.bytes;
    if (!at->substitution->reads_environment) {
        cut_fault(faults, at->line,
                  "a graph that is sent to a service cannot read its environment; write the value "
                  "of %.*s here",
                  size, name);
        return;
    }
    const char *value = cut_variable_value(variable);
    if (!value && variable->fallback.bytes) {
        /* Else a graph would pass where the variable is unset, and fail where it is set. */
        if (may_be_kept(at, variable->name, ""))
            cut_buffer_add(&at->value, variable->fallback.bytes, variable->fallback.size);
    } else if (!value) {
        cut_fault(faults, at->line,
                  "the environment variable %.*s is not set; set it, give it a default as in "
                  "${%.*s:-default}, " HOW_TO_ESCAPE,
                  size, name, size, name);
    } else if (!may_be_kept(at, variable->name, value)) {
        return;
    } else if (!at->is_within_sql) {
        cut_buffer_add_text(&at->value, value);
    } else if (!cut_sql_insert(&at->value, &at->place, value)) {
        cut_fault(faults, at->line,
                  "the environment variable %.*s must be one number or word here; for other text "
                  "write '${%.*s}', ahead of any comment, or make the variable the whole fragment",
                  size, name, size, name);
    }
}

/* Returns the text after the variable or the escape at `start`. */
static const char *add_through(expansion *at, const char *text, const char *start) {
    bool is_escaped = start > text && start[-1] == '$';
    cut_buffer_add(&at->value, text, (size_t)(start - text) - is_escaped);
    if (is_escaped) {
        cut_buffer_add_text(&at->value, "${");
        return start + strlen("${");
    }
    cut_variable variable;
    if (!cut_find_variable(start, &variable) || !is_well_formed(&variable)) {
        cut_fault(at->substitution->faults, at->line,
                  "write a variable as ${NAME} or ${NAME:-default}, " HOW_TO_ESCAPE);
        return "";
    }
    add_variable(at, &variable);
    return variable.end;
}

static bool is_one_variable(const char *text) {
    cut_variable variable;
    return cut_find_variable(text, &variable) && variable.start == text &&
           !variable.end[strspn(variable.end, "\n")];
}

static const char *expand(cut_substitution *substitution, const yaml_node_t *scalar,
                          cut_scalar_use use) {
    const char *text = text_of(scalar);
    expansion at = {substitution, line_of(scalar),
                    .is_within_sql = use == CUT_AS_SQL && !is_one_variable(text)};
    const char *start = NULL;
    while (!substitution->faults->failed && (start = cut_find_variable_start(text))) {
        text = add_through(&at, text, start);
        if (substitution->kept_bytes + at.value.size > CUT_LARGEST_GRAPH_BYTES)
            cut_fault(substitution->faults, at.line,
                      "with its variables the graph is over %d MiB, the limit",
                      CUT_LARGEST_GRAPH_BYTES >> 20);
    }
    const char *value =
        cut_arena_printf(substitution->arena, "%s%s", cut_buffer_text(&at.value), text);
    cut_buffer_free(&at.value);
    return value;
}

/* An alias may lead to one scalar from several places, and the text can hold only one value. */
static void keep(cut_substitution *substitution, const yaml_node_t *scalar, const char *kept) {
    yaml_document_t *yaml = substitution->yaml;
    if (!substitution->kept)
        substitution->kept = CUT_ZEROED(substitution->arena, const char *,
                                        (size_t)(yaml->nodes.top - yaml->nodes.start));
    const char **earlier = &substitution->kept[scalar - yaml->nodes.start];
    if (*earlier && strcmp(*earlier, kept) != 0)
        cut_fault(substitution->faults, line_of(scalar),
                  "an alias repeats this value where its variables are read in another way; write "
                  "it out in each place");
    if (*earlier) return;
    *earlier = cut_arena_printf(substitution->arena, "%s", kept);
    substitution->kept_bytes += strlen(kept);
}

const char *cut_substitute(cut_substitution *substitution, const yaml_node_t *scalar,
                           cut_scalar_use use) {
    char *written =
        cut_arena_copy(substitution->arena, text_of(scalar), scalar->data.scalar.length);
    if (!cut_find_variable_start(written)) return written;
    if (has_nested_variable(written))
        cut_fault(substitution->faults, line_of(scalar),
                  "a default cannot name another variable; write its text out");
    const char *value = use == CUT_AS_WRITTEN ? written : expand(substitution, scalar, use);
    cut_buffer escaped = {0};
    cut_add_with_variables_escaped(&escaped, value);
    keep(substitution, scalar, use == CUT_AS_WRITTEN ? written : cut_buffer_text(&escaped));
    cut_buffer_free(&escaped);
    return substitution->faults->failed ? NULL : value;
}
