package io.github.distlock.internal.web;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.get;

import io.github.distlock.autoconfigure.DistlockAutoConfiguration;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.Bean;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.mock.web.MockServletContext;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.context.support.AnnotationConfigWebApplicationContext;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.EnableWebMvc;

/** The consumer projects add a real server, and Boot's error page. */
class MvcStatusIT extends StatusContract {

    @EnableWebMvc
    @ImportAutoConfiguration({DistlockAutoConfiguration.class, AopAutoConfiguration.class})
    static class Mvc {}

    static class Teapot implements HandlerExceptionResolver {
        @Override
        public ModelAndView resolveException(
                HttpServletRequest request, HttpServletResponse response, Object handler, Exception failure) {
            response.setStatus(418);
            return new ModelAndView();
        }
    }

    @AutoConfiguration(after = DistlockAutoConfiguration.class)
    static class Starter {
        @Bean
        Teapot teapot() {
            return new Teapot();
        }
    }

    @ImportAutoConfiguration(Starter.class)
    static class WithStarter {}

    @Test
    void aResolverOfAnotherStarterWins() {
        assertThat(start(List.of(), WithStarter.class).apply("/locked").status())
                .isEqualTo(418);
    }

    @Override
    Class<?> ownHandler() {
        return Teapot.class;
    }

    @Override
    Function<String, Answer> start(List<String> properties, Class<?>... beans) {
        AnnotationConfigWebApplicationContext context = closing(new AnnotationConfigWebApplicationContext());
        context.setServletContext(new MockServletContext());
        TestPropertyValues.of(properties)
                .and("redis.address=" + redis.address())
                .applyTo(context);
        context.register(Mvc.class, Routes.class);
        Stream.of(beans).forEach(context::register);
        context.refresh();
        MockMvc mvc = MockMvcBuilders.webAppContextSetup(context).build();
        return path -> {
            try {
                MockHttpServletResponse response =
                        mvc.perform(get(path)).andReturn().getResponse();
                return new Answer(
                        response.getStatus(),
                        response.getHeader("Retry-After"),
                        requireNonNullElse(response.getErrorMessage(), response.getContentAsString()));
            } catch (Exception unhandled) {
                return new Answer(500, null, "");
            }
        };
    }
}
