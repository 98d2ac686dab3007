#include "graph/pushdown/dialect.h"

static const cut_phrase phrases[] = {
    {"timestamp", "timestamp_ntz"},
    {"read:s", "collate(@text($1), '')"},
    {"is_decimal_column", "typeof(to_variant($1)) in ('INTEGER', 'DECIMAL')"},
    {"is_float_column", "typeof(to_variant($1)) = 'DOUBLE'"},
    {"is_text_column", "typeof(to_variant($1)) = 'VARCHAR'"},
    {"is_time_column",
     "typeof(to_variant($1)) in ('DATE', 'TIMESTAMP_NTZ', 'TIMESTAMP_LTZ', 'TIMESTAMP_TZ')"},
    {"has_zone",
     "typeof(to_variant($1)) in ('TIMESTAMP_LTZ', 'TIMESTAMP_TZ') or typeof(to_variant($1)) = "
     "'VARCHAR' and regexp_instr(@text($1), @offset_pattern) > 0"},
    {"wall_time", "date_trunc('microsecond', cast($1 as timestamp_ntz))"},
    {"instant", "@wall_time(convert_timezone('UTC', cast($1 as timestamp_tz)))"},
    {"time_of", "to_timestamp_ntz($1, 6)"},
    {"parse_time", "to_timestamp_ntz(@text($1), $2)"},
    {"to_utc", "convert_timezone($2, 'UTC', $1)"},
    {"to_zone", "convert_timezone('UTC', $2, $1)"},

    {"greatest", "greatest_ignore_nulls($*)"},
    {"least", "least_ignore_nulls($*)"},
    {"ascending", "$1 nulls last"},
    {"descending", "$1 desc nulls first"},
    {"quotient", "cast($1 / $2 as bigint)"},
    {"log10", "log(10, @positive($1))"},
    {"log2", "log(2, @positive($1))"},
    {"time_text", "to_char($1, 'YYYY-MM-DD HH24:MI:SS.FF6')"},
    {"upper", "@upper_by_letter($1)"},
    {"lower", "@lower_by_letter($1)"},
    {"trim", "trim($1, $2)"},
    /* It matches the whole text. */
    {"regexp_matches", "regexp_like($1, '.*(' || $2 || ').*', 's')"},
    {"later", "dateadd($3, $2, $1)"},
    {"earlier", "dateadd($3, -$2, $1)"},
    {"microseconds", "datediff(microsecond, $1, $2)"},
    {"days", "datediff(day, $1, $2)"},
    /* The other forms follow the session's WEEK_START. */
    {"date_trunc_week", "dateadd(day, 1 - dayofweekiso($2), date_trunc('day', $2))"},
    {"extract_dow", "dayofweekiso($2) % 7"},
    {"extract_week", "weekiso($2)"},
    {"extract_doy", "dayofyear($2)"},

    {"min:b", "booland_agg($1)"},
    {"max:b", "boolor_agg($1)"},
    {"last_k", NULL},
    {"top_k", NULL},
    {0},
};

const cut_dialect_rules cut_snowflake_rules = {
    .phrases = phrases,
    .name_quote = '"',
    .longest_name_bytes = 255,
    .has_upper_case_names = true,
    .has_values_lists = true,
    .escape_prefix = "",
    .escaped_quote = "''",
};
