package io.github.distlock.internal.method;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Type;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the methods that call a given one on the bean itself, and so not through its proxy. */
final class SelfCalls {

    /**
     * A method that makes such a call.
     *
     * @param plain whether it is in the bean's class or a superclass, and uses the callee's own signature
     */
    record Caller(String name, boolean plain) {}

    private SelfCalls() {}

    /** Looks in the bean's class, its supertypes and their inner classes. */
    static Set<Caller> callersOf(Method callee, Class<?> beanClass) {
        String own = Type.getMethodDescriptor(callee);
        // A generic supertype calls it by an erased signature, for which the compiler has made a bridge.
        Set<String> all = Stream.concat(
                        Stream.of(callee),
                        Arrays.stream(ReflectionUtils.getAllDeclaredMethods(beanClass))
                                .filter(other -> other.isBridge()
                                        && other.getName().equals(callee.getName())
                                        && BridgeMethodResolver.findBridgedMethod(other)
                                                .equals(callee)))
                .map(Type::getMethodDescriptor)
                .collect(Collectors.toSet());
        Map<String, Caller> callers = new TreeMap<>();
        Consumer<String> other = name -> callers.putIfAbsent(name, new Caller(name, false));
        supertypes(beanClass).distinct().forEach(type -> {
            if (!type.isInterface()) {
                CallsThroughThis.scan(
                        type, callee.getName(), Set.of(own), false, name -> callers.put(name, new Caller(name, true)));
            }
            if (type.isInterface() || all.size() > 1) {
                CallsThroughThis.scan(type, callee.getName(), all, false, other);
            }
            Arrays.stream(type.getNestMembers())
                    .filter(member ->
                            member.getName().startsWith(type.getName() + "$") && member.getEnclosingClass() == type)
                    .forEach(member -> CallsThroughThis.scan(
                            member,
                            callee.getName(),
                            all,
                            true,
                            name -> other.accept(ClassUtils.getShortName(member) + "." + name)));
        });
        return new LinkedHashSet<>(callers.values());
    }

    private static Stream<Class<?>> supertypes(@Nullable Class<?> type) {
        return type == null || type == Object.class
                ? Stream.empty()
                : Stream.concat(
                        Stream.of(type),
                        Stream.concat(
                                        Stream.<@Nullable Class<?>>of(type.getSuperclass()),
                                        Stream.of(type.getInterfaces()))
                                .flatMap(SelfCalls::supertypes));
    }
}
