package com.example;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.springframework.util.Assert;

/** Follows the tutorial in an empty folder, as its reader does, and fails unless each command prints what the page shows. */
public final class Consumer {
    private static final Pattern FILE = Pattern.compile("(?s)\\[`([^`]+)`\\]\\(([^)]+)\\):\n\n```\\w+\n(.*?)```");
    private static final Pattern COMMAND = Pattern.compile("(?s)```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?");

    private Consumer() {}

    public static void main(String[] args) throws Exception {
        String page = Files.readString(Path.of(System.getProperty("tutorial")));
        for (String version : new String[] {"expect.version", "expect.boot"}) {
            Assert.state(page.contains("<version>" + System.getProperty(version) + "<"), "The page lacks " + version);
        }
        for (String choice : new String[] {"jpa", "mybatis"}) {
            follow(withFreePorts(page.substring(page.indexOf("\n## 2."))), choice);
        }
    }

    private static void follow(String page, String choice) throws Exception {
        Path folder = Files.createTempDirectory(Path.of("target"), choice);
        for (MatchResult file : FILE.matcher(page).results().toList()) {
            Path path = folder.resolve(file.group(1));
            if (file.group(2).endsWith(choice + "/dependency.xml")) {
                Files.writeString(
                        path, Files.readString(path).replace("</dependencies>", file.group(3) + "</dependencies>"));
            } else if (file.group(2).matches(".*/tutorial/(shop|" + choice + ")/.*")) {
                Files.createDirectories(path.getParent());
                Files.writeString(path, file.group(3));
            }
        }
        String printed = "";
        try (Terminals terminals = new Terminals(folder)) {
            for (MatchResult step : COMMAND.matcher(page).results().toList()) {
                String command = step.group(1);
                if (command.startsWith("redis-server ")) {
                    terminals.restart(command, "Ready to accept connections");
                } else if (command.startsWith("java ")) {
                    terminals.restart(command, "Started Shop");
                } else {
                    printed = terminals.run(command);
                    Assert.state(
                            step.group(2) == null
                                    || printed.replaceAll("(?m)^ +", "").equals(step.group(2)),
                            "With " + choice + ", this command:\n" + command + "printed:\n" + printed);
                }
            }
        }
        Assert.state(printed.equals("sold=100 available=0 orders=100\n"), "The sale ended with " + printed);
    }

    private static String withFreePorts(String page) {
        Map<String, String> ports = new HashMap<>();
        return Pattern.compile("\\b(6390|8081|8082)\\b")
                .matcher(page)
                .replaceAll(port -> ports.computeIfAbsent(port.group(), unused -> freePort(ports)));
    }

    /** Below the range of outgoing connections and of the other consumers, so that none takes it before the server does. */
    private static String freePort(Map<String, String> taken) {
        int port = ThreadLocalRandom.current().nextInt(1_100, 2_000);
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return taken.containsValue("" + port) ? freePort(taken) : "" + socket.getLocalPort();
        } catch (BindException inUse) {
            return freePort(taken);
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
