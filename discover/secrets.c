/* discover/secrets.c: the columns that no store or training set should have, by their names and by
 * the look of their values. */
#include "discover/steps.h"
#include "discover/words.h"

static bool ends_in(const char *name, const char *words) {
    return cut_name_has(cut_last_word(name), words);
}

/* These hold whatever the type, since a card's number is all digits. */
static bool names_a_secret_number(const char *name) {
    return ends_in(name,
                   "password passwd pwd passcode ssn cvv cvv2 cvc iban otp phone fax mobile") ||
           strstr(name, "social_security") || strstr(name, "tax_id") ||
           strstr(name, "national_id") ||
           (ends_in(name, "number num no nr") &&
            cut_name_has(name, "card creditcard cc passport license licence routing phone mobile"));
}

/* Only for text, since `salt` may be grams and `token_count` a count. */
static bool names_secret_text(const char *name) {
    return cut_name_has(name, "password* passwd pwd passphrase secret* credential* apikey") ||
           ends_in(name, "pass pw token salt jwt cookie email passport creditcard") ||
           strstr(name, "credit_card") || strstr(name, "security_answer") ||
           (ends_in(name, "key hash digest") &&
            cut_name_has(name, "api private access auth session encryption pass pw pin token")) ||
           (ends_in(name, "address") && cut_name_has(name, "email mail"));
}

/* The example is in quotes. */
static bool looks_like_a_password_hash(const char *example) {
    static const char *const starts[] = {"$2a$", "$2b$", "$2y$", "$argon2", "$6$", "pbkdf2"};
    for (size_t i = 0; example && i < CUT_COUNT_OF(starts); i++) {
        if (strncmp(example + 1, starts[i], strlen(starts[i])) == 0) return true;
    }
    return false;
}

static bool is_secret(const cut_found_column *column) {
    bool is_flag = column->type == CUT_INT && column->range.greatest <= 1;
    if (is_flag || column->type == CUT_BOOL || column->type == CUT_TIMESTAMP ||
        cut_name_has(column->name, "has is uses"))
        return false;
    return names_a_secret_number(column->name) ||
           (column->type == CUT_STRING &&
            (names_secret_text(column->name) || looks_like_a_password_hash(column->example)));
}

void cut_find_secrets(cut_found_table *table, cut_arena *arena) {
    const char *names = "";
    CUT_EACH(column, table->columns) {
        bool is_needed =
            column->is_linked || column->is_read_by_label ||
            (table->keys.count > 0 && cut_parts_hold(&table->keys.items->parts, column));
        if (!is_secret(column)) continue;
        /* The graph would quote its values in these. */
        column->remarks.count = column->commonest.count = 0;
        column->has_secret_values = true;
        if (is_needed) continue;
        column->is_secret = true;
        names = cut_list_with(arena, names, column->name);
    }
    if (*names)
        CUT_DOUBT(arena, table->remarks,
                  "these columns are not read, since they may be secret or personal: %s", names);
}
