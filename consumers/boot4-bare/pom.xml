<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumers</artifactId>
    <version>1</version>
  </parent>
  <artifactId>boot4-bare</artifactId>

  <properties>
    <shop.options>-Dexpect.bare=true</shop.options>
  </properties>
</project>
