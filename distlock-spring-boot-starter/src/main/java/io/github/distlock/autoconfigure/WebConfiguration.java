package io.github.distlock.autoconfigure;

import io.github.distlock.internal.idempotency.endpoint.ReplayedBodies;
import io.github.distlock.internal.web.MvcErrorStatuses;
import io.github.distlock.internal.web.WebFluxErrorStatuses;
import io.github.distlock.internal.web.WebProperties;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.IgnoreErrorsBindHandler;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** HTTP statuses and replayed bodies, for whichever of Spring's web stacks the application has. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(WebProperties.class)
class WebConfiguration {
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.springframework.web.servlet.DispatcherServlet", "jakarta.servlet.Servlet"})
    @Conditional(On.class)
    @Import(MvcErrorStatuses.class)
    static class WithMvc {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.springframework.web.servlet.DispatcherServlet", "jakarta.servlet.Servlet"})
    @Import(ReplayedBodies.class)
    static class WithRoutes {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.reactive.DispatcherHandler")
    @Conditional(On.class)
    static class WithWebFlux {
        @Bean
        WebFluxErrorStatuses distlockWebFluxErrorStatuses(BeanFactory beans) {
            return new WebFluxErrorStatuses(beans);
        }
    }

    /** A value that is neither true nor false is refused when the properties are bound. */
    static final class On implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return Binder.get(context.getEnvironment())
                    .bind("distlock.web.enabled", Bindable.of(Boolean.class), new IgnoreErrorsBindHandler())
                    .orElseGet(() -> true);
        }
    }
}
