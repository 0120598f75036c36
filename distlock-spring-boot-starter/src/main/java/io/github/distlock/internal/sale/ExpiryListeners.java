package io.github.distlock.internal.sale;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Types;
import io.github.distlock.stock.CartExpiredEvent;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletionStage;
import java.util.regex.Pattern;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.AbstractApplicationEventMulticaster;
import org.springframework.context.event.ApplicationListenerMethodAdapter;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.context.support.AbstractApplicationContext;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.Assert;
import org.springframework.util.ReflectionUtils;

/**
 * The application's listeners for {@link CartExpiredEvent}. An instance that has none must leave the events to those that have, and one that
 * names the event gets it even if nothing else there uses carts.
 */
public final class ExpiryListeners implements SmartLifecycle {
    /** Spring has no public way to ask who would get an event. */
    public static final Method LISTENERS = requireNonNull(ReflectionUtils.findMethod(
            AbstractApplicationEventMulticaster.class,
            "getApplicationListeners",
            ApplicationEvent.class,
            ResolvableType.class));

    private static final String TRANSACTIONAL = "org.springframework.transaction.event.TransactionalEventListener";

    /** But for what {@link ApplicationListener#forPayload} makes of the application's code. */
    private static final Pattern SPRINGS_OWN =
            Pattern.compile("org\\.springframework\\.(?!context\\.ApplicationListener).*");

    private final ApplicationContext context;
    private final ObjectProvider<ExpiryEvents> events;
    private volatile boolean running;

    /** Only a listener for all events takes it. */
    private record Unrelated() {}

    public ExpiryListeners(ApplicationContext context, ObjectProvider<ExpiryEvents> events) {
        this.context = context;
        this.events = events;
    }

    @Override
    public void start() {
        List<ApplicationListener<?>> named = named();
        for (ApplicationListener<?> listener : named) {
            if (listener instanceof ApplicationListenerMethodAdapter) {
                check((Method) requireNonNull(Types.call(listener, "getTargetMethod")));
            }
        }
        running = true;
        if (!named.isEmpty()) {
            events.getObject();
        }
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Spring's own listeners for all events do not count. */
    boolean areReady() {
        return running
                && of(CartExpiredEvent.class).stream()
                        .anyMatch(listener -> listener instanceof ApplicationListenerMethodAdapter
                                || !SPRINGS_OWN
                                        .matcher(listener.getClass().getName())
                                        .matches());
    }

    boolean nameTheEvent() {
        return !named().isEmpty();
    }

    /** Not through the context's multicaster, whose executor or error handler would hide a listener's failure. */
    void tell(CartExpiredEvent event) {
        SimpleApplicationEventMulticaster direct = new SimpleApplicationEventMulticaster();
        of(CartExpiredEvent.class).forEach(direct::addApplicationListener);
        Assert.state(running, "The application is stopping, and may have removed its listeners");
        direct.multicastEvent(new PayloadApplicationEvent<>(context, event));
    }

    private List<ApplicationListener<?>> named() {
        List<ApplicationListener<?>> named = of(CartExpiredEvent.class);
        named.removeAll(of(Unrelated.class));
        return named;
    }

    /** Those of this context and of its ancestors. */
    private List<ApplicationListener<?>> of(Class<?> payload) {
        ApplicationEvent event = new PayloadApplicationEvent<>(context, payload);
        ResolvableType type = ResolvableType.forClassWithGenerics(PayloadApplicationEvent.class, payload);
        List<ApplicationListener<?>> listeners = new ArrayList<>();
        ReflectionUtils.makeAccessible(LISTENERS);
        for (ApplicationContext each = context; each != null; each = each.getParent()) {
            Object multicaster = each.getBean(AbstractApplicationContext.APPLICATION_EVENT_MULTICASTER_BEAN_NAME);
            if (multicaster instanceof AbstractApplicationEventMulticaster) {
                ((Collection<?>) requireNonNull(ReflectionUtils.invokeMethod(LISTENERS, multicaster, event, type)))
                        .forEach(listener -> listeners.add((ApplicationListener<?>) listener));
            }
        }
        return listeners;
    }

    private static void check(Method method) {
        String name = method.getDeclaringClass().getName() + "." + method.getName();
        MergedAnnotation<?> transactional = MergedAnnotations.from(
                        method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(TRANSACTIONAL);
        if (transactional.isPresent() && !transactional.getBoolean("fallbackExecution")) {
            throw new SetupException(
                    name + " would never get a CartExpiredEvent, which comes outside any transaction",
                    "Use @EventListener, with @Transactional if it writes");
        }
        if (AnnotatedElementUtils.hasAnnotation(method, Async.class)
                || AnnotatedElementUtils.hasAnnotation(method.getDeclaringClass(), Async.class)
                || KotlinDetector.isSuspendingFunction(method)
                || CompletionStage.class.isAssignableFrom(method.getReturnType())
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(method.getReturnType()) != null) {
            throw new SetupException(
                    name + " returns before it has handled a CartExpiredEvent, so the event would be lost if it fails",
                    "Remove @Async or suspend, and do not return a future or a publisher. It may block, since it runs on a thread of distlock's");
        }
    }
}
