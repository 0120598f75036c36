package io.github.distlock.internal.method;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;

/**
 * Follows a method's operand stack. Each slot is {@link #THIS}, {@link #UNKNOWN}, or SpEL over the method's parameters, such as
 * {@code #p0.getId()}. A subclass deals with calls and fields.
 */
abstract class OperandStack extends MethodVisitor {

    /** The bean itself, or a value that may be. */
    static final String THIS = "this";

    static final String UNKNOWN = "?";

    /**
     * For each opcode from 0, the change in stack slots: 'E' is none, 'F' one more and 'D' one less. Calls and fields go
     * by their descriptors. Spring's copy of ASM leaves out the classes that analyse a stack, and the JDK's class-file API
     * needs Java 24.
     */
    private static final String STACK_CHANGE = "EFFFFFFFFGGFFFGGFFFFGFGFGF" + "E".repeat(20) + "DEDEDDDDDCDCD"
            + "E".repeat(20) + "BABABBBBDCFFFGGGE" + "DC".repeat(10)
            + "EEEEDDDDDDDCDCDCEFEFDDEEFFDEDEEEBDDBBDDDDDDCCCCCCCCEFEDDDCDCDE"
            + "E".repeat(9) + "FEEEDEEDDEEDD";

    private final Set<String> changed = new HashSet<>();
    private final Map<Integer, String> locals = new HashMap<>();
    private final Map<Label, List<String>> stackAt = new HashMap<>();
    private final Map<Label, Map<Integer, String>> beanAt = new HashMap<>();
    private List<String> stack = new ArrayList<>();

    OperandStack() {
        super(SpringAsmInfo.ASM_VERSION);
    }

    static String parameter(int index) {
        return "#p" + index;
    }

    static List<String> parametersOf(Method method) {
        return IntStream.range(0, method.getParameterCount())
                .mapToObj(OperandStack::parameter)
                .toList();
    }

    /** Gives the receiver or the next parameter its value. */
    final void declare(String value, int slots) {
        Collections.nCopies(slots, value).forEach(slot -> locals.put(locals.size(), slot));
    }

    /** The parameters, and their properties, that the method assigns to. It grows until the method's end. */
    final Set<String> changed() {
        return changed;
    }

    final void push(String value, int slots) {
        stack.addAll(Collections.nCopies(slots, value));
    }

    final String pop(int slots) {
        List<String> top = stack.subList(Math.max(0, stack.size() - slots), stack.size());
        String value = top.stream().distinct().count() == 1 ? top.get(0) : UNKNOWN;
        top.clear();
        return value;
    }

    @Override
    public void visitVarInsn(int opcode, int index) {
        int change = STACK_CHANGE.charAt(opcode) - 'E';
        if (change >= 0) {
            push(locals.getOrDefault(index, UNKNOWN), change);
        } else {
            assign(index, pop(-change).equals(THIS) ? THIS : UNKNOWN);
        }
    }

    @Override
    public void visitIincInsn(int index, int increment) {
        assign(index, UNKNOWN);
    }

    @Override
    public void visitInsn(int opcode) {
        int change = STACK_CHANGE.charAt(opcode) - 'E';
        boolean computes = (opcode >= Opcodes.IALOAD && opcode <= Opcodes.SALOAD)
                || (opcode >= Opcodes.IADD && opcode <= Opcodes.DCMPG)
                || (opcode >= Opcodes.NEWARRAY && opcode <= Opcodes.ARRAYLENGTH)
                || opcode == Opcodes.INSTANCEOF;
        if (opcode >= Opcodes.DUP && opcode <= Opcodes.DUP2_X2) {
            int copied = Math.max(0, stack.size() - change);
            stack.addAll(
                    Math.max(0, copied - (opcode - Opcodes.DUP) % 3), List.copyOf(stack.subList(copied, stack.size())));
        } else if (opcode == Opcodes.SWAP) {
            stack.addAll(List.of(pop(1), pop(1)));
        } else {
            pop(Math.max(0, -change) + (computes ? 1 : 0));
            push(UNKNOWN, Math.max(0, change) + (computes ? 1 : 0));
        }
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
        push(UNKNOWN, value instanceof Long || value instanceof Double ? 2 : 1);
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        pop(dimensions);
        push(UNKNOWN, 1);
    }

    @Override
    public void visitJumpInsn(int opcode, Label label) {
        visitInsn(opcode);
        stackAt.put(label, mergedAt(label));
        locals.forEach((index, value) -> {
            if (value.equals(THIS)) {
                beanAt.computeIfAbsent(label, first -> new HashMap<>()).put(index, THIS);
            }
        });
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... labels) {
        visitJumpInsn(Opcodes.TABLESWITCH, otherwise);
        for (Label label : labels) {
            visitJumpInsn(Opcodes.GOTO, label);
        }
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] labels) {
        visitTableSwitchInsn(0, 0, otherwise, labels);
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, String type) {
        stackAt.put(handler, List.of(UNKNOWN));
    }

    @Override
    public void visitLabel(Label label) {
        stack = mergedAt(label);
        locals.putAll(beanAt.getOrDefault(label, Map.of()));
    }

    /** A Kotlin coroutine puts the receiver back in the first local each time it resumes. */
    private void assign(int index, String value) {
        if (index > 0) {
            changed.add(String.valueOf(locals.put(index, value)));
        }
    }

    /** What the stack holds there, whether the way led from here or from an earlier jump. */
    private List<String> mergedAt(Label label) {
        List<String> merged = new ArrayList<>(stackAt.getOrDefault(label, stack));
        for (int i = 0; i < Math.min(merged.size(), stack.size()); i++) {
            if (!merged.get(i).equals(stack.get(i))) {
                merged.set(i, merged.get(i).equals(THIS) || stack.get(i).equals(THIS) ? THIS : UNKNOWN);
            }
        }
        return merged;
    }
}
