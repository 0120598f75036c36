<aspectj>
  <weaver options="-Xlint:ignore">
    <include within="com.example..*"/>
    <include within="io.github.distlock..*Aspect"/>
  </weaver>
  <aspects>
    <aspect name="io.github.distlock.internal.lock.LockAspect"/>
    <aspect name="io.github.distlock.internal.lua.LuaAspect"/>
    <aspect name="io.github.distlock.internal.idempotency.IdempotentAspect"/>
    <concrete-aspect name="com.example.Precedence" precedence="io.github.distlock..IdempotentAspect,
      io.github.distlock..LockAspect, *, io.github.distlock..LuaAspect"/>
  </aspects>
</aspectj>
