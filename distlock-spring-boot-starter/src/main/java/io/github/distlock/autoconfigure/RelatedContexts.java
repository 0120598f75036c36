package io.github.distlock.autoconfigure;

import io.github.distlock.internal.ContextWatcher;
import java.util.List;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.ContextRefreshedEvent;

/** Shows the watchers each parent and child context that has no distlock of its own. */
record RelatedContexts(ConfigurableListableBeanFactory own, List<ContextWatcher> watchers)
        implements ApplicationListener<ContextRefreshedEvent> {
    static final String NAME = "distlockRelatedContexts";

    /** So that a refusal stops the context that has started. */
    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    /** A child's events reach its parents. */
    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (event.getApplicationContext() instanceof ConfigurableApplicationContext context) {
            ConfigurableListableBeanFactory started = context.getBeanFactory();
            (started == own ? ContextWatcher.ancestors(own) : List.of(started))
                    .stream()
                            .filter(beans -> !beans.containsLocalBean(NAME))
                            .forEach(beans -> watchers.forEach(watcher -> watcher.watch(beans)));
        }
    }
}
