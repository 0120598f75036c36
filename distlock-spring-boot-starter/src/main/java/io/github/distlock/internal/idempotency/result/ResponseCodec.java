package io.github.distlock.internal.idempotency.result;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;

/** A {@code ResponseEntity} as a line with its status and URL-encoded headers, and then its body. */
record ResponseCodec(ResultCodec body) implements ResultCodec {
    @Override
    public byte[] write(@Nullable Object result) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        if (result instanceof ResponseEntity<?> response) {
            StringBuilder head =
                    new StringBuilder().append(response.getStatusCode().value());
            response.getHeaders()
                    .forEach((name, values) -> values.forEach(value -> head.append(' ')
                            .append(URLEncoder.encode(name, UTF_8))
                            .append('=')
                            .append(URLEncoder.encode(value, UTF_8))));
            bytes.write(head.append('\n').toString().getBytes(UTF_8));
            bytes.write(body.write(response.getBody()));
        }
        return bytes.toByteArray();
    }

    @Override
    public @Nullable Object read(byte[] stored) throws IOException {
        if (stored.length == 0) {
            return null;
        }

        String[] head = new String(stored, 0, lineEnd(stored), UTF_8).split(" ");
        ResponseEntity.BodyBuilder response = ResponseEntity.status(Integer.parseInt(head[0]));
        for (int i = 1; i < head.length; i++) {
            String[] header = head[i].split("=", 2);
            response.header(URLDecoder.decode(header[0], UTF_8), URLDecoder.decode(header[1], UTF_8));
        }
        return response.body(body.read(jsonIn(stored)));
    }

    @Override
    public byte[] jsonIn(byte[] stored) {
        return Arrays.copyOfRange(stored, lineEnd(stored) + 1, stored.length);
    }

    @Override
    public boolean needsMapper() {
        return body.needsMapper();
    }

    private static int lineEnd(byte[] stored) {
        return new String(stored, ISO_8859_1).indexOf('\n');
    }
}
