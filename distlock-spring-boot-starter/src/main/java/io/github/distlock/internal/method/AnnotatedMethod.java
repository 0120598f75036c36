package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNullElse;

import io.github.distlock.internal.Durations;
import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.Types;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/** A bean's method, and the means to read its annotation's attributes. */
public record AnnotatedMethod(Method method, Class<?> beanClass, ConfigurableBeanFactory beans) {
    /** Through how many composed annotations the aspects' pointcuts look. */
    private static final int DEEPEST = 3;

    /** The class that a bean's method is read from. A JDK proxy has no annotations, so there it is an interface. */
    static Class<?> ownerOf(Method method, Class<?> beanClass) {
        return Proxy.isProxyClass(beanClass)
                ? Arrays.stream(beanClass.getInterfaces())
                        .filter(method.getDeclaringClass()::isAssignableFrom)
                        .findFirst()
                        .orElse(beanClass)
                : ClassUtils.getUserClass(beanClass);
    }

    /** The same problem, with the method that has it. */
    static SetupException named(
            Class<? extends Annotation> annotation, Method method, Class<?> type, SetupException e) {
        String place = "@" + annotation.getSimpleName() + " on " + type.getName() + "." + method.getName();
        return new SetupException(place + ": " + e.problem(), e.fix(), e.getCause());
    }

    /** The one use of the annotation, with the attributes that composed annotations give it. */
    static <A extends Annotation> A annotationOf(Method method, Class<A> type) {
        List<MergedAnnotation<A>> uses =
                MergedAnnotations.from(method).stream(type).toList();
        if (uses.isEmpty()) {
            throw new SetupException(
                    "its composed annotation is not kept at run time", "Give that @Retention(RUNTIME)");
        }
        if (uses.size() > 1) {
            throw new SetupException(
                    "composed annotations give it the annotation " + uses.size() + " times", "Keep one");
        }
        if (uses.get(0).getDistance() > DEEPEST) {
            throw new SetupException(
                    "the annotation is inside more than " + DEEPEST
                            + " composed ones, which is as far as weaving can follow",
                    "Nest fewer");
        }
        return uses.get(0).synthesize();
    }

    public String name() {
        return ClassUtils.getShortName(beanClass) + "." + method.getName();
    }

    public ResolvableType returnType() {
        return ResolvableType.forMethodReturnType(method, beanClass);
    }

    public Class<?> returnClass() {
        return returnType().toClass();
    }

    /** Whether it is a Kotlin {@code suspend} function. Its {@link #returnType} is then the one that Kotlin declares. */
    public boolean isSuspending() {
        return KotlinDetector.isSuspendingFunction(method);
    }

    /** Advice gets a {@code Mono} from a suspend function. */
    public ReturnKind returnKind() {
        ReturnKind declared = ReturnKind.of(returnClass());

        if (isSuspending() || declared == ReturnKind.FLOW) {
            requireKotlin("kotlinx.coroutines.reactor.MonoKt", "org.jetbrains.kotlinx:kotlinx-coroutines-reactor");
        }
        if (!isSuspending()) {
            return declared;
        }
        requireKotlin("kotlin.reflect.full.KClasses", "org.jetbrains.kotlin:kotlin-reflect");
        if (declared != ReturnKind.VALUE) {
            throw new SetupException(
                    "a suspend function returns a " + returnClass().getSimpleName(),
                    "Await it in the function, or remove 'suspend'");
        }
        return ReturnKind.MONO;
    }

    /** The attribute with its placeholders resolved. */
    public String text(String attribute) {
        String text;
        try {
            text = requireNonNullElse(beans.resolveEmbeddedValue(attribute), "").strip();
        } catch (IllegalArgumentException e) {
            text = attribute;
        }
        if (text.matches("(?s).*\\$\\{.*}.*")) {
            throw new SetupException(
                    "a placeholder in '" + attribute + "' has no value",
                    "Set the property, or give a default as in ${name:default}");
        }
        return text;
    }

    /** Empty for a blank attribute. */
    public Optional<Duration> duration(String name, String attribute) {
        return Optional.of(text(attribute)).filter(text -> !text.isEmpty()).map(text -> Durations.parse(name, text));
    }

    public ValueExpression expression(String name, String attribute) {
        return reader(name, attribute).read();
    }

    /** As {@link #expression}, for an attribute that may also use {@code #result}. */
    public ValueExpression resultExpression(String name, String attribute) {
        return reader(name, attribute).withResult().read();
    }

    ExpressionReader reader(String name, String attribute) {
        return new ExpressionReader(this, name, text(attribute));
    }

    /** Another method of the same bean. */
    AnnotatedMethod sibling(Method other) {
        return new AnnotatedMethod(other, beanClass, beans);
    }

    private static void requireKotlin(String type, String dependency) {
        if (!Types.isPresent(type)) {
            throw new SetupException("a suspend function or a Flow needs " + dependency, "Add that dependency");
        }
    }

    @Override
    public String toString() {
        return name();
    }
}
