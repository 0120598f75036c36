package io.github.distlock.autoconfigure;

import io.github.distlock.internal.web.MvcRefusals;
import io.github.distlock.internal.web.WebFluxRefusals;
import java.util.HashMap;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** HTTP statuses, for whichever of Spring's web stacks the application has. */
@Configuration(proxyBeanMethods = false)
@Conditional(WebConfiguration.On.class)
class WebConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.springframework.web.servlet.DispatcherServlet", "jakarta.servlet.Servlet"})
    static class WithMvc {
        @Bean
        MvcRefusals distlockMvcRefusals(BeanFactory beans) {
            return new MvcRefusals(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.web.reactive.DispatcherHandler")
    static class WithWebFlux {
        @Bean
        WebFluxRefusals distlockWebFluxRefusals(BeanFactory beans) {
            return new WebFluxRefusals(beans);
        }
    }

    /** It reads the property as {@link Settings} does, which also reports a wrong value. */
    static final class On implements Condition {
        @Override
        public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
            return new PropertyReader(context.getEnvironment())
                    .bind("distlock.web", DistlockProperties.Web.class, (name, value) -> {}, new HashMap<>())
                    .enabled();
        }
    }
}
