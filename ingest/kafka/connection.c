#include "ingest/kafka/connection.h"

#include "base/authorities.h"

#include <librdkafka/rdkafka.h>
#include <stdlib.h>

static cut_status set(rd_kafka_conf_t *conf, const char *name, const char *value, cut_error *err) {
    char problem[512];
    if (rd_kafka_conf_set(conf, name, value, problem, sizeof problem) == RD_KAFKA_CONF_OK)
        return CUT_OK;
    return CUT_FAIL(err, CUT_BAD_REQUEST,
                    "the kafka setting %s: %s; librdkafka's CONFIGURATION.md lists the settings",
                    name, problem);
}

/* The graph's own choice stands, and OpenSSL reads its two variables itself. The second setting is
 * for an OAuth server, and a librdkafka before 2.11 refuses it, which does no harm. */
static void trust_the_system(const cut_settings *given, rd_kafka_conf_t *conf) {
    const char *file = cut_authorities_file();
    if (!file) return;
    if (!cut_settings_find(given, "ssl.ca.pem") && !getenv("SSL_CERT_FILE") &&
        !getenv("SSL_CERT_DIR"))
        rd_kafka_conf_set(conf, "ssl.ca.location", file, NULL, 0);
    if (!cut_settings_find(given, "https.ca.pem"))
        rd_kafka_conf_set(conf, "https.ca.location", file, NULL, 0);
}

static bool names_a_file(const char *name) {
    return (strncmp(name, "ssl.", 4) == 0 && strstr(name, ".location")) ||
           strcmp(name, "https.ca.location") == 0;
}

static cut_status apply_settings(const cut_connection *connection, rd_kafka_conf_t *conf,
                                 cut_arena *arena, cut_error *err) {
    cut_status status = CUT_OK;
    CUT_EACH(setting, connection->settings->kafka) {
        const char *value = NULL;
        if (status == CUT_OK) status = cut_expand_variables(setting->value, arena, &value, err);
        if (status != CUT_OK) return status;
        bool is_path = names_a_file(setting->name) && strcmp(value, "probe") != 0;
        status = set(conf, setting->name,
                     is_path ? cut_path_within(connection->folder, value, arena) : value, err);
    }
    return status;
}

cut_status cut_connection_configure(const cut_connection *connection, const cut_setting *fixed,
                                    rd_kafka_conf_t *conf, cut_error *err) {
    const cut_uri *uri = connection->uri;
    const cut_settings *given = &connection->settings->kafka;
    if (!*uri->path)
        return CUT_FAIL(err, CUT_BAD_REQUEST, "it names no topic; write kafka://HOST:PORT/TOPIC");
    /* librdkafka would take a password there for a part of the host's name, and print it. */
    if (strchr(uri->host, '@') || strchr(uri->path, '@'))
        return CUT_FAIL(err, CUT_BAD_REQUEST,
                        "a kafka:// address takes no user or password; set sasl.username and "
                        "sasl.password under `kafka`");
    if (!cut_settings_find(given, "debug")) rd_kafka_conf_set_log_cb(conf, NULL);
    cut_status status = set(conf, "client.id", "cutline", err);
    /* A broker would make a topic that deletes its messages after a week. */
    if (status == CUT_OK) status = set(conf, "allow.auto.create.topics", "false", err);
    /* Brokers send their files as they are, so only the reader can notice damage. */
    if (status == CUT_OK) status = set(conf, "check.crcs", "true", err);
    trust_the_system(given, conf);
    cut_arena arena = {0};
    if (status == CUT_OK) status = apply_settings(connection, conf, &arena, err);
    cut_arena_free(&arena);
    /* The settings serve the whole graph, whose topics may be on several clusters. */
    if (status == CUT_OK && *uri->host) status = set(conf, "bootstrap.servers", uri->host, err);
    for (; status == CUT_OK && fixed->name; fixed++) {
        const char *value = cut_settings_find(given, fixed->name);
        if (value && strcmp(value, fixed->value) != 0)
            cut_warn(connection->observer,
                     "the kafka setting %s is always %s; remove it from the graph", fixed->name,
                     fixed->value);
        status = set(conf, fixed->name, fixed->value, err);
    }
    return status;
}

const char *cut_connection_advice(const char *complaint) {
    enum { FIRST_WITH_SOUND_SCRAM = 0x020601ff };
    return rd_kafka_version() < FIRST_WITH_SOUND_SCRAM && strstr(complaint, "mechanism SCRAM")
               ? "; Kafka 4 refuses even the right SCRAM password from librdkafka before 2.6.1, "
                 "so there use Cutline's wheel, which has a newer one"
               : "";
}

void cut_connection_suggest(const cut_setting *usual, rd_kafka_conf_t *conf) {
    for (; usual->name; usual++)
        CUT_ASSERT(rd_kafka_conf_set(conf, usual->name, usual->value, NULL, 0) == RD_KAFKA_CONF_OK);
}

cut_status cut_connection_open(cut_status status, bool is_producer, rd_kafka_conf_t *conf,
                               rd_kafka_t **out, cut_error *err) {
    char problem[512];
    rd_kafka_type_t type = is_producer ? RD_KAFKA_PRODUCER : RD_KAFKA_CONSUMER;
    *out = status == CUT_OK ? rd_kafka_new(type, conf, problem, sizeof problem) : NULL;
    if (*out) return CUT_OK;
    rd_kafka_conf_destroy(conf);
    return status != CUT_OK
               ? status
               : CUT_FAIL(err, CUT_BAD_REQUEST, "the kafka settings cannot be used: %s", problem);
}
