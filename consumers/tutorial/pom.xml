<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumers</artifactId>
    <version>1</version>
  </parent>

  <!-- The reader's project is the folder shop, with the files of jpa or mybatis. This one follows the page with each. -->
  <artifactId>tutorial</artifactId>

  <properties>
    <shop.options>"-Dtutorial=@project.basedir@/docs/tutorial.md" -Dexpect.version=@project.version@</shop.options>
  </properties>

  <build>
    <sourceDirectory>src</sourceDirectory>
  </build>
</project>
