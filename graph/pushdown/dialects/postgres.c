/* For PostgreSQL 14 and later, where extract is exact. */
#include "graph/pushdown/dialect.h"

static const cut_phrase phrases[] = {
    {"float", "float8"},
    {"string", "text"},
    {"bytes:s", "$1 collate \"C\""},
    {"bytes_if_text", "@stored_text($1)"},
    {"is_bool_column", "pg_typeof($1) = 'bool'::regtype"},
    {"is_integer_column", "pg_typeof($1) in ('int2', 'int4', 'int8')"},
    {"is_decimal_column", "pg_typeof($1) = 'numeric'::regtype"},
    {"is_float_column", "pg_typeof($1) in ('float4', 'float8')"},
    {"is_single_column", "pg_typeof($1) = 'float4'::regtype"},
    {"is_text_column", "pg_typeof($1) in ('text', 'varchar', 'bpchar')"},
    {"is_time_column", "pg_typeof($1) in ('date', 'timestamp', 'timestamptz')"},
    {"is_finite_time", "isfinite(cast($1 as timestamp))"},
    {"decimals_pattern", "'([.][0-9]{1,6}0*)?'"}, /* It would round further ones. */
    {"as_once", "as materialized"},
    {"load_order", "stored.ctid"},
    {"digits", "@text($1)"},
    {"read:b", "cast(@text($1) as boolean)"}, /* A smallint or a bigint has no cast of its own. */
    {"read:s", "@bytes(@text($1))"},
    /* As JSON, a time is in ISO 8601 whatever the session's DateStyle. */
    {"has_zone", "@text(to_json($1)) ~ @offset_pattern"},
    /* An interval is multiplied as a float, which holds whole seconds exactly. */
    {"time_of", "'1970-01-01'::timestamp + $1 / 1000000 * interval '1 second' "
                "+ $1 % 1000000 * interval '1 microsecond'"},
    {"parse_time", "to_timestamp(@text($1) || ' +00', $2 || ' TZH') at time zone 'UTC'"},

    {"%:f", NULL},
    {"round:f", "case when @is_half($1) then trunc($1) + sign($1) else round($1) end"},
    {"log2", "ln(@positive($1)) / ln(2::float8)"},
    /* These would fail where the result is too small or too large for a float. */
    {"exp", "case when $1 < -708 then 0 when $1 > 709.782712893384 then 'inf' else exp($1) end"},
    {"safe_power", "case when $2 * ln(nullif(abs($1), 0)) < -708 then 0 else power($1, $2) end"},
    {"to_int:f", "cast($1 as bigint)"},
    {"to_string:f", "@float_text($1)"},
    {"float_text",
     "@with_point(case when abs($1) >= 1e15 and abs($1) < 1e16 "
     "then @text(cast(@text($1) as numeric)) else replace(@text($1), 'Infinity', 'inf') end)"},
    {"with_point", "regexp_replace($1, '^(-?[0-9]+)$', E'\\\\1.0')"},
    {"time_text", "to_char($1, 'YYYY-MM-DD HH24:MI:SS.US')"},

    /* "C" knows only ASCII, and ICU's case is not letter by letter. */
    {"lower", "@bytes(lower($1 collate \"C.utf8\"))"},
    {"upper", "@bytes(upper(replace($1, 'ß', 'ẞ') collate \"C.utf8\"))"},
    {"word_count", "length(translate(regexp_replace(@bytes($1), '[^[:space:]]+', 'x', 'g'), "
                   "E' \\t\\n\\x0B\\f\\r', ''))"},
    {"starts_with", "starts_with($1, $2)"},
    {"ends_with", "right($1, length($2)) = $2"},
    {"contains", "strpos($1, $2) > 0"},
    {"like", "$1 like $2 escape ''"},
    {"regexp_matches", "@bytes($1) ~ $2"},
    {"json_step", "cast($1 as json) -> $2"},
    {"->>", "@json_text(@json_step($1, $2), cast($1 as json) ->> $2)"},
    {"json_text", "case when json_typeof($1) in ('object', 'array') then @fail_json($2) "
                  "when json_typeof($1) = 'number' and $2 ~ '[.eE]' then @float_text(cast($2 as "
                  "float8)) else $2 end"},
    {"microseconds", "cast(extract(epoch from $2 - $1) * 1000000 as bigint)"},
    {0},
};

const cut_dialect_rules cut_postgres_rules = {
    .phrases = phrases,
    .notice = "For large tables, turn off enable_nestloop, enable_mergejoin and jit.",
    .name_quote = '"',
    .longest_name_bytes = 63,
    .has_values_lists = true,
    .prefers_zone_abbreviations = true,
    .escape_prefix = "E",
    .escaped_quote = "''",
};
