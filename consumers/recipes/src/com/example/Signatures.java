package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

/** Stands for the check in a payment provider's SDK. */
@Component
record Signatures(@Value("${provider.secret}") String secret) {

    boolean accepts(TopUps.Notice notice) {
        String expected = sign(notice.trade(), notice.account(), notice.cents(), notice.timestamp());
        return MessageDigest.isEqual(
                expected.getBytes(UTF_8), String.valueOf(notice.signature()).getBytes(UTF_8));
    }

    String sign(String trade, long account, long cents, long timestamp) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(secret.getBytes(UTF_8), mac.getAlgorithm()));
            return HexFormat.of()
                    .formatHex(mac.doFinal((trade + "|" + account + "|" + cents + "|" + timestamp).getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
