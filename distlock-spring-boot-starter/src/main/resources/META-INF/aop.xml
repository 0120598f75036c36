<!-- AspectJ's load-time weaver adds this to the application's own aop.xml. It generates the aspect, which so needs no include. -->
<aspectj>
  <aspects>
    <concrete-aspect name="io.github.distlock.internal.idempotency.WovenRecordAspect" extends="io.github.distlock.internal.idempotency.RecordAspect"
      precedence="*, io.github.distlock..WovenRecordAspect, io.github.distlock..LuaAspect"/>
  </aspects>
</aspectj>
