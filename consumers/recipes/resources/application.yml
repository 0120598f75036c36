distlock:
  instance-name: ${POD_NAME:}
  lock.warn-after: 1m
  endpoint.allow-release: true
management:
  server.port: 8081
  endpoints.web.exposure.include: health,distlock
