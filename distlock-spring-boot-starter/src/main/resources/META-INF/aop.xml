<!-- AspectJ's load-time weaver adds this to the application's own aop.xml. -->
<aspectj>
  <aspects>
    <aspect name="io.github.distlock.internal.idempotency.RecordAspect"/>
    <concrete-aspect name="io.github.distlock.internal.InnermostAspect"
      precedence="*, io.github.distlock.internal.idempotency.RecordAspect, io.github.distlock.internal.lua.LuaAspect"/>
  </aspects>
</aspectj>
