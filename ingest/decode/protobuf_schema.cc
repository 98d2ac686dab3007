#include "ingest/decode/protobuf_schema.h"

#include <algorithm>
#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/stubs/logging.h>
#include <map>
#include <vector>

extern "C" {
#include "ingest/decode/base64.h"
#include "ingest/decode/protobuf_known.h"
}

namespace pb = google::protobuf;

struct cut_protobuf_schema {
    cut_arena arena{};
    pb::DescriptorPool pool{pb::DescriptorPool::generated_pool()};
    const pb::FileDescriptor *own_file = nullptr;
    bool is_text = false; // How that file came.
    std::map<const pb::Descriptor *, cut_protobuf_message *> messages;
    std::map<const pb::EnumDescriptor *, cut_protobuf_enum> enums;
    std::vector<const pb::Descriptor *> uncopied; // A list, since a chain of types may be long.
};

namespace {

struct first_error : pb::io::ErrorCollector, pb::DescriptorPool::ErrorCollector {
    std::string text;

    void AddError(int line, int, const std::string &message) override {
        if (text.empty()) text = "line " + std::to_string(line + 1) + ": " + message;
    }
    void AddError(const std::string &, const std::string &element, const pb::Message *,
                  ErrorLocation, const std::string &message) override {
        if (text.empty()) text = element + ": " + message;
    }
};

// This parser has no limit of its own, and would overflow the stack.
bool nests_too_deep(cut_bytes text, first_error &error) {
    constexpr int most_levels = 31; // As in libprotobuf's linker.
    pb::io::ArrayInputStream stream(text.bytes, static_cast<int>(text.size));
    pb::io::Tokenizer tokens(&stream, &error);
    for (int depth = 0; tokens.Next();) {
        depth =
            std::max(0, depth + (tokens.current().text == "{") - (tokens.current().text == "}"));
        if (depth <= most_levels) continue;
        error.text = "it is nested over " + std::to_string(most_levels) + " deep, the limit";
        return true;
    }
    return false;
}

bool parse_text(cut_bytes text, pb::FileDescriptorProto &file, first_error &error) {
    if (nests_too_deep(text, error) || !error.text.empty()) return false;
    pb::io::ArrayInputStream stream(text.bytes, static_cast<int>(text.size));
    pb::io::Tokenizer tokens(&stream, &error);
    pb::compiler::Parser parser;
    parser.RecordErrorsTo(&error);
    return parser.Parse(&tokens, &file);
}

// Options may need files that we lack, or a later library. Only map_entry bears on the wire, and an
// enum is allowed its aliases.
void drop_options(pb::EnumDescriptorProto &type) {
    type.clear_options();
    type.mutable_options()->set_allow_alias(true);
    for (auto &symbol : *type.mutable_value()) symbol.clear_options();
}

void drop_options(pb::DescriptorProto &type) {
    bool is_entry = type.options().map_entry();
    for (const auto &option : type.options().uninterpreted_option())
        is_entry |= option.name_size() == 1 && option.name(0).name_part() == "map_entry" &&
                    option.identifier_value() == "true";
    type.clear_options();
    if (is_entry) type.mutable_options()->set_map_entry(true);
    type.clear_extension();
    type.clear_extension_range();
    for (auto &field : *type.mutable_field()) field.clear_options();
    for (auto &oneof : *type.mutable_oneof_decl()) oneof.clear_options();
    for (auto &nested : *type.mutable_enum_type()) drop_options(nested);
    for (auto &nested : *type.mutable_nested_type()) drop_options(nested);
}

void keep_only_types(pb::FileDescriptorProto &file) {
    file.clear_options();
    file.clear_service();
    file.clear_extension();
    file.clear_source_code_info();
    file.clear_weak_dependency();
    for (auto &type : *file.mutable_enum_type()) drop_options(type);
    for (auto &type : *file.mutable_message_type()) drop_options(type);
}

const pb::FileDescriptor *link_file(cut_protobuf_schema &schema, const std::string &name,
                                    pb::FileDescriptorProto &file, first_error &error) {
    for (const std::string &import : file.dependency()) {
        const char *text = cut_protobuf_known_file(import.c_str());
        if (!text || import == name || schema.pool.FindFileByName(import)) continue;
        pb::FileDescriptorProto known;
        if (!parse_text(cut_bytes_of_text(text), known, error) ||
            !link_file(schema, import, known, error))
            return nullptr;
    }
    keep_only_types(file);
    file.set_name(name);
    return schema.pool.BuildFileCollectingErrors(file, &error);
}

cut_protobuf_message *reserve(cut_protobuf_schema &schema, const pb::Descriptor *type) {
    auto [place, is_new] = schema.messages.try_emplace(type);
    if (!is_new) return place->second;
    schema.uncopied.push_back(type);
    return place->second = CUT_ZEROED(&schema.arena, cut_protobuf_message, 1);
}

const cut_protobuf_enum *copy_enum(cut_protobuf_schema &schema, const pb::EnumDescriptor *type) {
    auto [place, is_new] = schema.enums.try_emplace(type);
    if (!is_new || type->file()->is_placeholder()) return &place->second;
    std::map<int, const char *> names; // Of several for one number, the first.
    for (int i = 0; i < type->value_count(); i++)
        names.emplace(type->value(i)->number(), type->value(i)->name().c_str());
    auto *symbols = CUT_ARRAY(&schema.arena, cut_protobuf_symbol, names.size());
    place->second = {symbols, names.size()};
    for (auto [number, name] : names) *symbols++ = {number, name};
    return &place->second;
}

template <typename Real> uint64_t bits_of(Real value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return bits;
}

uint64_t bits_of_signed(const pb::FieldDescriptor *field, int64_t value) {
    auto bits = static_cast<uint64_t>(value);
    bool zigzags = field->type() == field->TYPE_SINT32 || field->type() == field->TYPE_SINT64;
    return zigzags ? bits << 1 ^ static_cast<uint64_t>(value >> 63) : bits;
}

cut_protobuf_value default_of(const pb::FieldDescriptor *field) {
    cut_protobuf_value value = {0, {"", 0}};
    using F = pb::FieldDescriptor;
    if (field->has_default_value()) {
        switch (field->cpp_type()) {
        case F::CPPTYPE_INT32:
            value.bits = bits_of_signed(field, field->default_value_int32());
            break;
        case F::CPPTYPE_INT64:
            value.bits = bits_of_signed(field, field->default_value_int64());
            break;
        case F::CPPTYPE_UINT32: value.bits = field->default_value_uint32(); break;
        case F::CPPTYPE_UINT64: value.bits = field->default_value_uint64(); break;
        case F::CPPTYPE_DOUBLE: value.bits = bits_of(field->default_value_double()); break;
        case F::CPPTYPE_FLOAT: value.bits = bits_of(field->default_value_float()); break;
        case F::CPPTYPE_BOOL: value.bits = field->default_value_bool(); break;
        case F::CPPTYPE_ENUM:
            value.bits = bits_of_signed(field, field->default_value_enum()->number());
            break;
        case F::CPPTYPE_STRING:
            value.bytes = {field->default_value_string().data(),
                           field->default_value_string().size()};
            break;
        case F::CPPTYPE_MESSAGE: break;
        }
    }
    return value;
}

cut_protobuf_field copy_field(cut_protobuf_schema &schema, const pb::FieldDescriptor *field) {
    const pb::OneofDescriptor *oneof = field->real_containing_oneof();
    bool is_single = !field->is_repeated() && !field->is_required() && !oneof;
    return {field->name().c_str(),
            static_cast<uint32_t>(field->number()),
            static_cast<cut_protobuf_kind>(field->type()),
            oneof ? oneof->index() : -1,
            field->is_repeated(),
            field->is_required(),
            is_single && (!field->has_presence() || field->has_default_value()),
            default_of(field),
            field->message_type() ? reserve(schema, field->message_type()) : nullptr,
            field->enum_type() ? copy_enum(schema, field->enum_type()) : nullptr};
}

void copy_message(cut_protobuf_schema &schema, const pb::Descriptor *type) {
    auto count = static_cast<size_t>(type->field_count());
    auto *fields = CUT_ARRAY(&schema.arena, cut_protobuf_field, count);
    for (int i = 0; i < type->field_count(); i++) fields[i] = copy_field(schema, type->field(i));
    std::sort(fields, fields + count, [](auto &a, auto &b) { return a.number < b.number; });
    auto oneof_count = static_cast<size_t>(type->real_oneof_decl_count());
    auto *oneofs = CUT_ARRAY(&schema.arena, const char *, oneof_count);
    for (int i = 0; i < type->real_oneof_decl_count(); i++)
        oneofs[i] = type->oneof_decl(i)->name().c_str();
    cut_protobuf_message *message = schema.messages[type];
    *message = {type->full_name().c_str(), CUT_PROTOBUF_PLAIN, fields, count, oneofs, oneof_count};
    bool is_entry = type->options().map_entry() && count == 2;
    message->meaning = type->file()->is_placeholder() ? CUT_PROTOBUF_UNDEFINED
                       : is_entry                     ? CUT_PROTOBUF_MAP_ENTRY
                                                      : cut_protobuf_known_meaning(message);
}

const cut_protobuf_message *copy(cut_protobuf_schema &schema, const pb::Descriptor *type) {
    const cut_protobuf_message *message = type ? reserve(schema, type) : nullptr;
    while (!schema.uncopied.empty()) {
        const pb::Descriptor *next = schema.uncopied.back();
        schema.uncopied.pop_back();
        copy_message(schema, next);
    }
    return message;
}

const pb::Descriptor *nested_at(const pb::Descriptor *type, int64_t index, bool counts_maps) {
    for (int i = 0; i < type->nested_type_count(); i++) {
        bool is_map = type->nested_type(i)->options().map_entry();
        if ((counts_maps || !is_map) && index-- == 0)
            return is_map ? nullptr : type->nested_type(i);
    }
    return nullptr;
}

const pb::Descriptor *message_at(const pb::FileDescriptor *file, const int64_t *indexes,
                                 size_t count, bool counts_maps) {
    if (indexes[0] < 0 || indexes[0] >= file->message_type_count()) return nullptr;
    const pb::Descriptor *type = file->message_type(static_cast<int>(indexes[0]));
    for (size_t i = 1; type && i < count; i++)
        type = indexes[i] < 0 ? nullptr : nested_at(type, indexes[i], counts_maps);
    return type;
}

} // namespace

cut_protobuf_schema *cut_protobuf_schema_new(void) {
    auto *schema = new cut_protobuf_schema;
    // A file may import others for its options alone. A column that needs a missing type fails.
    schema->pool.AllowUnknownDependencies();
    return schema;
}

cut_status cut_protobuf_schema_add(cut_protobuf_schema *schema, const char *name, cut_bytes text,
                                   cut_error *err) {
    pb::LogSilencer quiet;
    if (name && schema->pool.FindFileByName(name)) return CUT_OK;
    pb::FileDescriptorProto file;
    first_error error;
    cut_bytes packed;
    bool is_text = !cut_base64_decode(cut_bytes_trim(text), &schema->arena, &packed);
    bool is_parsed = is_text ? parse_text(text, file, error)
                             : file.ParseFromArray(packed.bytes, static_cast<int>(packed.size));
    const pb::FileDescriptor *linked =
        is_parsed ? link_file(*schema, name ? name : "(the schema)", file, error) : nullptr;
    if (!linked)
        return CUT_FAIL(err, CUT_BAD_DATA, "%s cannot be read as proto2 or proto3: %s",
                        name ? name : "the schema",
                        error.text.empty() ? "it is neither a .proto file nor a descriptor"
                                           : error.text.c_str());
    if (!name) schema->own_file = linked, schema->is_text = is_text;
    return CUT_OK;
}

// A descriptor has a nested type for each map, and a .proto file has none. Confluent's Java
// serializer counts along the registry's text, and the others along a descriptor.
const cut_protobuf_message *cut_protobuf_schema_at(cut_protobuf_schema *schema,
                                                   const int64_t *indexes, size_t count,
                                                   const char **problem) {
    const pb::Descriptor *by_descriptor = message_at(schema->own_file, indexes, count, true);
    const pb::Descriptor *by_text =
        schema->is_text ? message_at(schema->own_file, indexes, count, false) : nullptr;
    if (by_descriptor && by_text && by_descriptor != by_text) {
        *problem = "serializers differ on which nested message its indexes mean; declare the "
                   "nested messages before the maps, or at the top of the file";
        return nullptr;
    }
    *problem = "its indexes name no message of the schema";
    return copy(*schema, by_descriptor ? by_descriptor : by_text);
}

const cut_protobuf_message *cut_protobuf_schema_named(cut_protobuf_schema *schema,
                                                      const char *name) {
    return copy(*schema, schema->pool.FindMessageTypeByName(name));
}

const cut_protobuf_message *cut_protobuf_schema_only_message(cut_protobuf_schema *schema) {
    const pb::FileDescriptor *file = schema->own_file;
    return copy(*schema, file->message_type_count() == 1 ? file->message_type(0) : nullptr);
}

void cut_protobuf_schema_free(cut_protobuf_schema *schema) {
    cut_arena_free(&schema->arena);
    delete schema;
}
