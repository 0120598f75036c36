<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>com.example</groupId>
    <artifactId>consumers</artifactId>
    <version>1</version>
  </parent>
  <artifactId>woven-for-others</artifactId>

  <properties>
    <shop.options>-javaagent:${org.aspectj:aspectjweaver:jar} -Dorg.aspectj.weaver.loadtime.configuration=META-INF/aop.xml;META-INF/${includes}.xml</shop.options>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.9.0</version>
        <executions>
          <execution>
            <goals>
              <goal>properties</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
