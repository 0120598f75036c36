package io.github.distlock.internal.redis;

import io.github.distlock.internal.Scheduler;
import io.github.distlock.internal.redisson.Command;
import io.github.distlock.internal.redisson.RedisServer;
import io.github.distlock.internal.redisson.Topology;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Asks the other masters, and the server's replicas, since one that has taken over knows that first. */
record ClusterArbiter(Topology topology, Scheduler scheduler) implements Arbiter {
    /** A line of CLUSTER NODES. */
    private record Node(
            String id,
            String host,
            String port,
            List<String> flags,
            String masterId,
            boolean connected,
            boolean hasSlots) {
        static List<Node> all(List<Command> answer) {
            return answer.get(0).text().lines().map(Node::of).toList();
        }

        static Node self(List<Node> view) {
            return view.stream()
                    .filter(node -> node.flags.contains("myself"))
                    .findAny()
                    .orElseThrow();
        }

        Stream<Node> asSeenIn(List<Node> view) {
            return view.stream().filter(node -> node.id.equals(id));
        }

        private static Node of(String line) {
            String[] words = line.split(" ", -1);
            String address = words[1].replaceFirst("@.*", "");
            int colon = address.lastIndexOf(':');
            return new Node(
                    words[0],
                    address.substring(0, colon),
                    address.substring(colon + 1),
                    List.of(words[2].split(",")),
                    words[3],
                    words[7].equals("connected"),
                    words.length > 8 && !words[8].startsWith("["));
        }
    }

    @Override
    public CompletableFuture<?> confirm(RedisServer server, Replication seen, long doubtedFor) {
        return ask(List.of(server), 1).thenCompose(own -> {
            Arbiter.require(!own.isEmpty(), server + " does not answer CLUSTER NODES");
            Node self = Node.self(own.get(0));
            Arbiter.require(self.flags().contains("master"), server + " has become a replica");
            int masters = (int) own.get(0).stream().filter(Node::hasSlots).count();
            List<RedisServer> replicas = own.get(0).stream()
                    .filter(node -> node.masterId().equals(self.id())
                            && !node.host().isEmpty()
                            && !node.flags().contains("fail"))
                    .map(node -> topology.visit(server, node.host(), node.port()))
                    .toList();
            List<RedisServer> others = topology.masters().stream()
                    .filter(other -> !other.equals(server))
                    .toList();
            return ask(replicas, 0)
                    .whenComplete((views, failure) -> replicas.forEach(RedisServer::close))
                    .thenAcceptBoth(ask(others, masters / 2), (ofReplicas, ofMasters) -> {
                        Arbiter.require(
                                Stream.concat(ofReplicas.stream(), ofMasters.stream())
                                        .flatMap(self::asSeenIn)
                                        .allMatch(node -> !node.flags().contains("fail")
                                                && (node.hasSlots() || !self.hasSlots())),
                                "the cluster says that " + server + " has failed or lost its slots");
                        long votes = ofMasters.stream()
                                .filter(view -> Node.self(view).hasSlots())
                                .flatMap(self::asSeenIn)
                                .filter(node ->
                                        node.connected() && !node.flags().contains("fail?"))
                                .count();
                        Arbiter.require(
                                2 * (1 + votes) > masters,
                                "no majority of the cluster's masters says that it reaches " + server);
                    });
        });
    }

    private CompletableFuture<List<List<Node>>> ask(List<RedisServer> servers, int enough) {
        return Survey.of(servers, () -> List.of(new Command("CLUSTER", "NODES")), enough, scheduler)
                .thenApply(answers -> answers.stream().map(Node::all).toList());
    }
}
