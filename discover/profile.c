#include "discover/profile.h"

#include "base/number_text.h"
#include "ingest/decode/local_number.h"

#include <ctype.h>
#include <math.h>
#include <xxhash.h>

const char *const cut_null_words[CUT_NULL_WORDS] = {
    "NULL", "NA",  "N/A", "\\N", "null",   "Null",       "None",
    "none", "nil", "n/a", "na",  "#N/A",   "NaT",        "<NA>",
    "-",    "--",  "?",   ".",   "(null)", "0000-00-00", "0000-00-00 00:00:00"};

/* A spelling is tried no more once it has missed this many values, and a tenth of them all. */
enum { FORGIVEN_MISSES = 50, PHONE_BYTES = 9 };

uint64_t cut_hash_of_text(cut_bytes text) { return XXH3_64bits(text.bytes, text.size) | 1; }

static uint64_t hash_of_number(int64_t number, uint64_t kind) {
    return XXH3_64bits_withSeed(&number, sizeof number, kind) | 1;
}

static cut_example example_of(uint64_t hash, cut_bytes text) {
    cut_example example = {.hash = hash};
    memcpy(example.text, text.bytes, CUT_MIN(text.size, sizeof example.text - 1));
    return example;
}

static bool is_code(cut_bytes text, bool is_whole) {
    if (text.bytes[0] == '+') return is_whole && text.size >= PHONE_BYTES;
    if (text.size > 1 && text.bytes[0] == '0' && isdigit((unsigned char)text.bytes[1]))
        return !memchr(text.bytes, '.', text.size);
    size_t digits = 0;
    while (!is_whole && digits < text.size && isdigit((unsigned char)text.bytes[digits])) digits++;
    return digits == text.size;
}

uint64_t cut_hash_of_key_text(cut_bytes text) {
    int64_t whole = 0;
    text = cut_bytes_trim(text);
    if (text.size == 0) return 0;
    return cut_int_parse(text.bytes, text.size, &whole) && !is_code(text, true)
               ? hash_of_number(whole, CUT_INT)
               : cut_hash_of_text(text);
}

cut_example cut_example_of_cell(const cut_column *cells, size_t row) {
    if (cut_is_null(cells, row)) return (cut_example){0};
    cut_bytes text = cut_bytes_of_string(cells->cells[row].string);
    int64_t time_us = 0;
    bool is_time = cut_spelling_parse(CUT_ISO_SPELLING, cut_bytes_trim(text), &time_us);
    return example_of(is_time ? hash_of_number(time_us, CUT_TIMESTAMP) : cut_hash_of_key_text(text),
                      text);
}

static uint64_t add_number(cut_profile *profile, cut_bytes text, double number) {
    int64_t whole = 0;
    bool is_whole = cut_int_parse(text.bytes, text.size, &whole);
    bool is_a_code = is_code(text, is_whole);
    profile->least = profile->numbers == 0 ? number : fmin(profile->least, number);
    profile->greatest = profile->numbers == 0 ? number : fmax(profile->greatest, number);
    profile->numbers++;
    profile->whole_numbers += is_whole;
    bool has_point = memchr(text.bytes, '.', text.size);
    profile->with_point += has_point;
    profile->unclear_points += has_point && cut_decimal_mark_of(text) == CUT_MARK_EITHER;
    profile->codes += is_a_code;
    profile->bools += text.size == 1 && (whole == 0 || whole == 1);
    return is_whole && !is_a_code ? hash_of_number(whole, CUT_INT) : cut_hash_of_text(text);
}

static void add_dressed_number(cut_profile *profile, cut_bytes text) {
    cut_example example = example_of(0, text);
    const char *digits = example.text + (*example.text == '-' || *example.text == '+');
    const char *comma = digits + strspn(digits, "0123456789");
    size_t decimals = *comma == ',' ? strspn(comma + 1, "0123456789") : 0;
    cut_decimal_mark mark = strchr(digits, ',') ? cut_decimal_mark_of(text) : CUT_MARK_NONE;
    if (decimals > 0 && !comma[1 + decimals]) {
        profile->comma_numbers++;
        profile->thousands += decimals == 3 && comma - digits <= 3 &&
                              isdigit((unsigned char)*digits) && *digits != '0';
    } else if (mark == CUT_MARK_COMMA) {
        profile->comma_numbers++;
    } else if (mark == CUT_MARK_POINT) {
        profile->grouped_numbers++;
    } else if (!digits[strspn(digits, "0123456789.,'()%$ €£¥\u00A0\u202F")]) {
        profile->marked_numbers += strpbrk(digits, "0123456789") != NULL;
    }
}

/* Returns a hash if it is in ISO 8601, and else 0. */
static uint64_t add_time(cut_profile *profile, cut_bytes text) {
    size_t fewest =
        profile->tried_as_times -
        CUT_MIN(profile->tried_as_times, FORGIVEN_MISSES + profile->tried_as_times / 10);
    profile->tried_as_times++;
    profile->has_closed_all_spellings = true;
    uint64_t hash = 0;
    for (int spelling = 0; spelling < CUT_TIME_SPELLINGS; spelling++) {
        if (profile->times[spelling] < fewest) continue;
        profile->has_closed_all_spellings = false;
        int64_t time_us = 0;
        if (!cut_spelling_parse(spelling, text, &time_us)) continue;
        profile->times[spelling]++;
        cut_latest_dates_add(&profile->latest[spelling], time_us);
        if (spelling == CUT_ISO_SPELLING) hash = hash_of_number(time_us, CUT_TIMESTAMP);
    }
    return hash;
}

static uint64_t add_text(cut_profile *profile, cut_bytes text) {
    bool truth = false;
    if (text.size <= strlen("false") && cut_bool_parse(text.bytes, text.size, &truth)) {
        profile->bools++;
        profile->trues += truth;
        profile->bool_words += text.size > 1;
    }
    size_t commas = profile->comma_numbers;
    add_dressed_number(profile, text);
    profile->with_space += memchr(text.bytes, ' ', text.size) != NULL;
    if (!profile->first_text.hash && commas == profile->comma_numbers)
        profile->first_text = example_of(1, text);
    uint64_t hash = profile->has_closed_all_spellings ? 0 : add_time(profile, text);
    return hash ? hash : cut_hash_of_text(text);
}

static bool add_null_word(cut_profile *profile, cut_bytes text) {
    for (size_t word = 0; word < CUT_NULL_WORDS; word++) {
        if (text.bytes[0] != cut_null_words[word][0] ||
            !cut_bytes_equal(text, cut_bytes_of_text(cut_null_words[word])))
            continue;
        profile->null_words[word]++;
        return true;
    }
    return false;
}

static uint64_t add_value(cut_profile *profile, const cut_column *column, size_t row) {
    if (cut_is_null(column, row)) {
        profile->nulls++;
        return 0;
    }
    cut_bytes written = cut_bytes_of_string(column->cells[row].string);
    cut_bytes text = cut_bytes_trim(written);
    double number = 0;
    bool is_number = text.size > 0 && cut_float_parse(text.bytes, text.size, &number);
    if (text.size == 0 || (is_number && isnan(number))) {
        profile->blanks++;
        return 0;
    }
    if (!is_number && add_null_word(profile, written)) return cut_hash_of_text(written);
    uint64_t hash = is_number ? add_number(profile, text, number) : add_text(profile, text);
    if (profile->values++ == 0) profile->first = example_of(hash, text);
    cut_example *slot = &profile->sketch[(hash >> 1) % CUT_SKETCH_SLOTS];
    if (!slot->hash || hash < slot->hash) *slot = example_of(hash, text);
    return hash;
}

uint64_t cut_profile_add(cut_profile *profile, const cut_column *column, size_t row) {
    uint64_t hash = add_value(profile, column, row);
    /* Reservoir sampling, with a hash of the row's number for chance. */
    size_t slot = profile->rows++;
    if (slot >= CUT_DRAWN_ROWS) slot = (hash_of_number((int64_t)slot, 0) >> 1) % profile->rows;
    if (slot < CUT_DRAWN_ROWS)
        profile->drawn[slot] =
            hash ? example_of(hash, cut_bytes_of_string(column->cells[row].string))
                 : (cut_example){0};
    return hash;
}
