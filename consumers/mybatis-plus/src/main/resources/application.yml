redis:
  mode: single
spring:
  datasource:
    druid:
      filter:
        wall:
          enabled: true
  flyway:
    # Flyway connects by itself, so that it can have more rights than the application.
    url: ${spring.datasource.url}
    user: ${spring.datasource.username}
