import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.RocksDBConfigSetter;
import org.apache.kafka.streams.state.Stores;
import org.rocksdb.CompressionType;
import org.rocksdb.Options;

/**
 * Daily tiles in Kafka Streams: Job ADDRESS KEY_TYPE FOLDER, then TOPIC COUNT for each run. The last
 * run's cost is printed and its tiles are left in FOLDER/tiles.csv; those before it are the warm-up.
 */
public final class Job {
    private static final String STORE = "tiles";

    public static final class Tuning implements RocksDBConfigSetter {
        @Override
        public void setConfig(String store, Options options, Map<String, Object> settings) {
            options.setCompressionType(CompressionType.LZ4_COMPRESSION);
            options.setMemtablePrefixBloomSizeRatio(0.05).setMemtableWholeKeyFiltering(true);
        }

        @Override
        public void close(String store, Options options) {}
    }

    private Stopwatch stopwatch;
    private final CountDownLatch end = new CountDownLatch(1);
    private final AtomicLong unread = new AtomicLong();

    private final class Tiler implements Processor<byte[], byte[], Void, Void> {
        private final Event.Reader reader;
        private KeyValueStore<Bytes, byte[]> tiles;

        Tiler(boolean hasTextKey) {
            reader = new Event.Reader(hasTextKey);
        }

        @Override
        public void init(ProcessorContext<Void, Void> context) {
            tiles = context.getStateStore(STORE);
        }

        /** With the day first, the keys in use are close together, and old files are never searched. */
        @Override
        public void process(Record<byte[], byte[]> message) {
            stopwatch.start();
            Event event = reader.read(message.value());
            Bytes key = Bytes.wrap(ByteBuffer.allocate(Integer.BYTES + message.key().length)
                    .putInt(event.day()).put(message.key()).array());
            tiles.put(key, Tile.add(tiles.get(key), event));
            if (unread.decrementAndGet() == 0) {
                stopwatch.stop();
                end.countDown();
            }
        }
    }

    private static Properties settings(String address, Path folder) {
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "application.id", "tiles-" + UUID.randomUUID(),
                "bootstrap.servers", address,
                "state.dir", folder.resolve("state").toString(),
                "num.stream.threads", Math.min(4, Runtime.getRuntime().availableProcessors()),
                "commit.interval.ms", 5000,
                "max.poll.records", 10000,
                "buffered.records.per.partition", 20000,
                "rocksdb.config.setter", Tuning.class));
        return settings;
    }

    private static void writeTiles(KafkaStreams streams, Path path) throws Exception {
        var query = StoreQueryParameters.fromNameAndType(STORE, QueryableStoreTypes.<Bytes, byte[]>keyValueStore());
        try (Writer out = Files.newBufferedWriter(path); KeyValueIterator<Bytes, byte[]> all = streams.store(query).all()) {
            while (all.hasNext()) {
                var entry = all.next();
                byte[] key = entry.key.get();
                out.write(Tile.read(entry.value).line(
                        new String(key, Integer.BYTES, key.length - Integer.BYTES, StandardCharsets.UTF_8)));
            }
        }
    }

    private void run(String address, boolean hasTextKey, Path folder, String topic, long count) throws Exception {
        unread.set(count);
        stopwatch = new Stopwatch(folder.resolve(topic));
        var bytes = Serdes.ByteArray();
        Topology topology = new Topology()
                .addSource("events", bytes.deserializer(), bytes.deserializer(), topic)
                .addProcessor("tiler", () -> new Tiler(hasTextKey), "events")
                .addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(STORE), Serdes.Bytes(), bytes)
                        .withLoggingDisabled(), "tiler");
        try (KafkaStreams streams = new KafkaStreams(topology, settings(address, folder.resolve(topic)))) {
            streams.setUncaughtExceptionHandler(problem -> {
                problem.printStackTrace();
                Runtime.getRuntime().halt(1);
                return null;
            });
            streams.start();
            end.await();
            writeTiles(streams, folder.resolve("tiles.csv"));
        }
    }

    public static void main(String[] arguments) throws Exception {
        Job job = null;
        for (int i = 3; i < arguments.length; i += 2) {
            job = new Job();
            job.run(arguments[0], arguments[1].equals("string"), Path.of(arguments[2]), arguments[i],
                    Long.parseLong(arguments[i + 1]));
        }
        System.out.println(job.stopwatch);
    }
}
