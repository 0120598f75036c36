package io.github.distlock.internal.method;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.springframework.asm.Handle;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;

/** Reads one method for its calls of another on the bean itself. The same call through an injected proxy is fine. */
final class CallsThroughThis extends OperandStack {

    /** Stands for the arguments of a method reference, which may run at any time. */
    static final String LATER = "later";

    private final BiPredicate<String, String> isCallee;
    private final boolean inheritsCallee;
    private final Consumer<List<String>> found;
    private final List<List<String>> calls = new ArrayList<>();

    /**
     * @param isCallee takes a name and a descriptor
     * @param inheritsCallee whether a call through {@code super} reaches the callee, and not a method that it overrides
     * @param found told the arguments of each call
     */
    CallsThroughThis(
            String bean,
            String receiver,
            Type[] parameters,
            BiPredicate<String, String> isCallee,
            boolean inheritsCallee,
            Consumer<List<String>> found) {
        super(bean, receiver, parameters);
        this.isCallee = isCallee;
        this.inheritsCallee = inheritsCallee;
        this.found = found;
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        List<String> operands = popOperands(descriptor, opcode != Opcodes.INVOKESTATIC);
        String first = operands.isEmpty() ? UNKNOWN : operands.get(0);
        if (first.equals(THIS)
                && isCallee.test(name, descriptor)
                && (opcode != Opcodes.INVOKESPECIAL || inheritsCallee)) {
            calls.add(operands.subList(1, operands.size()));
        }
        boolean boxes = owner.startsWith("java/lang/") && name.matches("valueOf|\\w+Value");
        push(
                operands.size() != 1 ? UNKNOWN : boxes ? first : member(first, name + "()"),
                Type.getReturnType(descriptor).getSize());
    }

    /** Catches {@code this::method}, whose one captured value is the receiver. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        if (popOperands(descriptor, false).indexOf(THIS) == 0
                && Arrays.stream(arguments)
                        .anyMatch(each ->
                                each instanceof Handle target && isCallee.test(target.getName(), target.getDesc()))) {
            calls.add(List.of(LATER));
        }
        push(UNKNOWN, Type.getReturnType(descriptor).getSize());
    }

    @Override
    public void visitEnd() {
        calls.forEach(call -> found.accept(call.stream().map(this::ifSteady).toList()));
    }

    private List<String> popOperands(String descriptor, boolean hasReceiver) {
        List<String> operands = new ArrayList<>();
        Type[] types = Type.getArgumentTypes(descriptor);
        for (int i = types.length - 1; i >= (hasReceiver ? -1 : 0); i--) {
            operands.add(0, pop(i < 0 ? 1 : types[i].getSize()));
        }
        return operands;
    }
}
