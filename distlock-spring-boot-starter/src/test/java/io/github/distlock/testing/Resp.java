package io.github.distlock.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;

/** The least of Redis's protocol, so that tests see the server with none of the code under test between. */
public final class Resp implements AutoCloseable {
    private final Socket socket;
    private final DataInputStream in;

    public Resp(int port, String password) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(30_000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        if (password != null) {
            call("AUTH", password);
        }
    }

    public Object call(Object... command) throws IOException {
        StringBuilder request = new StringBuilder("*" + command.length + "\r\n");
        for (Object part : command) {
            request.append('$')
                    .append(part.toString().getBytes(UTF_8).length)
                    .append("\r\n")
                    .append(part)
                    .append("\r\n");
        }
        socket.getOutputStream().write(request.toString().getBytes(UTF_8));
        return read();
    }

    /** Sends a command as it is typed in redis-cli. */
    public Object inline(String command) throws IOException {
        socket.getOutputStream().write((command + "\r\n").getBytes(UTF_8));
        return read();
    }

    @Override
    public void close() {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Object read() throws IOException {
        byte kind = in.readByte();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (byte next = in.readByte(); next != '\n'; next = in.readByte()) {
            bytes.write(next);
        }
        String line = bytes.toString(UTF_8).strip();
        if (kind == '-') {
            throw new IllegalStateException(line);
        }
        if (kind == '+' || kind == ':') {
            return kind == '+' ? line : (Object) Long.valueOf(line);
        }
        int length = Integer.parseInt(line);
        if (length < 0) {
            return null;
        }
        if (kind == '$') {
            return new String(in.readNBytes(length + 2), 0, length, UTF_8);
        }
        List<Object> items = new ArrayList<>();
        while (items.size() < length) {
            items.add(read());
        }
        return items;
    }
}
