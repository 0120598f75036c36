package com.example;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.h2.tools.Server;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.Assert;

/** Runs two shops on one database and one Redis, and fails unless 300 buyers get exactly the 200 units. */
public final class Consumer {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final List<Process> SHOPS = new ArrayList<>();

    private Consumer() {}

    public static void main(String[] args) throws Exception {
        System.setProperty("h2.bindAddress", "127.0.0.1");
        JdbcTemplate database =
                new JdbcTemplate(new DriverManagerDataSource("jdbc:h2:mem:shop;DB_CLOSE_DELAY=-1", "sa", ""));
        database.execute("create table product (id bigint primary key, stock int not null)");
        Server h2 = Server.createTcpServer("-tcpPort", "0").start();
        ExecutorService buyers = Executors.newFixedThreadPool(8);
        try {
            int redis = freePort();
            List<String> shops = List.of(
                    start(h2, "--redis.mode=embedded", "--redis.embedded.port=" + redis),
                    start(h2, "--redis.mode=single", "--redis.address=127.0.0.1:" + redis));
            for (String route : List.of("/found-again/1", "/passed-in/1", "/once/1")) {
                database.update("merge into product values (1, 200)");
                int sold = 0;
                for (Future<String> answer : buyers.invokeAll(IntStream.range(0, 300)
                        .<Callable<String>>mapToObj(i -> () -> post(shops.get(i % 2) + route))
                        .toList())) {
                    sold += answer.get().equals("true") ? 1 : 0;
                }
                int left = database.queryForObject("select stock from product", Integer.class);
                Assert.state(sold == 200 && left == 0, route + " sold " + sold + " of 200 and left " + left);
            }
            int records = database.queryForObject("select count(*) from distlock_idempotency", Integer.class);
            int fences = database.queryForObject("select count(*) from distlock_fence", Integer.class);
            Assert.state(records == 300 && fences == 1, records + " records and " + fences + " fences");
        } finally {
            buyers.shutdownNow();
            SHOPS.forEach(Process::destroy);
            SHOPS.forEach(shop -> shop.onExit().join());
            h2.stop();
        }
    }

    /** Gives the instance's address once it answers. */
    private static String start(Server h2, String mode, String redis) throws Exception {
        int port = freePort();
        Process shop = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Shop.class.getName(),
                        "--server.address=127.0.0.1",
                        "--server.port=" + port,
                        "--spring.datasource.url=jdbc:h2:tcp://127.0.0.1:" + h2.getPort() + "/mem:shop",
                        "--spring.datasource.username=sa",
                        "--spring.jpa.hibernate.ddl-auto=none",
                        "--redis.password=pw",
                        mode,
                        redis)
                .inheritIO()
                .start();
        SHOPS.add(shop);
        String address = "http://127.0.0.1:" + port;
        long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
        while (true) {
            try {
                String versions = post(address + "/versions");
                String expected =
                        System.getProperty("expect.boot") + " with Hibernate " + System.getProperty("expect.hibernate");
                Assert.state(versions.startsWith(expected), "It runs on " + versions);
                return address;
            } catch (IOException notYet) {
                Assert.state(shop.isAlive() && System.nanoTime() < deadline, "The shop did not start");
                Thread.sleep(100);
            }
        }
    }

    private static String post(String url) throws IOException, InterruptedException {
        HttpResponse<String> response = HTTP.send(
                HttpRequest.newBuilder(URI.create(url))
                        .POST(HttpRequest.BodyPublishers.noBody())
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        Assert.state(response.statusCode() == 200, () -> url + " answered " + response.body());
        return response.body();
    }

    /** Below the range of outgoing connections, so that none takes it before the server does. */
    private static int freePort() throws IOException {
        int port = ThreadLocalRandom.current().nextInt(2_000, 11_000);
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (BindException taken) {
            return freePort();
        }
    }
}
