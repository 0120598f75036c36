package io.github.distlock.internal.idempotency.result;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonBackReference;
import com.fasterxml.jackson.annotation.JsonFilter;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonIgnoreType;
import com.fasterxml.jackson.annotation.JsonIncludeProperties;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.value.Classes;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.function.ThrowingFunction;

/** Which fields of a class may be stored: all but those that the application keeps from its mapper. */
final class StoredFields {
    private final Json json;
    private final Map<Class<?>, Map<String, Stored>> known = new ConcurrentHashMap<>();

    /**
     * @param shows which properties of the field's value the mapper writes there, by their names in JSON
     * @param pointsBack whether it is stored only as a reference to a value around it
     */
    record Stored(Field field, String jsonName, Predicate<String> shows, boolean pointsBack) {}

    StoredFields(Json json) {
        this.json = json;
    }

    Map<String, Stored> of(Class<?> type) {
        return known.computeIfAbsent(type, ThrowingFunction.of(this::find));
    }

    private Map<String, Stored> find(Class<?> type) throws IOException {
        Map<String, String> written = new HashMap<>();
        json.properties(type).forEach((member, name) -> written.put(Classes.propertyOf(member), name));
        List<Class<?>> owners = Types.hierarchy(type)
                .flatMap(each -> Stream.concat(Stream.of(each), Stream.ofNullable(json.mixIn(each))))
                .toList();
        Set<Class<?>> suspect = typesOfUnlinkedGetters(type, owners);
        Map<String, Stored> stored = new LinkedHashMap<>();
        Classes.fields(type).forEach((name, field) -> {
            List<AnnotatedElement> members = membersOf(Classes.propertyOf(field), owners);
            if (has(owners, JsonFilter.class) || has(members, JsonFilter.class) || isWrittenAsAnotherType(members)) {
                throw new UnstorableException(
                        "a filter or another type decides what the mapper hides of " + type.getName());
            }
            String jsonName = written.get(Classes.propertyOf(field));
            boolean pointsBack = has(members, JsonBackReference.class);
            boolean hidden = Modifier.isTransient(field.getModifiers())
                    || isMarked(members)
                    || all(List.of(field.getType()), JsonIgnoreType.class).anyMatch(JsonIgnoreType::value)
                    || suspect.contains(field.getType())
                    || !shows(owners).test(field.getName())
                    || (!written.isEmpty()
                            && (type.isRecord() || members.stream().anyMatch(StoredFields::isReadable)));
            if (jsonName != null || pointsBack || has(members, JsonAnyGetter.class) || !hidden) {
                stored.put(
                        name,
                        new Stored(field, requireNonNullElse(jsonName, field.getName()), shows(members), pointsBack));
            }
        });
        return stored;
    }

    /** An ignored getter with no field of its name may return any field of its type, as {@code getPassword} does {@code pwd}. */
    private static Set<Class<?>> typesOfUnlinkedGetters(Class<?> type, List<Class<?>> owners) {
        List<String> linked =
                Classes.fields(type).values().stream().map(Classes::propertyOf).toList();
        return owners.stream()
                .flatMap(owner -> Arrays.stream(owner.getDeclaredMethods()))
                .filter(method -> isMarked(List.of(method)) && !linked.contains(Classes.propertyOf(method)))
                .map(Method::getReturnType)
                .filter(returned -> !returned.isPrimitive())
                .collect(Collectors.toSet());
    }

    /** {@code JsonSerialize} goes by name, since each Jackson has its own. */
    private static boolean isWrittenAsAnotherType(List<AnnotatedElement> members) {
        return members.stream()
                .flatMap(member -> MergedAnnotations.from(member).stream())
                .filter(annotation -> annotation.getType().getName().endsWith(".databind.annotation.JsonSerialize"))
                .anyMatch(annotation ->
                        annotation.hasNonDefaultValue("as") || annotation.hasNonDefaultValue("contentAs"));
    }

    private static List<AnnotatedElement> membersOf(String property, List<Class<?>> owners) {
        return owners.stream()
                .flatMap(owner -> Stream.<Member>concat(
                        Arrays.stream(owner.getDeclaredFields()), Arrays.stream(owner.getDeclaredMethods())))
                .filter(member -> !Modifier.isStatic(member.getModifiers())
                        && Classes.propertyOf(member).equals(property))
                .map(AnnotatedElement.class::cast)
                .toList();
    }

    private static boolean isMarked(List<AnnotatedElement> members) {
        return all(members, JsonIgnore.class).anyMatch(JsonIgnore::value)
                || all(members, JsonProperty.class)
                        .anyMatch(property -> property.access() == JsonProperty.Access.WRITE_ONLY);
    }

    /** Whether a mapper writes it unless it is told not to. */
    private static boolean isReadable(AnnotatedElement member) {
        return Modifier.isPublic(((Member) member).getModifiers())
                && !(member instanceof Method method
                        && (method.getParameterCount() > 0 || !method.getName().matches("(get|is).+")));
    }

    private static Predicate<String> shows(List<? extends AnnotatedElement> places) {
        List<String> ignored = all(places, JsonIgnoreProperties.class)
                .filter(ignore -> !ignore.allowGetters())
                .flatMap(ignore -> Arrays.stream(ignore.value()))
                .toList();
        List<String> included = all(places, JsonIncludeProperties.class)
                .flatMap(include -> Arrays.stream(include.value()))
                .toList();
        return name -> !ignored.contains(name) && (included.isEmpty() || included.contains(name));
    }

    private static boolean has(List<? extends AnnotatedElement> places, Class<? extends Annotation> annotation) {
        return all(places, annotation).findAny().isPresent();
    }

    private static <A extends Annotation> Stream<A> all(List<? extends AnnotatedElement> places, Class<A> annotation) {
        return places.stream().flatMap(place -> Stream.ofNullable(AnnotationUtils.findAnnotation(place, annotation)));
    }
}
