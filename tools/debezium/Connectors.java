import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.SimpleHeaderConverter;
import org.apache.kafka.connect.transforms.Transformation;

/**
 * Runs Debezium's connectors in its embedded engine, and writes their records to Kafka as a Connect
 * worker does. It reads "start FILE" and "stop FILE" from its input, where FILE has a connector's
 * properties, and answers each line with "done".
 *
 * <p>A connector writes each record in every form that its `forms` lists, to TOPIC.FORM. A form has
 * a `converter`, and may have a `transform`.
 */
public final class Connectors {
    private static Map<String, String> settingsUnder(Properties all, String prefix) {
        Map<String, String> found = new HashMap<>();
        for (String name : all.stringPropertyNames()) {
            if (name.startsWith(prefix)) found.put(name.substring(prefix.length()), all.getProperty(name));
        }
        return found;
    }

    @SuppressWarnings("unchecked")
    private static <T> T make(String className) throws Exception {
        return (T) Class.forName(className).getConstructor().newInstance();
    }

    private static final class Form {
        private final String name;
        private final Converter keys;
        private final Converter values;
        private final SimpleHeaderConverter headers = new SimpleHeaderConverter();
        private Transformation<SourceRecord> transform;

        Form(String name, Properties all) throws Exception {
            this.name = name;
            keys = make(all.getProperty(name + ".converter"));
            keys.configure(settingsUnder(all, name + ".converter."), true);
            values = make(all.getProperty(name + ".converter"));
            values.configure(settingsUnder(all, name + ".converter."), false);
            if (all.containsKey(name + ".transform")) {
                transform = make(all.getProperty(name + ".transform"));
                transform.configure(settingsUnder(all, name + ".transform."));
            }
        }

        /** Null if the transform drops the record. */
        ProducerRecord<byte[], byte[]> convert(SourceRecord given) {
            SourceRecord record = transform == null ? given : transform.apply(given);
            if (record == null) return null;
            String topic = record.topic() + "." + name;
            RecordHeaders converted = new RecordHeaders();
            for (Header header : record.headers()) {
                converted.add(header.key(),
                        headers.fromConnectHeader(topic, header.key(), header.schema(), header.value()));
            }
            // A truncate has no key, and a compacted topic refuses such a message.
            byte[] key = record.key() == null
                    ? "truncate".getBytes()
                    : keys.fromConnectData(topic, record.keySchema(), record.key());
            byte[] value = values.fromConnectData(topic, record.valueSchema(), record.value());
            return new ProducerRecord<>(topic, null, record.timestamp(), key, value, converted);
        }
    }

    private static void send(List<ChangeEvent<SourceRecord, SourceRecord>> events, List<Form> forms,
            KafkaProducer<byte[], byte[]> producer) {
        List<Future<?>> sent = new ArrayList<>();
        for (var event : events) {
            for (Form form : forms) {
                var message = form.convert(event.value());
                if (message != null) sent.add(producer.send(message));
            }
        }
        producer.flush();
        try {
            for (Future<?> each : sent) each.get();
        } catch (Exception refusal) {
            throw new IllegalStateException(refusal);
        }
    }

    private static DebeziumEngine<?> start(String file, KafkaProducer<byte[], byte[]> producer)
            throws Exception {
        Properties settings = new Properties();
        try (FileReader reader = new FileReader(file)) {
            settings.load(reader);
        }
        List<Form> forms = new ArrayList<>();
        for (String name : settings.getProperty("forms").split(",")) forms.add(new Form(name, settings));
        DebeziumEngine<?> engine = DebeziumEngine.create(Connect.class)
                .using(settings)
                .using((boolean hasSucceeded, String message, Throwable cause) -> {
                    if (hasSucceeded) return;
                    System.err.println(message);
                    if (cause != null) cause.printStackTrace();
                    Runtime.getRuntime().halt(1);
                })
                .notifying((events, committer) -> {
                    send(events, forms, producer);
                    for (var event : events) committer.markProcessed(event);
                    committer.markBatchFinished();
                })
                .build();
        new Thread(engine).start();
        return engine;
    }

    public static void main(String[] arguments) throws Exception {
        var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", arguments[0]),
                new ByteArraySerializer(), new ByteArraySerializer());
        Map<String, DebeziumEngine<?>> running = new HashMap<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null;) {
            String[] words = line.split(" ", 2);
            if (words[0].equals("start")) {
                running.put(words[1], start(words[1], producer));
            } else {
                running.remove(words[1]).close();
            }
            System.out.println("done");
        }
        Runtime.getRuntime().halt(0);
    }
}
