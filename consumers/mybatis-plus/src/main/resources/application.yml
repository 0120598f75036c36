redis:
  mode: single
spring:
  datasource:
    druid:
      filter:
        wall:
          enabled: true
  flyway:
    # The wall filter refuses some of Flyway's own statements.
    url: ${spring.datasource.url}
    user: ${spring.datasource.username}
