package io.github.distlock.internal;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/** Short, stable names for values of any size. */
public final class Digests {

    private Digests() {}

    /** SHA-256 in hex over the parts and their lengths, so that no two lists of parts run together. */
    public static String of(List<byte[]> parts) {
        MessageDigest digest = digest("SHA-256");
        for (byte[] part : parts) {
            digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
            digest.update(part);
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    /** The name by which Redis knows a script. */
    public static String sha1(byte[] script) {
        return HexFormat.of().formatHex(digest("SHA-1").digest(script));
    }

    private static MessageDigest digest(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
