package io.github.distlock.internal.method;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.BridgeMethodResolver;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;

/** Finds the calls of one method on the bean itself, and so not through its proxy. */
final class SelfCalls {

    /** Kotlin moves an open suspend function's body to a static method, whose first parameter stands for {@code this}. */
    private static final String SUSPEND_BODY = "$suspendImpl";

    private final Method callee;
    private final Class<?> beanClass;
    private final Set<String> descriptors;
    private final List<Call> calls = new ArrayList<>();

    /**
     * @param caller the bean's method during which the call is made, or null if it may be made at any time
     * @param arguments as {@link OperandStack} has them
     */
    record Call(String place, @Nullable Method caller, List<String> arguments) {}

    private SelfCalls(Method callee, Class<?> beanClass) {
        this.callee = callee;
        this.beanClass = beanClass;
        // A generic supertype calls it by an erased signature, for which the compiler has made a bridge.
        this.descriptors = Stream.concat(
                        Stream.of(callee),
                        Arrays.stream(ReflectionUtils.getAllDeclaredMethods(beanClass))
                                .filter(other -> other.getName().equals(callee.getName())
                                        && BridgeMethodResolver.findBridgedMethod(other)
                                                .equals(callee)))
                .map(Type::getMethodDescriptor)
                .collect(Collectors.toSet());
    }

    /** Looks in the bean's class, its supertypes and their inner classes. */
    static List<Call> of(Method callee, Class<?> beanClass) {
        SelfCalls search = new SelfCalls(callee, beanClass);
        ClassFiles.supertypes(beanClass).distinct().forEach(type -> search.scan(type, Type.getInternalName(type)));
        return search.calls;
    }

    /** Kotlin calls a function with default arguments through a static one. */
    private boolean isCallee(String name, String descriptor) {
        return name.equals(callee.getName())
                ? descriptors.contains(descriptor)
                : name.equals(callee.getName() + "$default")
                        && Type.getArgumentCount(descriptor) == callee.getParameterCount() + 3;
    }

    /** @param file that of the type, or of a class inside it */
    private void scan(Class<?> type, String file) {
        boolean inner = !file.equals(Type.getInternalName(type));
        ClassVisitor visitor = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public void visitInnerClass(String name, String outer, String simpleName, int access) {
                if (name.startsWith(file + "$")) {
                    scan(type, name);
                }
            }

            @Override
            public @Nullable MethodVisitor visitMethod(
                    int access, String name, String descriptor, String signature, String[] exceptions) {
                Type[] parameters = Type.getArgumentTypes(descriptor);
                boolean isStatic = (access & Opcodes.ACC_STATIC) != 0;
                boolean takesThis = isStatic
                        && (name.endsWith(SUSPEND_BODY) || name.contains("$lambda"))
                        && descriptor.startsWith("(" + Type.getDescriptor(type));
                if ((access & Opcodes.ACC_BRIDGE) != 0 || (isStatic && !takesThis)) {
                    return null;
                }
                Type[] own = Arrays.copyOfRange(parameters, isStatic ? 1 : 0, parameters.length);
                String function = name.replace(SUSPEND_BODY, "");
                String place = (inner ? StringUtils.unqualify(file, '/').replace('$', '.') + "." : "") + function;
                return new CallsThroughThis(
                        Type.getDescriptor(type),
                        inner && !isStatic ? OperandStack.UNKNOWN : OperandStack.THIS,
                        own,
                        SelfCalls.this::isCallee,
                        !type.isAssignableFrom(callee.getDeclaringClass()),
                        arguments -> calls.add(new Call(
                                place,
                                inner || arguments.contains(CallsThroughThis.LATER) ? null : find(type, function, own),
                                arguments)));
            }
        };
        ClassFiles.read(file, type, visitor, 0);
    }

    private @Nullable Method find(Class<?> type, String name, Type[] parameters) {
        return Arrays.stream(type.getDeclaredMethods())
                .filter(method ->
                        method.getName().equals(name) && Arrays.equals(Type.getArgumentTypes(method), parameters))
                .findFirst()
                .map(method -> AopUtils.getMostSpecificMethod(method, beanClass))
                .orElse(null);
    }
}
