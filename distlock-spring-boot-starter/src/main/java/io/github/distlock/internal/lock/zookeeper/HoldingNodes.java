package io.github.distlock.internal.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.distlock.internal.lock.store.OwnerIds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException;
import org.jspecify.annotations.Nullable;

/** Reads and frees the nodes that hold one lock. Each method blocks. */
record HoldingNodes(CuratorFramework curator, String path) {

    /** The ids of the owners that hold the lock. */
    List<String> owners() throws Exception {
        List<String> owners = new ArrayList<>();
        for (String node : nodes()) {
            ownerOf(node).ifPresent(owners::add);
        }
        return owners;
    }

    /** One of them, or blank. It is as fresh as the session's last write. */
    String anyOwner() throws Exception {
        List<String> nodes = holding(curator.getChildren().forPath(path));
        return nodes.isEmpty() ? "" : ownerOf(nodes.get(0)).orElse("");
    }

    /** Deletes the owner's node, or with null all of them. Tells whether there was any. */
    boolean delete(@Nullable String owner) throws Exception {
        boolean any = false;
        for (String node : nodes()) {
            if (owner == null
                    || ownerOf(node)
                            .filter(found -> serialOf(found).equals(serialOf(owner)))
                            .isPresent()) {
                curator.delete().quietly().forPath(ZKPaths.makePath(path, node));
                any = true;
            }
        }
        return any;
    }

    private List<String> nodes() throws Exception {
        try {
            // A server may answer a read from old data, but never from before the same session's last write.
            curator.setData().forPath(path, new byte[0]);
            return holding(curator.getChildren().forPath(path));
        } catch (KeeperException.NoNodeException e) {
            return List.of();
        }
    }

    /** The first node and, if that is a reader, the readers that directly follow it. */
    private static List<String> holding(List<String> nodes) {
        List<String> queue = nodes.stream()
                .sorted(Comparator.comparing(ZKPaths::extractSequentialSuffix))
                .toList();
        long readers =
                queue.stream().takeWhile(node -> node.contains("__READ__")).count();
        return queue.stream().limit(Math.max(1, readers)).toList();
    }

    /** A node with no id of ours goes by its name, in which Curator has put a random number. Empty if it has gone. */
    private Optional<String> ownerOf(String node) throws Exception {
        try {
            byte[] data = curator.getData().forPath(ZKPaths.makePath(path, node));
            String id = data == null ? "" : new String(data, UTF_8);
            return Optional.of(OwnerIds.parse(id).isPresent() ? id : node);
        } catch (KeeperException.NoNodeException e) {
            return Optional.empty();
        }
    }

    /** The time in an id changes just after its node has become a holder. */
    private static String serialOf(String owner) {
        return OwnerIds.parse(owner).map(OwnerIds.Parts::serial).orElse(owner);
    }
}
