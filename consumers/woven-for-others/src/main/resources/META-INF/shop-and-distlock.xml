<aspectj>
  <weaver options="-Xlint:ignore">
    <include within="com.example..*"/>
    <include within="io.github.distlock..*"/>
  </weaver>
</aspectj>
