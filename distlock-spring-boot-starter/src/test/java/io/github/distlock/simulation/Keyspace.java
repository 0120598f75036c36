package io.github.distlock.simulation;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The keys of a Redis in memory, with the commands that the stock and checkout scripts use. */
public final class Keyspace {
    private final NavigableMap<String, String> strings = new TreeMap<>();

    /** Hashes, and also sets and sorted sets, whose members are the fields. */
    private final NavigableMap<String, Map<String, String>> hashes = new TreeMap<>();

    private final Map<String, Long> expiries = new HashMap<>();
    private final LongSupplier millis;

    Keyspace(LongSupplier millis) {
        this.millis = millis;
    }

    /** The reply is a Long, a String, a List, null, or true for OK. */
    public synchronized Object call(String command, String... words) {
        if (command.equals("TIME")) {
            return List.of("" + millis.getAsLong() / 1000, "" + millis.getAsLong() % 1000 * 1000);
        }
        String key = words[0];
        if (expiries.getOrDefault(key, Long.MAX_VALUE) <= millis.getAsLong()) {
            delete(key);
        }
        Map<String, String> hash = hashes.getOrDefault(key, new LinkedHashMap<>());
        Object reply = run(command, key, hash, List.of(words).subList(1, words.length));
        hashes.compute(key, (same, old) -> hash.isEmpty() ? null : hash);
        return reply;
    }

    /** Gives what puts all keys back as they are now. */
    synchronized Runnable snapshot() {
        Keyspace saved = new Keyspace(millis);
        saved.copy(this);
        return () -> copy(saved);
    }

    private synchronized void copy(Keyspace other) {
        Stream.of(strings, hashes, expiries).forEach(Map::clear);
        strings.putAll(other.strings);
        other.hashes.forEach((key, hash) -> hashes.put(key, new LinkedHashMap<>(hash)));
        expiries.putAll(other.expiries);
    }

    Map<String, String> hash(String key) {
        return hashes.getOrDefault(key, Map.of());
    }

    Map<String, String> strings(String prefix) {
        return strings.subMap(prefix, prefix + Character.MAX_VALUE);
    }

    private Object run(String command, String key, Map<String, String> hash, List<String> args) {
        return switch (command) {
            case "GET" -> strings.get(key);
            case "SET" -> set(key, args);
            case "EXISTS" ->
                count(strings.containsKey(key) || !hash.isEmpty())
                        + args.stream()
                                .mapToLong(other -> (Long) call(command, other))
                                .sum();
            case "DEL", "UNLINK" -> args.stream().filter(this::delete).count() + count(delete(key));
            case "ZCARD" -> (long) hash.size();
            case "PEXPIRE" -> count(expiries.put(key, millis.getAsLong() + Long.parseLong(args.get(0))) == null);
            case "PTTL" -> expiries.containsKey(key) ? expiries.get(key) - millis.getAsLong() : -1L;
            case "PERSIST" -> count(expiries.remove(key) != null);
            case "HGET", "ZSCORE" -> hash.get(args.get(0));
            case "HMGET" -> args.stream().map(hash::get).toList();
            case "HGETALL" ->
                hash.entrySet().stream()
                        .flatMap(field -> Stream.of(field.getKey(), field.getValue()))
                        .toList();
            case "HEXISTS" -> count(hash.containsKey(args.get(0)));
            case "HSETNX" -> count(hash.putIfAbsent(args.get(0), args.get(1)) == null);
            case "HSET" ->
                IntStream.range(0, args.size() / 2)
                        .filter(i -> hash.put(args.get(2 * i), args.get(2 * i + 1)) == null)
                        .count();
            case "HINCRBY" ->
                Long.valueOf(hash.merge(
                        args.get(0),
                        args.get(1),
                        (old, more) -> "" + Math.addExact(Long.parseLong(old), Long.parseLong(more))));
            case "HDEL", "SREM", "ZREM" ->
                args.stream().filter(field -> hash.remove(field) != null).count();
            case "SADD" ->
                args.stream().filter(member -> hash.put(member, "") == null).count();
            case "SMEMBERS" -> List.copyOf(hash.keySet());
            case "ZADD" ->
                count((args.get(0).equals("XX")
                                ? hash.replace(args.get(2), args.get(1))
                                : hash.put(args.get(1), args.get(0)))
                        == null);
            case "ZRANGEBYSCORE" ->
                hash.keySet().stream()
                        .filter(member -> Long.parseLong(hash.get(member)) <= Long.parseLong(args.get(1)))
                        .sorted(Comparator.comparing(member -> Long.valueOf(hash.get(member))))
                        .limit(Long.parseLong(args.get(4)))
                        .toList();
            default -> throw new UnsupportedOperationException(command);
        };
    }

    private Object set(String key, List<String> args) {
        List<String> options = args.subList(1, args.size());
        if (options.contains("NX") && strings.containsKey(key)) {
            return null;
        }
        if (!options.contains("KEEPTTL")) {
            delete(key);
        }
        strings.put(key, args.get(0));
        if (options.contains("PX")) {
            expiries.put(key, millis.getAsLong() + Long.parseLong(options.get(options.indexOf("PX") + 1)));
        }
        return true;
    }

    private boolean delete(String key) {
        expiries.remove(key);
        Map<String, String> hash = hashes.remove(key);
        if (hash != null) {
            hash.clear();
        }
        return strings.remove(key) != null || hash != null;
    }

    private static long count(boolean one) {
        return one ? 1 : 0;
    }
}
