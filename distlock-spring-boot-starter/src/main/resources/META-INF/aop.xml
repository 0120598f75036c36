<!-- AspectJ's load-time weaver adds this to the application's own aop.xml. It names every aspect,
     since a class that only some of them had woven would pass for protected at start-up. -->
<aspectj>
  <aspects>
    <aspect name="io.github.distlock.internal.idempotency.IdempotentAspect"/>
    <aspect name="io.github.distlock.internal.lock.LockAspect"/>
    <aspect name="io.github.distlock.internal.idempotency.RecordAspect"/>
    <aspect name="io.github.distlock.internal.lua.LuaAspect"/>
    <concrete-aspect name="io.github.distlock.internal.OuterAspects" precedence="io.github.distlock..IdempotentAspect, io.github.distlock..LockAspect"/>
    <concrete-aspect name="io.github.distlock.internal.InnerAspects" precedence="*, io.github.distlock..RecordAspect, io.github.distlock..LuaAspect"/>
  </aspects>
</aspectj>
