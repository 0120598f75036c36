package io.github.distlock.testing;

import static io.github.distlock.testing.Conditions.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntBinaryOperator;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.QuorumConfigBuilder;
import org.apache.curator.test.TestingZooKeeperServer;
import org.apache.zookeeper.KeeperException;

/** Three ZooKeeper servers from curator-test, each in a JVM of its own so that it can be killed and frozen. */
public final class Ensemble implements Deployment {
    private final List<Member> members = new ArrayList<>();
    private final CuratorFramework client;

    public Ensemble() {
        this(6, (member, port) -> port);
    }

    /**
     * @param syncLimit for how many ticks of 250ms a follower may lag before it is dropped
     * @param links from a member's index and the port where another member leads, the port at which it is reached
     */
    public Ensemble(int syncLimit, IntBinaryOperator links) {
        int[] ports = IntStream.generate(Processes::freePort).limit(9).toArray();
        for (int index = 0; index < 3; index++) {
            int[] seen = ports.clone();
            for (int peer : List.of((index + 1) % 3, (index + 2) % 3)) {
                seen[3 * peer + 2] = links.applyAsInt(index, ports[3 * peer + 2]);
            }
            members.add(new Member(index, syncLimit, seen));
        }
        members.forEach(Member::start);
        awaitSettled();
        client = CuratorFrameworkFactory.builder()
                .connectString(Deployment.addresses(members, port -> port))
                .retryPolicy(new RetryNTimes(3, 100))
                .ensembleTracker(false)
                .build();
        client.start();
    }

    /** Runs one member until standard input closes. Takes its index, folder and sync limit, and each member's ports. */
    public static void main(String[] args) throws Exception {
        List<InstanceSpec> specs = IntStream.range(0, 3)
                .mapToObj(i -> new InstanceSpec(
                        new File(args[1]),
                        Integer.parseInt(args[3 + 3 * i]),
                        Integer.parseInt(args[4 + 3 * i]),
                        Integer.parseInt(args[5 + 3 * i]),
                        false,
                        i + 1,
                        250,
                        0,
                        Map.of(
                                "clientPortAddress",
                                "127.0.0.1",
                                "initLimit",
                                "20",
                                "syncLimit",
                                args[2],
                                "maxSessionTimeout",
                                "60000",
                                "forceSync",
                                "no",
                                "admin.enableServer",
                                "false"),
                        "127.0.0.1"))
                .toList();
        new TestingZooKeeperServer(new QuorumConfigBuilder(specs), Integer.parseInt(args[0])).start();
        System.in.transferTo(OutputStream.nullOutputStream());
        System.exit(0);
    }

    public CuratorFramework client() {
        return client;
    }

    public Server leader() {
        return members.stream()
                .filter(member -> member.status().contains("Mode: leader"))
                .findAny()
                .orElseThrow();
    }

    /** What the member at this index says of itself. */
    public String status(int index) {
        return members.get(index).status();
    }

    @Override
    public List<? extends Server> servers() {
        return members;
    }

    @Override
    public List<String> properties(IntUnaryOperator ports) {
        return List.of(
                "distlock.lock.store=zookeeper",
                "distlock.zookeeper.connect-string=" + Deployment.addresses(members, ports));
    }

    @Override
    public List<String> leftovers() {
        try {
            return client.getChildren().forPath("/distlock");
        } catch (KeeperException.NoNodeException e) {
            return List.of();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void awaitSettled() {
        eventually(() -> assertThat(members).allMatch(member -> member.status().contains("Mode: ")));
    }

    @Override
    public void close() {
        client.close();
        members.forEach(Server::close);
    }

    private static final class Member implements Server {
        private final Path folder = Processes.newFolder();
        private final List<String> args = new ArrayList<>();
        private final int port;
        private Process process;

        Member(int index, int syncLimit, int[] ports) {
            args.addAll(List.of(String.valueOf(index), folder.toString(), String.valueOf(syncLimit)));
            IntStream.of(ports).mapToObj(String::valueOf).forEach(args::add);
            port = ports[3 * index];
        }

        String status() {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                socket.setSoTimeout(2000);
                socket.getOutputStream().write("srvr".getBytes(UTF_8));
                return new String(socket.getInputStream().readAllBytes(), UTF_8);
            } catch (IOException e) {
                return e.toString();
            }
        }

        @Override
        public int port() {
            return port;
        }

        @Override
        public void start() {
            process = Processes.start(Processes.java(Ensemble.class, args)
                    .redirectErrorStream(true)
                    .redirectOutput(folder.resolve("out").toFile()));
        }

        @Override
        public void kill() {
            Processes.kill(process);
        }

        @Override
        public void freeze() {
            Processes.freeze(process);
        }

        @Override
        public void thaw() {
            Processes.thaw(process);
        }
    }
}
