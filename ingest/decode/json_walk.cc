#include "ingest/decode/json_walk.h"

#include <algorithm>
#include <memory>
#include <simdjson.h>
#include <vector>

using simdjson::error_code;
using simdjson::SUCCESS;
namespace json = simdjson::ondemand;

struct cut_json_walker {
    json::parser parser;
    std::vector<char> padded;
    // The parser only moves forward, so a value that is wanted both whole and in parts is walked
    // a second time, by this.
    std::unique_ptr<cut_json_walker> inner;
    const cut_json_visitor *visitor = nullptr;
    bool is_stopped = false;

    error_code open(std::string_view text, json::document &document);
    error_code walk_text(std::string_view text, cut_json_member *member, bool only_parts);
    error_code walk_object(json::object object, cut_json_member *member);
    template <typename Value>
    error_code walk_value(Value &value, char first, cut_json_member *member, bool only_parts);
    error_code take_nested(std::string_view text, cut_json_member *member);

    void visit(cut_json_member *member, cut_json_kind kind, std::string_view text) {
        is_stopped = !visitor->visit(visitor->context, member, kind, text.data(), text.size());
    }
};

static std::string_view trimmed(std::string_view text) {
    while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
    while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
    return text;
}

error_code cut_json_walker::open(std::string_view text, json::document &document) {
    if (padded.size() < text.size() + simdjson::SIMDJSON_PADDING)
        padded.resize(2 * text.size() + simdjson::SIMDJSON_PADDING);
    text.copy(padded.data(), text.size());
    // The parser looks past the end of a damaged text, where the last one must not show.
    std::fill_n(padded.data() + text.size(), simdjson::SIMDJSON_PADDING, ' ');
    return parser.iterate(padded.data(), text.size(), padded.size()).get(document);
}

error_code cut_json_walker::take_nested(std::string_view text, cut_json_member *member) {
    visit(member, CUT_JSON_NESTED, trimmed(text));
    if (member->path->first_child == nullptr || text.front() != '{') return SUCCESS;
    if (!inner) inner = std::make_unique<cut_json_walker>();
    inner->visitor = visitor;
    return inner->walk_text(text, member, true);
}

template <typename Value>
error_code cut_json_walker::walk_value(Value &value, char first, cut_json_member *member,
                                       bool only_parts) {
    bool is_wanted_whole =
        member->path->field_count > 0 && !only_parts && !member->path->takes_only_scalars;
    std::string_view text;
    error_code error = SUCCESS;
    if (first == '{') {
        json::object object;
        error = value.get_object().get(object);
        if (error == SUCCESS && !is_wanted_whole) return walk_object(object, member);
        if (error == SUCCESS) error = object.raw_json().get(text);
        return error == SUCCESS ? take_nested(text, member) : error;
    }
    if (first == '[') {
        if (!is_wanted_whole) return SUCCESS;
        json::array array;
        error = value.get_array().get(array);
        if (error == SUCCESS) error = array.raw_json().get(text);
        return error == SUCCESS ? take_nested(text, member) : error;
    }
    if (first == '"') {
        error = value.get_string().get(text);
    } else {
        error = simdjson::simdjson_result<std::string_view>(value.raw_json_token()).get(text);
    }
    if (error == SUCCESS)
        visit(member, first == '"' ? CUT_JSON_STRING : CUT_JSON_WORD,
              first == '"' ? text : trimmed(text));
    return error;
}

error_code cut_json_walker::walk_object(json::object object, cut_json_member *member) {
    cut_json_member **expected = &member->first_inside;
    for (auto field : object) {
        std::string_view name;
        error_code error = field.unescaped_key().get(name);
        if (error != SUCCESS) return error;
        cut_json_member *child = *expected;
        if (child == nullptr || std::string_view(child->name, child->name_size) != name) {
            child = visitor->find(visitor->context, member, name.data(), name.size());
            if (child == nullptr) continue;
            *expected = child;
        }
        expected = &child->next;
        json::value value;
        error = field.value().get(value);
        if (error != SUCCESS) return error;
        if (child->path == nullptr) {
            visit(child, CUT_JSON_UNREAD, value.raw_json_token());
            continue;
        }
        error = walk_value(value, value.raw_json_token().front(), child, false);
        if (error != SUCCESS || is_stopped) return error;
    }
    return SUCCESS;
}

error_code cut_json_walker::walk_text(std::string_view text, cut_json_member *member,
                                      bool only_parts) {
    text = trimmed(text);
    if (text.empty()) return simdjson::EMPTY;
    if (text.front() != '{' && member->path->field_count == 0) return simdjson::INCORRECT_TYPE;
    is_stopped = false;
    json::document document;
    error_code error = open(text, document);
    if (error == SUCCESS) error = walk_value(document, text.front(), member, only_parts);
    bool has_more = error == SUCCESS && !is_stopped && text.front() == '{' &&
                    document.current_location().error() == SUCCESS;
    return has_more ? simdjson::TRAILING_CONTENT : error;
}

cut_json_walker *cut_json_walker_new(void) { return new cut_json_walker; }

const char *cut_json_walk(cut_json_walker *walker, const char *text, size_t size,
                          cut_json_member *root, const cut_json_visitor *visitor) {
    walker->visitor = visitor;
    switch (walker->walk_text({text, size}, root, false)) {
    case SUCCESS: return nullptr;
    case simdjson::EMPTY: return "it is empty";
    case simdjson::INCORRECT_TYPE: return "it does not start with \"{\"";
    case simdjson::TRAILING_CONTENT: return "more follows its closing brace";
    case simdjson::UTF8_ERROR:
        return "it is not UTF-8; for a file, add ?encoding=NAME, such as windows-1252, to the "
               "source";
    default: return "it is cut off, or a quote, comma or brace is out of place";
    }
}

bool cut_json_split_array(cut_json_walker *walker, const char *text, size_t size,
                          bool (*visit)(void *context, const char *item, size_t size),
                          void *context) {
    json::document document;
    json::array array;
    if (walker->open({text, size}, document) != SUCCESS ||
        document.get_array().get(array) != SUCCESS)
        return false;
    for (auto item : array) {
        std::string_view written;
        if (simdjson::to_json_string(item).get(written) != SUCCESS) return false;
        written = trimmed(written);
        if (written.empty()) return false;
        if (!visit(context, written.data(), written.size())) return true;
    }
    return document.current_location().error() != SUCCESS;
}

void cut_json_walker_free(cut_json_walker *walker) { delete walker; }
