package io.github.distlock.internal.method;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.springframework.asm.Handle;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.util.StringUtils;

/** Reads one method for its calls on the bean itself, and for where it puts the bean. A call through an injected proxy is fine. */
final class CallsThroughThis extends OperandStack {

    private final Aliases aliases;
    private final List<Site> sites = new ArrayList<>();
    private final List<HandOver> handOvers = new ArrayList<>();
    private final String method;

    /**
     * @param opcode {@code INVOKESPECIAL} through {@code super}, and {@code INVOKEDYNAMIC} for a method reference
     * @param changed the caller's parameters, and their properties, that it assigns to anywhere
     */
    record Site(int opcode, String name, String descriptor, List<String> arguments, Set<String> changed) {}

    /** The bean as an argument of another class's method, whose parameter has that type. */
    record HandOver(String owner, String name, String descriptor, Type type) {}

    /**
     * The fields, parameters and results that may hold the bean itself.
     *
     * @param supertypes whose members have one name, whichever of them the code reaches a member through
     */
    record Aliases(Set<String> supertypes, Set<String> found) {

        String member(String owner, String name, String descriptor) {
            return (supertypes.contains(owner) ? "" : owner) + "." + name + descriptor;
        }

        void note(String place, String value) {
            if (value.equals(THIS)) {
                found.add(place);
            }
        }

        String at(String place, String otherwise) {
            return found.contains(place) ? THIS : otherwise;
        }
    }

    CallsThroughThis(Aliases aliases, String owner, boolean isStatic, String name, String descriptor) {
        this.aliases = aliases;
        this.method = aliases.member(owner, name, descriptor);
        int index = 0;
        if (!isStatic) {
            declare(aliases.supertypes().contains(owner) ? THIS : UNKNOWN, 1);
            index++;
        }
        for (Type type : Type.getArgumentTypes(descriptor)) {
            declare(aliases.at(method + index, index == 0 ? UNKNOWN : parameter(index - 1)), type.getSize());
            index++;
        }
    }

    List<Site> sites() {
        return sites;
    }

    List<HandOver> handOvers() {
        return handOvers;
    }

    @Override
    public void visitInsn(int opcode) {
        if (opcode == Opcodes.ARETURN) {
            aliases.note(method, pop(1));
        } else {
            super.visitInsn(opcode);
        }
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        String field = aliases.member(owner, name, descriptor);
        int size = Type.getType(descriptor).getSize();
        if (opcode == Opcodes.GETSTATIC || opcode == Opcodes.GETFIELD) {
            push(aliases.at(field, property(opcode == Opcodes.GETFIELD ? pop(1) : UNKNOWN, name)), size);
        } else {
            aliases.note(field, pop(size));
            changed().add(property(opcode == Opcodes.PUTFIELD ? pop(1) : UNKNOWN, name));
        }
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        List<String> operands = popOperands(descriptor, opcode != Opcodes.INVOKESTATIC);
        String first = operands.isEmpty() ? UNKNOWN : operands.get(0);
        call(opcode, owner, name, descriptor, operands);
        Type[] types = Type.getArgumentTypes(descriptor);
        for (int i = 0; i < types.length; i++) {
            if (operands.get(operands.size() - types.length + i).equals(THIS)
                    && aliases.supertypes().stream().noneMatch(own -> (owner + "$").startsWith(own + "$"))) {
                handOvers.add(new HandOver(owner, name, descriptor, types[i]));
            }
        }
        if (name.startsWith("set")) {
            changed().add(property(first, StringUtils.uncapitalize(name.substring(3))));
        }
        boolean boxes = owner.startsWith("java/lang/") && name.matches("valueOf|\\w+Value");
        String result = operands.size() != 1 ? UNKNOWN : boxes ? first : property(first, name + "()");
        push(
                first.equals(THIS) ? aliases.at(aliases.member(owner, name, descriptor), result) : result,
                Type.getReturnType(descriptor).getSize());
    }

    /** What a lambda or a method reference captures are the first operands of the method behind it. */
    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        List<String> captured = popOperands(descriptor, false);
        for (Object argument : arguments) {
            if (argument instanceof Handle target) {
                call(Opcodes.INVOKEDYNAMIC, target.getOwner(), target.getName(), target.getDesc(), captured);
            }
        }
        push(UNKNOWN, Type.getReturnType(descriptor).getSize());
    }

    private void call(int opcode, String owner, String name, String descriptor, List<String> operands) {
        for (int i = 0; i < operands.size(); i++) {
            aliases.note(aliases.member(owner, name, descriptor) + i, operands.get(i));
        }
        if (operands.indexOf(THIS) == 0) {
            sites.add(new Site(opcode, name, descriptor, operands.subList(1, operands.size()), changed()));
        }
    }

    private List<String> popOperands(String descriptor, boolean hasReceiver) {
        List<String> operands = new ArrayList<>();
        Type[] types = Type.getArgumentTypes(descriptor);
        for (int i = types.length - 1; i >= (hasReceiver ? -1 : 0); i--) {
            operands.add(0, pop(i < 0 ? 1 : types[i].getSize()));
        }
        return operands;
    }

    private static String property(String value, String name) {
        return value.startsWith("#") ? value + "." + name : UNKNOWN;
    }
}
