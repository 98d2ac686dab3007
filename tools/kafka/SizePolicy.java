import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Makes a broker refuse new topics as managed clusters do: by their messages' size, or by name. */
public final class SizePolicy implements CreateTopicPolicy {
    private static final long LARGEST_MESSAGE_BYTES = 8 << 20;

    @Override
    public void validate(RequestMetadata request) {
        if (Long.parseLong(request.configs().getOrDefault("max.message.bytes", "0")) > LARGEST_MESSAGE_BYTES)
            throw new PolicyViolationException("max.message.bytes may be at most 8 MiB here");
        if (request.topic().startsWith("fixed") && request.configs().containsKey("max.message.bytes"))
            throw new PolicyViolationException("max.message.bytes may not be set here");
        if (request.topic().startsWith("reserved"))
            throw new PolicyViolationException("that name is kept for the operators");
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
