import java.nio.ByteBuffer;

/** The aggregates of one entity's events on one day. Windows that end at midnight are sums of these. */
public final class Tile {
    static final int BYTES = 40;

    int count;
    int paid;
    double sum;
    double min = Double.POSITIVE_INFINITY;
    double max = Double.NEGATIVE_INFINITY;
    long lastUs = Long.MIN_VALUE;

    /** Adds an event to a stored tile, which is null for the day's first. */
    static byte[] add(byte[] stored, Event event) {
        Tile tile = stored == null ? new Tile() : read(stored);
        tile.count++;
        tile.paid += event.paid ? 1 : 0;
        tile.sum += event.amount;
        tile.min = Math.min(tile.min, event.amount);
        tile.max = Math.max(tile.max, event.amount);
        tile.lastUs = Math.max(tile.lastUs, event.timeUs);
        return ByteBuffer.allocate(BYTES).putInt(tile.count).putInt(tile.paid).putDouble(tile.sum)
                .putDouble(tile.min).putDouble(tile.max).putLong(tile.lastUs).array();
    }

    static Tile read(byte[] stored) {
        ByteBuffer bytes = ByteBuffer.wrap(stored);
        Tile tile = new Tile();
        tile.count = bytes.getInt();
        tile.paid = bytes.getInt();
        tile.sum = bytes.getDouble();
        tile.min = bytes.getDouble();
        tile.max = bytes.getDouble();
        tile.lastUs = bytes.getLong();
        return tile;
    }

    /** A line of CSV, for checking the job's state once the clock has stopped. */
    String line(String key) {
        return key + "," + count + "," + paid + "," + sum + "," + min + "," + max + "," + lastUs + "\n";
    }
}
