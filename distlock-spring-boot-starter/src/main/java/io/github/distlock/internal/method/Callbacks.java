package io.github.distlock.internal.method;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.annotation.MergedAnnotations;

/** The methods that the container calls on a bean itself, and not on its proxy. */
final class Callbacks {

    /** By simple name, since Jakarta's annotations are optional. */
    private static final Set<String> ANNOTATIONS =
            Set.of("PostConstruct", "PreDestroy", "Autowired", "Inject", "Resource");

    private Callbacks() {}

    /** What kind of callback the method is, if it is one. */
    static Optional<String> kindOf(Method method, Class<?> type, @Nullable AbstractBeanDefinition definition) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream()
                .map(annotation -> annotation.getType().getSimpleName())
                .filter(ANNOTATIONS::contains)
                .map(name -> "a @" + name + " method")
                .findAny()
                .or(() -> Optional.of("an init or destroy method")
                        .filter(kind -> method.getParameterCount() == 0
                                && initAndDestroyNames(type, definition).anyMatch(method.getName()::equals)));
    }

    private static Stream<String> initAndDestroyNames(Class<?> type, @Nullable AbstractBeanDefinition definition) {
        Stream.Builder<String> names = Stream.builder();
        if (InitializingBean.class.isAssignableFrom(type)) {
            names.add("afterPropertiesSet");
        }
        boolean destroyed = definition == null || !definition.isPrototype();
        if (destroyed && DisposableBean.class.isAssignableFrom(type)) {
            names.add("destroy");
        }
        if (definition != null) {
            if (destroyed && definition.getDestroyMethodNames() == null && AutoCloseable.class.isAssignableFrom(type)) {
                names.add("close");
            }
            Stream.of(definition.getInitMethodNames(), destroyed ? definition.getDestroyMethodNames() : null)
                    .filter(Objects::nonNull)
                    .flatMap(Arrays::stream)
                    .flatMap(name -> name.equals(AbstractBeanDefinition.INFER_METHOD)
                            ? Stream.of("close", "shutdown")
                            : Stream.of(name))
                    .forEach(names);
        }
        return names.build();
    }
}
