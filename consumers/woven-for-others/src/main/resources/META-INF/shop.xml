<aspectj>
  <weaver options="-Xlint:ignore">
    <include within="com.example..*"/>
  </weaver>
</aspectj>
