package io.github.distlock.internal.idempotency.fingerprint;

import io.github.distlock.internal.Types;
import io.github.distlock.internal.idempotency.value.Classes;
import io.github.distlock.internal.method.ClassFiles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/**
 * Tells the fields that only remember what a method has worked out, such as a hash code. It reads the class file, and runs none of
 * the application's code. A cache is a private field that only its getter, {@code hashCode} or {@code toString} assigns, with a
 * value that it computes from the object's other state.
 */
final class CachedFields {
    private static final Function<Class<?>, CachedFields> OF_CLASS = Types.cached(CachedFields::new);

    private static final Predicate<Class<?>> HARMLESS = Types.subtypesOf(".*(Ignore|Transient|Nullable|LazyInit)");

    private final Map<String, Kind> computed = new HashMap<>();
    private final Set<String> assignedElsewhere = new HashSet<>();

    /** The fields that their getters fill if they are unset, each with the constant that it gets, if it is one. */
    private final Map<String, Object> defaults = new HashMap<>();

    enum Kind {
        DATA,
        CACHE,
        /** Its getter computes it, but a mapper may have set it as well. */
        COMPUTED
    }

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

    /** What a field that is set holds. */
    static Kind kindOf(Field field, Object content) {
        if (Modifier.isFinal(field.getModifiers())) {
            return isLazy(field) ? Kind.CACHE : Kind.DATA;
        }
        CachedFields found = OF_CLASS.apply(field.getDeclaringClass());
        Object filler = found.defaults.get(field.getName());
        if (filler == null || found.assignedElsewhere.contains(field.getName())) {
            return Kind.DATA;
        } else if (content.equals(filler) || (content instanceof Collection<?> items && items.isEmpty())) {
            return Kind.CACHE;
        }
        // An annotation shows that a mapper is meant to set the field.
        boolean own = Modifier.isPrivate(field.getModifiers())
                && Stream.of(field.getAnnotations()).allMatch(each -> HARMLESS.test(each.annotationType()));
        return own ? found.computed.getOrDefault(field.getName(), Kind.DATA) : Kind.DATA;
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
            if (opcode == Opcodes.GETFIELD) {
                read.add(name);
            } else if (opcode == Opcodes.PUTFIELD && type.equals(owner) && last != Operand.UNSET) {
                assigns(name);
            }
            last = opcode == Opcodes.GETFIELD ? Operand.FIELD : Operand.OTHER;
        }

        @Override
        public void visitMethodInsn(int opcode, String type, String name, String descriptor, boolean isInterface) {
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
            boolean getter = Classes.propertyOf(method).equals(property);
            if (!getter && !method.matches("hashCode|toString")) {
                assignedElsewhere.add(field);
                return;
            }
            defaults.put(field, last);
            if (last == Operand.OTHER && read.stream().anyMatch(name -> !name.equals(field))) {
                computed.merge(field, getter ? Kind.COMPUTED : Kind.CACHE, (old, now) -> getter ? now : old);
            }
        }
    }
}
