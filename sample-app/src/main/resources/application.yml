redis:
  mode: embedded # For a real server: single, with address: host:port

server:
  address: 127.0.0.1

spring:
  mvc:
    problemdetails:
      enabled: true

management:
  endpoints:
    web:
      exposure:
        include: health, metrics, distlock
  endpoint:
    health:
      show-details: always

logging:
  level:
    org.apache.curator: warn
    org.apache.zookeeper: error
    org.redisson: warn
