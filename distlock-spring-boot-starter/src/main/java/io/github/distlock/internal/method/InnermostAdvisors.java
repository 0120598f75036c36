package io.github.distlock.internal.method;

import io.github.distlock.internal.ContextWatcher;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Moves the advisors that belong next to the method's body to the end of each proxy's chain. An order cannot do that: other
 * aspects have the lowest one too, and method validation is added after them all.
 *
 * <p>Having no order itself, this runs after the post-processors that add advice.
 */
public final class InnermostAdvisors implements BeanPostProcessor, ContextWatcher {
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        moveLast(name, bean);
        return bean;
    }

    @Override
    public void watch(ConfigurableListableBeanFactory beans) {
        ContextWatcher.forEachBean(beans, InnermostAdvisors::moveLast);
    }

    private static void moveLast(String name, Object bean) {
        if (bean instanceof Advised proxy && !proxy.isFrozen()) {
            List<Advisor> advisors = List.of(proxy.getAdvisors());
            List<AnnotationAdvisor> ours = advisors.stream()
                    .flatMap(advisor -> advisor instanceof AnnotationAdvisor own ? Stream.of(own) : Stream.empty())
                    .filter(advisor -> advisor.position() != AnnotationAdvisor.Position.BY_ORDER)
                    .sorted(Comparator.comparing(AnnotationAdvisor::position))
                    .toList();
            if (!advisors.subList(advisors.size() - ours.size(), advisors.size())
                    .equals(ours)) {
                // Added first, so that a call meanwhile does not reach the method's body.
                ours.forEach(proxy::addAdvisor);
                ours.forEach(proxy::removeAdvisor);
            }
        }
    }
}
