import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.IntSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Daily tiles in Flink, with RocksDB state. It takes the arguments of the Kafka Streams job. */
public final class Job {
    private static final int TASKS = Math.min(4, Runtime.getRuntime().availableProcessors());

    // The cluster is in this process, so its tasks share these.
    private static volatile Stopwatch stopwatch;
    private static volatile Writer out;
    private static final CyclicBarrier END = new CyclicBarrier(TASKS, () -> stopwatch.stop());

    private static final class Decoder implements KafkaRecordDeserializationSchema<Event> {
        private final boolean hasTextKey;
        private transient Event.Reader reader;

        Decoder(boolean hasTextKey) {
            this.hasTextKey = hasTextKey;
        }

        @Override
        public void deserialize(ConsumerRecord<byte[], byte[]> message, Collector<Event> events) {
            if (reader == null) {
                reader = new Event.Reader(hasTextKey);
                stopwatch.start();
            }
            Event event = reader.read(message.value());
            event.key = new String(message.key(), StandardCharsets.UTF_8);
            events.collect(event);
        }

        @Override
        public TypeInformation<Event> getProducedType() {
            return Types.POJO(Event.class);
        }
    }

    /** State by key and day, as a tumbling window keeps it, but without a window's timers. */
    private static final class Tiler extends AbstractStreamOperator<Void>
            implements OneInputStreamOperator<Event, Void>, BoundedOneInput {
        private final ValueStateDescriptor<byte[]> tiles =
                new ValueStateDescriptor<>("tiles", BytePrimitiveArraySerializer.INSTANCE);

        private ValueState<byte[]> tileOf(int day) throws Exception {
            return getPartitionedState(day, IntSerializer.INSTANCE, tiles);
        }

        @Override
        public void processElement(StreamRecord<Event> element) throws Exception {
            Event event = element.getValue();
            ValueState<byte[]> tile = tileOf(event.day());
            tile.update(Tile.add(tile.value(), event));
        }

        @Override
        public void endInput() throws Exception {
            END.await();
            try (var all = this.<String>getKeyedStateBackend().<Integer>getKeysAndNamespaces(tiles.getName())) {
                for (var each = all.iterator(); each.hasNext();) {
                    var place = each.next();
                    setCurrentKey(place.f0);
                    out.write(Tile.read(tileOf(place.f1).value()).line(place.f0));
                }
            }
        }
    }

    private static Configuration settings(Path folder) {
        return Configuration.fromMap(Map.ofEntries(
                Map.entry("parallelism.default", String.valueOf(TASKS)),
                Map.entry("pipeline.object-reuse", "true"),
                Map.entry("restart-strategy.type", "none"),
                Map.entry("execution.checkpointing.interval", "5s"),
                Map.entry("execution.checkpointing.incremental", "true"),
                Map.entry("execution.checkpointing.dir", folder.resolve("checkpoints").toUri().toString()),
                Map.entry("state.backend.type", "rocksdb"),
                Map.entry("state.backend.rocksdb.localdir", folder.resolve("state").toString()),
                Map.entry("state.backend.rocksdb.use-bloom-filter", "true"),
                Map.entry("state.backend.rocksdb.compression.per.level", "LZ4_COMPRESSION"),
                Map.entry("taskmanager.memory.managed.size", "512m")));
    }

    private static void run(String address, boolean hasTextKey, Path folder, String topic) throws Exception {
        var source = KafkaSource.<Event>builder().setBootstrapServers(address).setTopics(topic)
                .setStartingOffsets(OffsetsInitializer.earliest()).setBounded(OffsetsInitializer.latest())
                .setProperty("max.poll.records", "10000").setDeserializer(new Decoder(hasTextKey)).build();
        var flink = StreamExecutionEnvironment.createLocalEnvironment(settings(folder.resolve(topic)));
        flink.fromSource(source, WatermarkStrategy.noWatermarks(), "events")
                .keyBy(event -> event.key, Types.STRING)
                .transform("tiles", Types.VOID, new Tiler());
        stopwatch = new Stopwatch(folder.resolve(topic).resolve("state"));
        try (Writer tiles = Files.newBufferedWriter(folder.resolve("tiles.csv"))) {
            out = tiles;
            flink.execute();
        }
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 3; i < arguments.length; i += 2) {
            run(arguments[0], arguments[1].equals("string"), Path.of(arguments[2]), arguments[i]);
        }
        System.out.println(stopwatch);
    }
}
