import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;

/** One message. Its fields are public so that Flink takes it for a POJO, and not for Kryo. */
public final class Event {
    public String key;
    public long timeUs;
    public double amount;
    public boolean paid;

    int day() {
        return (int) Math.floorDiv(timeUs, 86_400_000_000L);
    }

    /** Reads the one known schema field by field, which is faster than any generic or generated reader. */
    static final class Reader {
        private static final int HEADER_BYTES = 5;
        private static final Utf8 PAID = new Utf8("paid");

        private final boolean hasTextKey;
        private BinaryDecoder decoder;
        private Utf8 text = new Utf8();

        Reader(boolean hasTextKey) {
            this.hasTextKey = hasTextKey;
        }

        /** Leaves the key out: each job takes that from the message's own key. */
        Event read(byte[] value) {
            decoder = DecoderFactory.get().binaryDecoder(value, HEADER_BYTES, value.length - HEADER_BYTES, decoder);
            try {
                if (hasTextKey) {
                    decoder.skipString();
                } else {
                    decoder.readLong();
                }
                Event event = new Event();
                event.timeUs = decoder.readLong();
                event.amount = decoder.readDouble();
                text = decoder.readString(text);
                event.paid = PAID.equals(text);
                return event;
            } catch (IOException problem) {
                throw new UncheckedIOException(problem);
            }
        }
    }
}
