#include "graph/pushdown/dialect.h"

static const cut_phrase phrases[] = {
    {"float", "float8"},
    {"string", "varchar(65535)"},
    {"infinity", "'Infinity'::float8"},
    {"minus_infinity", "'-Infinity'::float8"},
    {"read:s", "collate(@text($1), 'case_sensitive')"},
    {"decimals_pattern", "'([.][0-9]{1,6}0*)?'"}, /* It would round further ones. */
    {"has_ignored_space", "@text($1) ~ ' $'"},
    {"suits_session", "@is_in_utc"},
    {"has_zone", "@text($1) ~ @offset_pattern"},
    {"time_of", "dateadd(microsecond, $1 % 1000000, dateadd(second, $1 / 1000000 % 86400, "
                "dateadd(day, $1 / 86400000000, '1970-01-01'::timestamp)))"},
    {"parse_time", "to_timestamp(@text($1), $2, true) at time zone 'UTC'"},
    {"now", "getdate()"}, /* Only the leader node has current_timestamp. */
    {"to_utc", "convert_timezone($2, 'UTC', $1)"},
    {"to_zone", "convert_timezone('UTC', $2, $1)"},

    {"is distinct from", "coalesce($1 <> $2, ($1 is null) <> ($2 is null))"},
    {"%:f", NULL},
    {"round:f", "case when @is_half($1) then trunc($1) + sign($1) else round($1) end"},
    {"log10", "log(@positive($1))"},
    {"log2", "ln(@positive($1)) / ln(2::float8)"},
    {"to_bool:s", NULL},
    {"time_text", "to_char($1, 'YYYY-MM-DD HH24:MI:SS.US')"},
    {"upper", "@upper_by_letter($1)"},
    {"lower", "@lower_by_letter($1)"},
    {"split_from_end", NULL},
    {"starts_with", "strpos($1, $2) = 1"},
    {"ends_with", "strpos(reverse($1), reverse($2)) = 1"},
    {"contains", "strpos($1, $2) > 0"},
    {"like", "@like_despite_backslashes($1, $2)"},
    {"regexp_matches", "$1 ~ $2"},
    {"later", "dateadd($3, $2, $1)"},
    {"earlier", "dateadd($3, -$2, $1)"},
    {"microseconds", "datediff(microsecond, $1, $2)"},
    {"days", "datediff(day, $1, $2)"},

    {"total", "sum(cast($1 as decimal(38, 0)))"},
    /* One query may not have percentile_cont of two columns, nor beside a distinct count. */
    {"quantile.1", "row_number() over (partition by $3, $1 is null order by $1) - 1"},
    {"quantile.2", "1 - abs($6 - (count($1) over (partition by $3) - 1) * cast($2 as float8))"},
    {"quantile", "@weighted(case when $7 > 0 then @real($1) end, $7)"},
    {"weighted", "case when min($1) = max($1) then min($1) else @number(sum($1 * $2)) end"},
    {"last_k", NULL},
    {"top_k", NULL},
    {0},
};

const cut_dialect_rules cut_redshift_rules = {
    .phrases = phrases,
    .notice = "The session's time zone must be UTC.",
    .name_quote = '"',
    .longest_name_bytes = 127,
    .prefers_zone_abbreviations = true,
    .escape_prefix = "",
    .escaped_quote = "''",
};
