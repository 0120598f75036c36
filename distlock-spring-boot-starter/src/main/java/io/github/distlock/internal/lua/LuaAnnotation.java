package io.github.distlock.internal.lua;

import io.github.distlock.AspectOrder;
import io.github.distlock.internal.method.AnnotationType;
import io.github.distlock.internal.method.Invocation;
import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;
import org.jspecify.annotations.Nullable;

/** {@link AtomicLua}. Its script stands in for the method's body. */
public final class LuaAnnotation extends AnnotationType<AtomicLua> {
    public LuaAnnotation() {
        super(AtomicLua.class, LuaAspect.class, AspectOrder.LUA);
    }

    @Override
    public @Nullable Object whenDisabled(Invocation call) {
        throw disabled(call.method().getDeclaringClass().getSimpleName() + "."
                + call.method().getName());
    }

    @Override
    protected boolean generates(Class<?> owner) {
        return owner.isInterface() && owner.isAnnotationPresent(LuaScripts.class);
    }

    @Override
    protected String selfCallFix() {
        return "Move the method to a @LuaScripts interface or another bean";
    }
}
