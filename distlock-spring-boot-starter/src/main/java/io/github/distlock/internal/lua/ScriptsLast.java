package io.github.distlock.internal.lua;

import io.github.distlock.internal.ContextWatcher;
import java.util.Comparator;
import java.util.List;
import org.springframework.aop.Advisor;
import org.springframework.aop.aspectj.AbstractAspectJAdvice;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Makes {@link LuaAspect} the innermost advice of each proxy, since it never proceeds. Its order cannot do that: other
 * aspects have the lowest one too, and method validation is added after them all.
 *
 * <p>Having no order itself, this runs after the post-processors that add advice.
 */
public final class ScriptsLast implements BeanPostProcessor, ContextWatcher {

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        moveLast(name, bean);
        return bean;
    }

    @Override
    public void watch(ConfigurableListableBeanFactory beans) {
        ContextWatcher.forEachBean(beans, ScriptsLast::moveLast);
    }

    private static void moveLast(String name, Object bean) {
        if (bean instanceof Advised proxy && !proxy.isFrozen()) {
            List<Advisor> advisors = List.of(proxy.getAdvisors());
            List<Advisor> ours = advisors.stream()
                    .filter(ScriptsLast::isInnermost)
                    .sorted(Comparator.comparing(advisor -> ((AbstractAspectJAdvice) advisor.getAdvice())
                            .getAspectJAdviceMethod()
                            .getName()))
                    .toList();
            if (!advisors.subList(advisors.size() - ours.size(), advisors.size())
                    .equals(ours)) {
                // Added first, so that a call meanwhile does not reach the method's body.
                ours.forEach(proxy::addAdvisor);
                ours.forEach(proxy::removeAdvisor);
            }
        }
    }

    private static boolean isInnermost(Advisor advisor) {
        return advisor.getAdvice() instanceof AbstractAspectJAdvice advice
                && advice.getAspectJAdviceMethod().getDeclaringClass() == LuaAspect.class;
    }
}
