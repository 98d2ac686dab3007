/* avro-c writes random records, and the compiled reader must find the same values in them. */
#include "unit.h"

#include "ingest/decode/decoder.h"

#include "ingest/decode/avro_format.h"
#include <avro.h>

static const char graph[] =
    "parent: things\n"
    "nodes:\n"
    "  things: {source: things.avro, prefix: t, primary_key: id, columns: {id: int,\n"
    "    price: float, name: string, deep: {type: int, path: inner.deep}, flag: bool}}\n";

/* With ' for ". The fields that the graph leaves out stand between those that it reads. */
static char schema_text[] =
    "{'type': 'record', 'name': 'Thing', 'fields': ["
    "{'name': 'tags', 'type': {'type': 'array', 'items': ['null', 'string', 'float']}},"
    "{'name': 'id', 'type': 'long'},"
    "{'name': 'lists', 'type': {'type': 'map', 'values': {'type': 'array', 'items': 'long'}}},"
    "{'name': 'price', 'type': ['double', 'null']},"
    "{'name': 'kind', 'type': {'type': 'enum', 'name': 'Kind', 'symbols': ['A', 'B']}},"
    "{'name': 'name', 'type': ['null', 'string']},"
    "{'name': 'inner', 'type': {'type': 'record', 'name': 'Inner', 'fields': ["
    "  {'name': 'code', 'type': {'type': 'fixed', 'name': 'Code', 'size': 3}},"
    "  {'name': 'deep', 'type': 'int'}, {'name': 'blob', 'type': 'bytes'}]}},"
    "{'name': 'others', 'type': {'type': 'array', 'items': 'Inner'}},"
    "{'name': 'flag', 'type': 'boolean'}]}";

static void fill(avro_value_t *value);

static void fill_parts(avro_value_t *value) {
    avro_type_t type = avro_value_get_type(value);
    size_t count = type == AVRO_UNION ? 1 : draw_below(4);
    if (type == AVRO_RECORD) avro_value_get_size(value, &count);
    for (size_t i = 0; i < count; i++) {
        avro_value_t part = *value;
        if (type == AVRO_RECORD) avro_value_get_by_index(value, i, &part, NULL);
        if (type == AVRO_ARRAY) avro_value_append(value, &part, NULL);
        if (type == AVRO_MAP) avro_value_add(value, &"keys"[i], &part, NULL, NULL);
        if (type == AVRO_UNION) {
            size_t branches = avro_schema_union_size(avro_value_get_schema(value));
            avro_value_set_branch(value, (int)draw_below(branches), &part);
        }
        fill(&part);
    }
}

static void fill(avro_value_t *value) {
    char text[] = "a few words, and \xC3\xA9";
    switch (avro_value_get_type(value)) {
    case AVRO_NULL: break;
    case AVRO_BOOLEAN: avro_value_set_boolean(value, (int)draw_below(2)); break;
    case AVRO_INT32: avro_value_set_int(value, (int32_t)draw_int()); break;
    case AVRO_INT64: avro_value_set_long(value, draw_int()); break;
    case AVRO_FLOAT: avro_value_set_float(value, (float)draw_int()); break;
    case AVRO_DOUBLE: avro_value_set_double(value, (double)draw_int() / 7); break;
    case AVRO_STRING: avro_value_set_string(value, text + draw_below(18)); break;
    case AVRO_BYTES: avro_value_set_bytes(value, text, draw_below(sizeof text)); break;
    case AVRO_FIXED: avro_value_set_fixed(value, text, 3); break;
    case AVRO_ENUM: avro_value_set_enum(value, (int)draw_below(2)); break;
    default: fill_parts(value);
    }
}

static struct {
    avro_schema_t schema;
    avro_value_iface_t *maker;
    avro_value_t record;
    cut_plan *plan;
    cut_source_options options;
    cut_records records;
    cut_decoder decoder;
    cut_avro_reader reader;
    char bytes[4096];
} the = {.options = {.memory_bytes = 1 << 20, .batch_rows = 1}};

static int set_up(__attribute__((unused)) void **state) {
    for (char *at = schema_text; (at = strchr(at, '\''));) *at = '"';
    cut_bytes text = {schema_text, strlen(schema_text)};
    assert_int_equal(avro_schema_from_json_length(text.bytes, text.size, &the.schema), 0);
    the.maker = avro_generic_class_from_schema(the.schema);
    avro_generic_value_new(the.maker, &the.record);

    cut_error err;
    assert_int_equal(cut_plan_parse(graph, "graph.yaml", ".", &the.plan, &err), CUT_OK);
    const cut_node *node = cut_plan_parent(the.plan);
    assert_int_equal(cut_records_init(&the.records, node, &the.options, true, &err), CUT_OK);
    cut_decoder_init(&the.decoder, &the.records);
    return cut_avro_schema_add(&the.reader.schema, text, &the.reader.writer, &err);
}

static int tear_down(__attribute__((unused)) void **state) {
    cut_avro_schema_free(&the.reader.schema);
    cut_decoder_free(&the.decoder);
    cut_records_free(&the.records);
    cut_plan_free(the.plan);
    avro_value_decref(&the.record);
    avro_value_iface_decref(the.maker);
    avro_schema_decref(the.schema);
    return 0;
}

static size_t write_random_record(void) {
    avro_value_reset(&the.record);
    fill(&the.record);
    avro_writer_t writer = avro_writer_memory(the.bytes, sizeof the.bytes);
    assert_int_equal(avro_value_write(writer, &the.record), 0);
    size_t size = (size_t)avro_writer_tell(writer);
    avro_writer_free(writer);
    return size;
}

/* From a copy of exactly that size, so that the sanitizer sees any read past its end. */
static bool decodes(size_t size) {
    char *copy = memcpy(cut_alloc(size, 1), the.bytes, size);
    cut_records_clear(&the.records);
    the.records.fault = NULL;
    the.reader.reader.format = &cut_avro_wire_format;
    cut_decode_value(&the.decoder, &the.reader.reader, (cut_bytes){copy, size});
    free(copy);
    return !the.records.fault;
}

static void expect_field(size_t field, avro_value_t *record, const char *name) {
    avro_value_t value = *record;
    avro_value_get_by_name(record, name, &value, NULL);
    if (avro_value_get_type(&value) == AVRO_UNION) avro_value_get_current_branch(&value, &value);
    cut_cell got;
    avro_type_t type = avro_value_get_type(&value);
    assert_int_equal(cut_records_get(&the.records, field, &got), type != AVRO_NULL);
    cut_cell expected = {0};
    int32_t narrow = 0;
    const char *text = NULL;
    size_t size_with_nul = 0;
    if (type == AVRO_STRING) {
        avro_value_get_string(&value, &text, &size_with_nul);
        assert_int_equal(got.string->size, size_with_nul - 1);
        assert_memory_equal(got.string->bytes, text, got.string->size);
        return;
    }
    if (type == AVRO_INT64) avro_value_get_long(&value, &expected.integer);
    if (type == AVRO_DOUBLE) avro_value_get_double(&value, &expected.real);
    if (type == AVRO_INT32) avro_value_get_int(&value, &narrow);
    if (type == AVRO_BOOLEAN) avro_value_get_boolean(&value, &narrow);
    assert_int_equal(got.integer, narrow ? narrow : expected.integer);
}

TEST(random_records_have_the_values_that_avro_c_wrote) {
    for (int round = 0; round < 5000; round++) {
        assert_true(decodes(write_random_record()));
        avro_value_t inner = the.record;
        avro_value_get_by_name(&the.record, "inner", &inner, NULL);
        expect_field(0, &the.record, "id");
        expect_field(1, &the.record, "price");
        expect_field(2, &the.record, "name");
        expect_field(3, &inner, "deep");
        expect_field(4, &the.record, "flag");
    }
}

TEST(a_record_that_is_cut_off_or_too_long_is_a_fault) {
    for (int round = 0; round < 200; round++) {
        size_t size = write_random_record();
        for (size_t kept = 0; kept < size; kept++) assert_false(decodes(kept));
        assert_false(decodes(size + 1));
    }
}

TEST(a_changed_byte_does_not_harm_the_next_record) {
    size_t faults = 0;
    for (int round = 0; round < 20000; round++) {
        size_t size = write_random_record();
        assert_true(decodes(size));
        the.bytes[draw_below(size)] = (char)draw();
        faults += !decodes(size);
    }
    assert_true(faults > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_records_have_the_values_that_avro_c_wrote),
        cmocka_unit_test(a_record_that_is_cut_off_or_too_long_is_a_fault),
        cmocka_unit_test(a_changed_byte_does_not_harm_the_next_record),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
