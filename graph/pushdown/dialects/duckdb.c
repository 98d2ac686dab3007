#include "graph/pushdown/dialect.h"

static const cut_phrase phrases[] = {
    {"csv",
     "read_csv($1, header = true, all_varchar = true, quote = '\"', escape = '\"', comment = '', "
     "allow_quoted_nulls = false, hive_partitioning = false, union_by_name = true, filename = "
     "'source file')"},
    /* A file's statistics leave out NaN, and would otherwise be taken to rule it out. */
    {"parquet", "read_parquet($1, can_have_nan = true, hive_types_autocast = false, union_by_name "
                "= true, filename = 'source file')"},
    {"file_name", "\"source file\""},
    {"csv_row", "row_number() over ()"},
    {"parquet_row", "file_row_number"},
    {"load_order", "stored.rowid"},
    {"is_not_hidden", "not regexp_matches(\"source file\"[length($1) + 1:], $2)"},

    /* The checks of files.c. */
    {"has_no_fault", "0 = (select count(case when fault is not null then @fail($2 || fault || $3) "
                     "end) from $1 as faults (fault))"},
    {"partitions_of", "regexp_extract_all($1, '[^/]*=[^/]*/')"},
    {"copied_files",
     "from (with listed as (select $2 as file, list(hash($4) order by $3) as records from $1 group "
     "by "
     "all) select copy.file || ' repeats the records that ' || other.file || ' starts with' from "
     "listed as copy join listed as other on copy.records[1] = other.records[1] and copy.file <> "
     "other.file and @partitions_of(copy.file) = @partitions_of(other.file) where copy.records = "
     "other.records[:len(copy.records)])"},
    {"unread_folders",
     "select 'the glob finds the folder of ' || \"source file\" || ', which SQL would not read' "
     "from (from glob($1 || '/*') except from glob($1)) as found (\"source file\") where $2"},
    {"parquet_partitions",
     "select file_name || ' and its folder have other values for ' || path_in_schema from "
     "parquet_metadata($1) where path_in_schema in ($2) and contains(file_name, '/' || "
     "path_in_schema || '=') and not coalesce(stats_null_count = 0 and stats_min_value = "
     "stats_max_value and contains(url_decode(file_name), '/' || path_in_schema || '=' || "
     "stats_min_value || '/'), false)"},
    {"csv_partitions",
     "select $2 || ' leaves ' || $4 || ' to its folder, which SQL would not read' from $1 where $3 "
     "is null and contains(lower($2), '/' || lower($4) || '=')"},
    {"csv_headers",
     "select \"source file\" as file, arg_min(line, number) as header from (select *, row_number() "
     "over () as number from read_csv($1, header = false, auto_detect = false, delim = e'\\x01', "
     "quote = '', escape = '', strict_mode = false, hive_partitioning = false, columns = {'line': "
     "'varchar'}, filename = 'source file')) where $2 group by all"},
    {"between_commas", "',' || translate(lower($1), e';|\\t\"', ',,,') || ','"},
    {"lacking_headers", "select 'the first line of ' || file || ' does not name ' || $2 from $1 "
                        "where not contains(@between_commas(header), @between_commas($2))"},
    {"doubtful_points",
     "select file || ' has semicolons, and its points could all part thousands, so it needs the "
     "option decimal' from (select $2 as file, unnest([$3]) as number from $1) join $4 using "
     "(file) where contains(header, ';') and contains(number, '.') group by file having "
     "bool_and(regexp_matches(number, '^[-+]?[1-9][0-9]{0,2}[.][0-9]{3}$'))"},
    {"swallowed_rows",
     "select file || ' has a quoted value with lines that may be rows' from (select \"source "
     "file\" as file, [*columns(* exclude (\"source file\"))] as fields from @csv($1) where $2), "
     "unnest(fields) as each (field) where contains(field, e'\\n') and "
     "len(regexp_extract_all(field, e'[,;|\\t]')) >= (len(fields) - 1) * greatest(1, "
     "len(regexp_extract_all(field, e'\\n+')) / 2)"},

    {"csv_field", "case when lower(trim($1)) not in ('', 'nan', 'null', 'na', 'n/a', '#n/a', "
                  "'<na>', 'nat', 'none') and trim($1) <> '\\N' then trim($1) end"},
    {"csv_field:s", "$1"},
    {"csv_key", "regexp_replace($1, '^(0|-?[1-9][0-9]*)[.]0$', '\\1')"},
    {"is_rounded_csv_key",
     "regexp_matches($1, '^(-?[1-9][0-9]*[.]0|[-+]?[0-9.]+[eE][+][0-9]{2})$') and "
     "coalesce(abs(try_cast($1 as double)) >= 9007199254740992, false)"},
    {"is_plain_csv_key", "not @is_rounded_csv_key($1)"},
    {"is_bool_column", "typeof($1) = 'BOOLEAN'"},
    {"is_integer_column", "regexp_matches(typeof($1), 'INT(EGER)?$')"},
    {"is_decimal_column", "typeof($1) like 'DECIMAL%'"},
    {"is_float_column", "typeof($1) in ('FLOAT', 'DOUBLE')"},
    {"is_single_column", "typeof($1) = 'FLOAT'"},
    {"is_surely_large", "@is_large($1)"},
    {"is_text_column", "typeof($1) = 'VARCHAR'"},
    {"is_time_column", "regexp_matches(typeof($1), '^(DATE|TIMESTAMP)')"},
    {"is_finite_time", "isfinite(cast($1 as timestamp))"},
    {"has_zone", "typeof($1) = 'TIMESTAMP WITH TIME ZONE' or typeof($1) = 'VARCHAR' "
                 "and regexp_matches(@text($1), @offset_pattern)"},
    /* A cast would round nanoseconds, where their text is cut short. */
    {"wall_time", "case when typeof($1) = 'TIMESTAMP_NS' then cast(@text($1) as timestamp) "
                  "else cast($1 as timestamp) end"},
    {"digits", "@text($1)"},
    {"time_of", "make_timestamp($1)"},
    {"parse_time", "strptime(@text($1), $2)"},
    {"format_year", "%Y"},
    {"format_month", "%m"},
    {"format_day", "%d"},
    {"format_hour", "%H"},
    {"format_minute", "%M"},
    {"format_second", "%S"},

    {"descending", "$1 desc nulls first"},
    {"quotient", "$1 // $2"},
    {"to_int:f", "cast($1 as bigint)"},
    {"to_int:s", "cast($1 as bigint)"},
    {"to_string:f", "@text($1)"},
    {"to_string:t", "@text($1)"},
    {"trim", "trim($1, $2)"},
    {"starts_with", "starts_with($1, $2)"},
    {"ends_with", "ends_with($1, $2)"},
    {"word_count", "len(regexp_extract_all($1, '[^[:space:]]+'))"},
    {"regexp_matches", "regexp_matches($1, $2)"},
    {"fail", "error($1)"},
    /* Of a repeated name it takes the first, and not the last. */
    {"json_step", "case when len(json_keys($1)) > list_unique(json_keys($1)) "
                  "then cast(@fail('this JSON repeats a name: ' || $1) as json) else $1 -> $2 end"},

    {"->>",
     "case when json_type(@json_step($1, $2)) in ('OBJECT', 'ARRAY') then @fail_json($1 ->> $2) "
     "when json_type($1 -> $2) = 'DOUBLE' then @text(cast($1 -> $2 as double)) else $1 ->> $2 end"},
    {"microseconds", "epoch_us($2) - epoch_us($1)"},
    {"quantile", "@unless_nan(quantile_cont(@real($1), $2))"},
    {0},
};

const cut_dialect_rules cut_duckdb_rules = {
    .phrases = phrases,
    .name_quote = '"',
    .longest_name_bytes = 1 << 20,
    .has_values_lists = true,
    .has_nested_columns = true,
    .escape_prefix = "e",
    .escaped_quote = "''",
};
