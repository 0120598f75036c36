package io.github.distlock.internal.method;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/**
 * Reads one class for calls through {@code this}, which in an inner class is the outer object. It follows the depth of
 * the operand stack, since the same call through an injected proxy of the bean's own class is fine.
 */
final class CallsThroughThis extends MethodVisitor {

    /**
     * For each opcode from 0, the change in stack slots: 'E' is none, 'F' one more and 'D' one less. Calls and fields go
     * by their descriptors. Spring's copy of ASM leaves out the classes that analyse a stack, and the JDK's class-file API
     * needs Java 24.
     */
    private static final String STACK_CHANGE = "EFFFFFFFFGGFFFGGFFFFGFGFGF" + "E".repeat(20) + "DEDEDDDDDCDCD"
            + "E".repeat(20) + "BABABBBBDCFFFGGGE" + "DC".repeat(10)
            + "EEEEDDDDDDDCDCDCEFEFDDEEFFDEDEEEBDDBBDDDDDDCCCCCCCCEFEDDDCDCDE" + "E".repeat(9) + "FEEEDEEDDEEDD";

    /** Kotlin moves an open suspend function's body to a static method, whose first parameter stands for {@code this}. */
    private static final String SUSPEND_BODY = "$suspendImpl";

    private final String callee;
    private final Set<String> descriptors;
    private final boolean inner;
    private final Runnable found;
    private final BitSet holdsThis = new BitSet();
    private final Map<Label, Integer> depthAt = new HashMap<>();
    private int depth;

    private CallsThroughThis(String callee, Set<String> descriptors, boolean inner, Runnable found) {
        super(SpringAsmInfo.ASM_VERSION);
        this.callee = callee;
        this.descriptors = descriptors;
        this.inner = inner;
        this.found = found;
    }

    /** Finds nothing in a class whose bytes cannot be read, as in a native image. */
    static void scan(Class<?> type, String callee, Set<String> descriptors, boolean inner, Consumer<String> found) {
        ClassVisitor methods = new ClassVisitor(SpringAsmInfo.ASM_VERSION) {
            @Override
            public @Nullable MethodVisitor visitMethod(
                    int access, String name, String descriptor, String signature, String[] exceptions) {
                if (name.endsWith(SUSPEND_BODY)) {
                    String function = name.substring(0, name.length() - SUSPEND_BODY.length());
                    return function.equals(callee)
                            ? null
                            : new CallsThroughThis(callee, descriptors, inner, () -> found.accept(function));
                }
                boolean own = !inner && name.equals(callee) && descriptors.contains(descriptor);
                return own || (access & (Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE)) != 0
                        ? null
                        : new CallsThroughThis(callee, descriptors, inner, () -> found.accept(name));
            }
        };
        try (InputStream bytes = new ClassPathResource(ClassUtils.getClassFileName(type), type).getInputStream()) {
            new ClassReader(bytes).accept(methods, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        } catch (IOException e) {
            LogFactory.getLog(CallsThroughThis.class).debug("Cannot read " + type, e);
        }
    }

    @Override
    public void visitVarInsn(int opcode, int index) {
        int slot = depth;
        change(STACK_CHANGE.charAt(opcode) - 'E');
        if (opcode == Opcodes.ALOAD && index == 0 && !inner) {
            holdsThis.set(slot);
        }
    }

    @Override
    public void visitInsn(int opcode) {
        change(STACK_CHANGE.charAt(opcode) - 'E');
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        visitInsn(opcode);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        visitInsn(opcode);
    }

    @Override
    public void visitLdcInsn(Object value) {
        change(value instanceof Long || value instanceof Double ? 2 : 1);
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        change(1 - dimensions);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        int size = Type.getType(descriptor).getSize();
        change(opcode == Opcodes.GETFIELD || opcode == Opcodes.PUTFIELD ? -1 : 0);
        change(opcode == Opcodes.GETFIELD || opcode == Opcodes.GETSTATIC ? size : -size);
        if (inner && opcode == Opcodes.GETFIELD && name.startsWith("this$")) {
            holdsThis.set(depth - 1);
        }
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        call(descriptor, opcode != Opcodes.INVOKESTATIC, opcode != Opcodes.INVOKESTATIC && isCallee(name, descriptor));
    }

    /** Catches {@code this::method}, whose one captured value is the receiver. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        call(
                descriptor,
                false,
                Arrays.stream(arguments)
                        .anyMatch(argument ->
                                argument instanceof Handle target && isCallee(target.getName(), target.getDesc())));
    }

    @Override
    public void visitJumpInsn(int opcode, Label label) {
        visitInsn(opcode);
        depthAt.put(label, depth);
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... labels) {
        visitJumpInsn(Opcodes.TABLESWITCH, otherwise);
        Arrays.stream(labels).forEach(label -> depthAt.put(label, depth));
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] labels) {
        visitTableSwitchInsn(0, 0, otherwise, labels);
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, String type) {
        depthAt.put(handler, 1);
    }

    @Override
    public void visitLabel(Label label) {
        change(depthAt.getOrDefault(label, depth) - depth);
    }

    private boolean isCallee(String name, String descriptor) {
        return name.equals(callee) && descriptors.contains(descriptor);
    }

    private void call(String descriptor, boolean hasReceiver, boolean reachesCallee) {
        int sizes = Type.getArgumentsAndReturnSizes(descriptor);
        int taken = (sizes >> 2) - (hasReceiver ? 0 : 1);
        if (reachesCallee && taken > 0 && holdsThis.get(Math.max(0, depth - taken))) {
            found.run();
        }
        change(-taken);
        change(sizes & 3);
    }

    private void change(int slots) {
        depth = Math.max(0, depth + slots);
        holdsThis.clear(depth, Math.max(depth, holdsThis.length()));
    }
}
