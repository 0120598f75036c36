<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%d{HH:mm:ss.SSS} %-5level [%thread] %logger{20} %msg%n%ex{12}</pattern></encoder>
  </appender>
  <logger name="io.github.distlock" level="INFO"/>
  <logger name="org.apache.zookeeper" level="OFF"/>
  <logger name="org.apache.curator" level="OFF"/>
  <root level="WARN"><appender-ref ref="out"/></root>
</configuration>
