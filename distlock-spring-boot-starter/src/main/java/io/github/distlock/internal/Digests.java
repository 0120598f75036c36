package io.github.distlock.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;
import org.springframework.core.io.InputStreamSource;

/** Short, stable names for values of any size. */
public final class Digests {

    private Digests() {}

    /** A part that is too large to be copied.  */
    public interface Streamed {
        void writeTo(OutputStream out) throws IOException;

        /** Unless it is known, this writes the part once more. */
        default int length() throws IOException {
            Counter counter = new Counter();
            writeTo(counter);
            return counter.count;
        }

        static Streamed of(InputStreamSource source) {
            return out -> {
                try (InputStream in = source.getInputStream()) {
                    in.transferTo(out);
                }
            };
        }
    }

    /** SHA-256 in hex over byte arrays, texts or streams and their lengths, so that no two lists of parts run together. */
    public static String of(List<?> parts) {
        Builder digest = new Builder();
        parts.forEach(digest::add);
        return digest.build();
    }

    /** Takes the parts one at a time. */
    public static final class Builder {
        private final MessageDigest digest = digest("SHA-256");

        public void add(Object part) {
            if (part instanceof Streamed streamed) {

                try {
                    addLength(streamed.length());
                    streamed.writeTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            } else {
                byte[] bytes =
                        part instanceof byte[] given ? given : part.toString().getBytes(UTF_8);
                addLength(bytes.length);
                digest.update(bytes);
            }
        }

        public String build() {
            return HexFormat.of().formatHex(digest.digest());
        }

        private void addLength(int length) {
            digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(length).array());
        }
    }

    private static final class Counter extends OutputStream {
        private int count;

        @Override
        public void write(int one) {
            count++;
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            count += length;
        }
    }

    /** The name by which Redis knows a script. */
    public static String sha1(byte[] script) {
        return HexFormat.of().formatHex(digest("SHA-1").digest(script));
    }

    /** Which of so many buckets the text belongs in, by its CRC-32. Stored keys depend on this rule, so it never changes. */
    public static int bucket(String text, int buckets) {
        CRC32 hash = new CRC32();
        hash.update(text.getBytes(UTF_8));
        return (int) (hash.getValue() % buckets);
    }

    private static MessageDigest digest(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
