package io.github.distlock.internal.method;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.method.CallsThroughThis.Aliases;
import io.github.distlock.internal.method.CallsThroughThis.HandOver;
import io.github.distlock.internal.method.CallsThroughThis.Site;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.StringUtils;

/**
 * The calls on a bean itself, and so not through its proxy. They are sought in the bean's class, its supertypes, the helpers that get
 * the bean as a parameter of its own class, and the inner classes of all those.
 */
final class SelfCalls {
    /** Kotlin moves an open suspend function's body to a static method, whose first parameter stands for {@code this}. */
    private static final String SUSPEND_BODY = "$suspendImpl";

    /** Kotlin calls a function with default arguments through a static one. */
    private static final String WITH_DEFAULTS = "$default";

    private final Class<?> beanClass;
    private final List<Class<?>> supertypes;
    private final Aliases aliases;
    private final List<Body> bodies = new ArrayList<>();
    private final Set<String> membersWithCode = new HashSet<>();

    /** @param caller the bean's method whose arguments the site sees and during which it runs, or null if it may run at any time */
    record Call(String place, @Nullable Method caller, Site site) {}

    /** @param method null for a constructor, and for a method of an inner class or a helper */
    private record Body(
            String place, Class<?> type, @Nullable Method method, List<Site> sites, List<HandOver> handOvers) {}

    SelfCalls(Class<?> beanClass) {
        this.beanClass = beanClass;
        this.supertypes =
                Types.hierarchy(beanClass).filter(type -> type != Object.class).toList();
        this.aliases = new Aliases(
                supertypes.stream().map(Type::getInternalName).collect(Collectors.toSet()), new HashSet<>());
        Set<String> helpers = new TreeSet<>();
        int known;
        do {
            known = aliases.found().size() + helpers.size();
            bodies.clear();
            supertypes.forEach(type -> scan(type, Type.getInternalName(type)));
            helpers.forEach(helper -> scan(beanClass, helper));
            bodies.stream()
                    .flatMap(body -> body.handOvers().stream())
                    .filter(this::isToHelper)
                    .forEach(to -> helpers.add(to.owner()));
        } while (aliases.found().size() + helpers.size() > known);
    }

    List<Call> of(Method callee, Class<? extends Annotation> annotation) {
        List<Method> forms = formsOf(callee);
        List<Call> calls = new ArrayList<>();
        for (Body body : bodies) {
            for (Site site : body.sites()) {
                if (forms.stream().anyMatch(form -> reaches(body, site, form, annotation))) {
                    add(calls, body, site);
                }
            }
        }
        return calls;
    }

    /** Where the bean gives itself away to be called: into a collection, or as a type that has the method, to code that is not read. */
    Optional<String> handOverOf(Method callee) {
        List<Method> forms = formsOf(callee);
        List<Type> types = supertypes.stream()
                .filter(type ->
                        forms.stream().anyMatch(form -> form.getDeclaringClass().isAssignableFrom(type)))
                .map(Type::getType)
                .toList();
        return bodies.stream()
                .filter(body -> !ClassFiles.isPlatform(Type.getInternalName(body.type())))
                .flatMap(body -> body.handOvers().stream()
                        .filter(to -> (types.contains(to.type()) && !isRead(to))
                                || (to.owner().startsWith("java/util/")
                                        && to.name().matches("add|put|putIfAbsent")))
                        .map(to -> body.place() + " hands 'this' to " + StringUtils.unqualify(to.owner(), '/') + "."
                                + to.name()))
                .findFirst();
    }

    private boolean isToHelper(HandOver to) {
        return to.type().equals(Type.getType(beanClass));
    }

    private boolean isRead(HandOver to) {
        return isToHelper(to) && membersWithCode.contains(aliases.member(to.owner(), to.name(), to.descriptor()));
    }

    /** The method as each supertype declares it, with the erased signature by which that type calls it. */
    private List<Method> formsOf(Method callee) {
        return supertypes.stream()
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .filter(form -> form.getName().equals(callee.getName()) && callee.equals(inEffect(form)))
                .toList();
    }

    /** Through {@code super}, only a method with an annotation of its own counts, and its override may call it. */
    private boolean reaches(Body body, Site site, Method form, Class<? extends Annotation> annotation) {
        return names(site, form)
                && (site.opcode() != Opcodes.INVOKESPECIAL
                        || (form.getDeclaringClass() != body.type()
                                && AnnotatedElementUtils.isAnnotated(form, annotation)
                                && !sameInEffect(body, form)));
    }

    /** An overridden method runs only through {@code super}, and is the caller's own if its arguments are passed on unchanged. */
    private void add(List<Call> calls, Body body, Site site) {
        Method method = body.method();
        Method caller = method == null ? null : inEffect(method);
        if (method != null && !method.equals(caller)) {
            List<String> own = OperandStack.parametersOf(method);
            Set<Boolean> passedOn = bodies.stream()
                    .flatMap(other -> other.sites().stream()
                            .filter(call -> call.opcode() == Opcodes.INVOKESPECIAL && names(call, method))
                            .map(call -> sameInEffect(other, method)
                                    && call.arguments().equals(own)
                                    && own.stream().noneMatch(call.changed()::contains)))
                    .collect(Collectors.toSet());
            if (passedOn.isEmpty()) {
                return;
            }
            caller = passedOn.contains(false) ? null : caller;
        }
        calls.add(new Call(body.place(), site.opcode() == Opcodes.INVOKEDYNAMIC ? null : caller, site));
    }

    private static boolean names(Site site, Method method) {
        return site.name().equals(method.getName())
                ? site.descriptor().equals(Type.getMethodDescriptor(method))
                : site.name().equals(method.getName() + WITH_DEFAULTS)
                        && Type.getArgumentCount(site.descriptor()) == method.getParameterCount() + 3;
    }

    private boolean sameInEffect(Body body, Method method) {
        return body.method() != null && inEffect(body.method()).equals(inEffect(method));
    }

    private Method inEffect(Method method) {
        return AopUtils.getMostSpecificMethod(method, beanClass);
    }

    /** @param file that of the type, of a class inside it, or of a helper */
    private void scan(Class<?> type, String file) {
        boolean inner = !file.equals(Type.getInternalName(type));
        // FunctionAdvisor has Consumer.andThen and its like build on the proxy.
        boolean composes = type.isInterface() && ClassFiles.isPlatform(file);
        ClassVisitor visitor = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public void visitInnerClass(String name, String outer, String simpleName, int access) {
                if (name.startsWith(file + "$") && !aliases.supertypes().contains(name)) {
                    scan(type, name);
                }
            }

            @Override
            public @Nullable MethodVisitor visitMethod(
                    int access, String name, String descriptor, String signature, String[] exceptions) {
                if ((access & (Opcodes.ACC_BRIDGE | Opcodes.ACC_ABSTRACT)) != 0
                        || name.endsWith(WITH_DEFAULTS)
                        || (composes && name.startsWith("lambda$"))) {
                    return null;
                }
                membersWithCode.add(aliases.member(file, name, descriptor));
                Type[] parameters = Type.getArgumentTypes(descriptor);
                Type[] own = Arrays.copyOfRange(parameters, name.endsWith(SUSPEND_BODY) ? 1 : 0, parameters.length);
                String function = name.replace(SUSPEND_BODY, "");
                String place = (inner ? StringUtils.unqualify(file, '/').replace('$', '.') + "." : "") + function;
                CallsThroughThis reader =
                        new CallsThroughThis(aliases, file, (access & Opcodes.ACC_STATIC) != 0, name, descriptor);
                bodies.add(new Body(
                        place, type, inner ? null : find(type, function, own), reader.sites(), reader.handOvers()));
                return reader;
            }
        };
        ClassFiles.read(file, type, visitor, 0);
    }

    private static @Nullable Method find(Class<?> type, String name, Type[] parameters) {
        return Arrays.stream(type.getDeclaredMethods())
                .filter(method -> !method.isBridge()
                        && method.getName().equals(name)
                        && Arrays.equals(Type.getArgumentTypes(method), parameters))
                .findFirst()
                .orElse(null);
    }
}
