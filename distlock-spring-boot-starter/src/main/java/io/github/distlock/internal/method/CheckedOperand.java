package io.github.distlock.internal.method;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.SpelNodeImpl;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.util.ReflectionUtils;

/** Stands between a {@code +} and its operand, because SpEL would turn {@code 'order:' + null} into "order:null". */
public final class CheckedOperand extends SpelNodeImpl {

    /**
     * SpEL has no public way to change a tree, and no hook that sees each operand. It asks no {@code OperatorOverloader}
     * about a sum with a string, and no {@code TypeConverter} about a sum of two.
     */
    public static final Field CHILDREN = requireNonNull(ReflectionUtils.findField(SpelNodeImpl.class, "children"));

    private final String description;

    private CheckedOperand(SpelNodeImpl operand, String description) {
        super(operand.getStartPosition(), operand.getEndPosition(), operand);
        this.description = "A part of " + description;
    }

    static void install(SpelNode node, String description) {
        ReflectionUtils.makeAccessible(CHILDREN);
        SpelNodeImpl[] operands = (SpelNodeImpl[]) requireNonNull(ReflectionUtils.getField(CHILDREN, node));
        for (int i = 0; i < operands.length; i++) {
            install(operands[i], description);
            if (node instanceof OpPlus && !(operands[i] instanceof StringLiteral) && !(operands[i] instanceof OpPlus)) {
                operands[i] = new CheckedOperand(operands[i], description);
            }
        }
    }

    @Override
    public TypedValue getValueInternal(ExpressionState state) {
        TypedValue operand = children[0].getValueInternal(state);
        if (operand.getValue() instanceof Number) {
            return operand;
        }
        boolean blankAllowed = ((ValueExpression.CallContext) state.getEvaluationContext()).allowsBlank();
        return new TypedValue(Values.text(operand.getValue(), blankAllowed, description));
    }

    @Override
    public String toStringAST() {
        return children[0].toStringAST();
    }
}
