package io.github.distlock.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.CRC32;

/** Short, stable names for values of any size. */
public final class Digests {

    private Digests() {}

    /** SHA-256 in hex over byte arrays or texts and their lengths, so that no two lists of parts run together. */
    public static String of(List<?> parts) {
        MessageDigest digest = digest("SHA-256");
        for (Object value : parts) {
            byte[] part =
                    value instanceof byte[] bytes ? bytes : value.toString().getBytes(UTF_8);
            digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
            digest.update(part);
        }
        return HexFormat.of().formatHex(digest.digest());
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
