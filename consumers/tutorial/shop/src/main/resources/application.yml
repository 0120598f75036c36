redis:
  mode: single
  address: 127.0.0.1:6390

server.address: 127.0.0.1

spring:
  datasource.url: jdbc:h2:file:./data/shop;AUTO_SERVER=TRUE
  sql.init.mode: always
