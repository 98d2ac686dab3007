import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;

/** Times a job from its first event, so that neither its start nor the warm-up before it counts. */
public final class Stopwatch {
    private final AtomicBoolean isRunning = new AtomicBoolean();
    private volatile long startNs;
    private volatile long startCpuNs;
    private volatile String reading;
    private final Path state;

    Stopwatch(Path state) {
        this.state = state;
    }

    void start() {
        if (isRunning.get() || isRunning.getAndSet(true)) {
            return;
        }
        startNs = System.nanoTime();
        startCpuNs = cpuNs();
    }

    void stop() {
        reading = (System.nanoTime() - startNs) / 1e9 + " " + (cpuNs() - startCpuNs) / 1e9
                + " " + peakMebibytes() + " " + bytesIn(state.toFile());
    }

    /** Seconds, CPU seconds, peak MiB, and the bytes of the state on disk. */
    @Override
    public String toString() {
        return reading;
    }

    private static long cpuNs() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }

    private static long bytesIn(File file) {
        File[] inside = file.listFiles();
        return inside == null ? file.length() : Arrays.stream(inside).mapToLong(Stopwatch::bytesIn).sum();
    }

    private static long peakMebibytes() {
        try {
            return Files.readAllLines(Path.of("/proc/self/status")).stream()
                    .filter(line -> line.startsWith("VmHWM"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024).sum();
        } catch (IOException problem) {
            throw new UncheckedIOException(problem);
        }
    }
}
