package io.github.distlock.internal.idempotency.fingerprint;

import static java.util.Objects.requireNonNull;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.value.Classes;
import io.github.distlock.internal.method.ClassFiles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/**
 * Tells the fields that only remember what a method has worked out, such as a hash code. A cache is a private field that only its
 * getter, {@code hashCode} or {@code toString} assigns, with a value that it computes from the object's other state. The class file
 * shows that. But a mapper can fill the field behind a getter too, so a filled one must also have the value that the getter gives.
 */
final class CachedFields {
    private static final Function<Class<?>, CachedFields> OF_CLASS = Types.cached(CachedFields::new);

    private static final Predicate<Class<?>> HARMLESS = Types.subtypesOf(".*(Ignore|Transient|Nullable|LazyInit)");

    /** Each field that is computed from other state, with the method that does so. */
    private final Map<String, String> computed = new HashMap<>();

    private final Set<String> assignedElsewhere = new HashSet<>();

    /** The fields that their getters fill if they are unset, each with the constant that it gets, if it is one. */
    private final Map<String, Object> defaults = new HashMap<>();

    private enum Operand {
        UNSET,
        FIELD,
        OTHER
    }

    private CachedFields(Class<?> type) {
        String owner = Type.getInternalName(type);
        for (Class<?> member : type.getNestHost().getNestMembers()) {
            ClassVisitor visitor = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
                @Override
                public MethodVisitor visitMethod(
                        int access, String name, String form, String generic, String[] thrown) {
                    return new Assignments(owner, member == type && form.startsWith("()") ? name : "");
                }
            };
            ClassFiles.read(Type.getInternalName(member), member, visitor, 0);
        }
    }

    /** Whether the field holds a cache, or no more than its getter would put there. */
    static boolean holdsNoData(Field field, Object owner, Object content) {
        if (Modifier.isFinal(field.getModifiers())) {
            return isLazy(field);
        }
        CachedFields found = OF_CLASS.apply(field.getDeclaringClass());
        String name = field.getName();
        // An annotation shows that a mapper may set the field.
        boolean own = Modifier.isPrivate(field.getModifiers())
                && Stream.of(field.getAnnotations()).allMatch(each -> HARMLESS.test(each.annotationType()));
        Object filler = found.defaults.get(name);
        return filler != null
                && !found.assignedElsewhere.contains(name)
                && (content.equals(filler)
                        || (content instanceof Collection<?> items && items.isEmpty())
                        || (own && found.computed.containsKey(name) && found.computes(field, owner, content)));
    }

    /** Runs the getter on a copy that has only the fields that surely count, and collections of its own. */
    private boolean computes(Field field, Object owner, Object content) {
        String getter = requireNonNull(computed.get(field.getName()));
        if (getter.matches("hashCode|toString")) {
            return true;
        }
        Object copy = Classes.allocate(owner.getClass());
        for (Field each : Classes.fields(owner.getClass()).values()) {
            if (!Modifier.isTransient(each.getModifiers())
                    && !OF_CLASS.apply(each.getDeclaringClass()).computed.containsKey(each.getName())) {
                ReflectionUtils.setField(each, copy, detached(each, ReflectionUtils.getField(each, owner)));
            }
        }
        try {
            Method method = field.getDeclaringClass().getDeclaredMethod(getter);
            method.setAccessible(true);
            method.invoke(copy);
            return Objects.deepEquals(content, field.get(copy));
        } catch (ReflectiveOperationException needsAnotherField) {
            return false;
        }
    }

    private static @Nullable Object detached(Field field, @Nullable Object content) {
        Object own = content instanceof Map<?, ?> map
                ? new LinkedHashMap<>(map)
                : content instanceof Set<?> set
                        ? new LinkedHashSet<>(set)
                        : content instanceof List<?> list ? new ArrayList<>(list) : content;
        return field.getType().isInstance(own) ? own : content;
    }

    /** The final fields behind Kotlin's {@code by lazy} and Lombok's {@code @Getter(lazy = true)}. */
    private static boolean isLazy(Field field) {
        if (field.getType() != AtomicReference.class) {
            return field.getType().getName().equals("kotlin.Lazy");
        }
        Method getter = ClassUtils.getMethodIfAvailable(
                field.getDeclaringClass(), "get" + StringUtils.capitalize(field.getName()));
        return field.getGenericType().getTypeName().endsWith("<java.lang.Object>")
                && getter != null
                && !getter.getReturnType().isAssignableFrom(AtomicReference.class);
    }

    /** Reads one method for what it assigns to the class's fields. */
    private final class Assignments extends MethodVisitor {
        private final String owner;
        private final String method;
        private final Set<String> read = new HashSet<>();
        private boolean draws;

        /** What the last instruction has left on the stack: a constant, or an {@link Operand}. */
        private Object last = Operand.OTHER;

        /** @param method blank unless it could be a getter */
        Assignments(String owner, String method) {
            super(SpringAsmInfo.ASM_VERSION);
            this.owner = owner;
            this.method = method;
        }

        @Override
        public void visitFieldInsn(int opcode, String type, String name, String descriptor) {
            draws |= opcode == Opcodes.PUTSTATIC;
            if (opcode == Opcodes.GETFIELD) {
                read.add(name);
            } else if (opcode == Opcodes.PUTFIELD && type.equals(owner) && last != Operand.UNSET) {
                assigns(name);
            }
            last = opcode == Opcodes.GETFIELD ? Operand.FIELD : Operand.OTHER;
        }

        @Override
        public void visitMethodInsn(int opcode, String type, String name, String descriptor, boolean isInterface) {
            draws |= name.matches("(next|generate|random|increment|getAnd|addAnd).*") && !type.endsWith("Iterator");
            if (type.equals(owner) && opcode != Opcodes.INVOKESTATIC) {
                read.add(name + "()");
            }
            last = Operand.OTHER;
        }

        @Override
        public void visitInsn(int opcode) {
            last = opcode == Opcodes.ACONST_NULL || opcode == Opcodes.ICONST_0 ? Operand.UNSET : Operand.OTHER;
        }

        @Override
        public void visitLdcInsn(Object constant) {
            last = constant;
        }

        @Override
        public void visitVarInsn(int opcode, int index) {
            last = Operand.OTHER;
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
            last = Operand.OTHER;
        }

        @Override
        public void visitLabel(Label label) {
            last = Operand.OTHER;
        }

        private void assigns(String field) {
            String property = Classes.propertyOf(field).replaceAll("^cached|^lazy|^memoized|cached?$", "");
            if (!method.matches("hashCode|toString")
                    && !Classes.propertyOf(method).equals(property)) {
                assignedElsewhere.add(field);
                return;
            }
            defaults.put(field, last);
            if (last == Operand.OTHER && !draws && read.stream().anyMatch(name -> !name.equals(field))) {
                computed.merge(field, method, (old, now) -> now.matches("hashCode|toString") ? old : now);
            }
        }
    }
}
