package io.github.distlock.internal.idempotency.result;

import io.github.distlock.internal.SetupException;
import io.github.distlock.internal.idempotency.value.Declared;
import io.github.distlock.internal.method.AnnotatedMethod;
import io.github.distlock.internal.method.ReturnKind;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.core.ResolvableType;
import org.springframework.util.function.SingletonSupplier;

/** Gives each result type its forms. The mapper is looked for only when a type needs it. */
public final class Results {

    private final BeanFactory beans;
    private final Supplier<Mappers> mappers;

    /** @param plain for JSON that is ours */
    record Mappers(Json own, Json plain, StoredFields fields, boolean storesHidden) {}

    public Results(BeanFactory beans, boolean storesHidden) {
        this.beans = beans;
        this.mappers = SingletonSupplier.of(() -> {
            Json json = Json.of(beans);
            return new Mappers(json, json.plain(), new StoredFields(json), storesHidden);
        });
    }

    public ResultForms formsOf(AnnotatedMethod method, @Nullable Audience audience) {
        return formsOf(
                method.returnType(),
                Declared.of(method.beanClass()).returnType(method.method()),
                method.beanClass(),
                audience);
    }

    /** The user is the class whose code gives the result. Its package counts as one of the application's. */
    public ResultForms formsOf(Type type, Class<?> user) {
        return formsOf(ResolvableType.forType(type), Declared.of(type), user, null);
    }

    private ResultForms formsOf(ResolvableType type, Declared declared, Class<?> user, @Nullable Audience audience) {
        if (ReturnKind.of(type.toClass()) != ReturnKind.VALUE) {
            throw new SetupException(
                    "the result of an asynchronous method cannot be stored",
                    "Annotate the synchronous method that does the work, or give that to the template");
        }
        List<String> packages = new ArrayList<>(
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of());
        packages.add(user.getPackageName());
        ResultCodec codec = ResultCodec.of(type, () -> mappers.get().own());
        return new ResultForms(declared, codec, mappers, new AllowedClasses(packages, user.getClassLoader()), audience);
    }
}
