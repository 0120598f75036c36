<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd"
         child.project.url.inherit.append.path="false">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.github.distlock</groupId>
  <artifactId>distlock-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>

  <name>distlock</name>
  <description>Distributed locks, atomic Lua scripts, segmented stock and idempotent calls for Spring Boot</description>
  <url>https://github.com/distlock/distlock</url>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>
  <developers>
    <developer>
      <name>The distlock maintainers</name>
    </developer>
  </developers>
  <scm child.scm.url.inherit.append.path="false" child.scm.connection.inherit.append.path="false">
    <url>https://github.com/distlock/distlock</url>
    <connection>scm:git:https://github.com/distlock/distlock.git</connection>
  </scm>

  <modules>
    <module>distlock-spring-boot-starter</module>
    <module>sample-app</module>
  </modules>

  <properties>
        <!-- How many classes run at a time, of those named *Test and *IT. -->
    <test.forks>2</test.forks>
    <it.forks>1</it.forks>
    <maven.compiler.release>17</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.reporting.outputEncoding>UTF-8</project.reporting.outputEncoding>
    <!-- Only the sample clears this, so that spring-boot:run can be given to the whole reactor. -->
    <spring-boot.run.skip>true</spring-boot.run.skip>

    <spring-boot.version>4.2.0</spring-boot.version>
    <spring-boot3.version>3.5.16</spring-boot3.version>
    <redisson.version>4.8.0</redisson.version>
    <curator.version>5.9.0</curator.version>
    <druid.version>1.2.28</druid.version>
    <dynamic-datasource.version>4.5.0</dynamic-datasource.version>
    <embedded-redis.version>1.4.3</embedded-redis.version>

    <errorprone.version>2.42.0</errorprone.version>
    <!-- Futures that are left to finish alone are how the engine works; the rest are matters of taste. -->
    <errorprone.options>-Xplugin:ErrorProne -Xep:FutureReturnValueIgnored:OFF -Xep:StringSplitter:OFF -Xep:AddressSelection:OFF</errorprone.options>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-failsafe-plugin</artifactId>
          <version>3.6.1</version>
          <configuration>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
                        <skipITs>${skipTests}</skipITs>
            <!-- So the fault runs, which take longest, start early. -->
            <runOrder>alphabetical</runOrder>

            <classesDirectory>${project.build.outputDirectory}</classesDirectory>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
        <version>${spring-boot.version}</version>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The formatter, Error Prone and NullAway run before packaging, so that mvn test is quick. -Dquick leaves them out. -->
    <profile>
      <id>lint</id>
      <activation>
        <property>
          <name>!quick</name>
        </property>
      </activation>
      <build>
        <plugins>
          <!-- The linters run inside the compiler, so it compiles a second time, into a folder of its own. -->
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <executions>
              <execution>
                <id>lint</id>
                <phase>prepare-package</phase>
                <goals>
                  <!-- The compile goal would make its folder the module's artifact. -->
                  <goal>testCompile</goal>
                </goals>
                <configuration>
                  <compileSourceRoots>${project.build.sourceDirectory}</compileSourceRoots>
                  <outputDirectory>${project.build.directory}/lint</outputDirectory>
                  <showWarnings>true</showWarnings>
                  <failOnWarning>true</failOnWarning>
                  <annotationProcessorPaths combine.self="override">
                    <path>
                      <groupId>com.google.errorprone</groupId>
                      <artifactId>error_prone_core</artifactId>
                      <version>${errorprone.version}</version>
                    </path>
                    <path>
                      <groupId>com.uber.nullaway</groupId>
                      <artifactId>nullaway</artifactId>
                      <version>0.12.10</version>
                    </path>
                  </annotationProcessorPaths>
                  <compilerArgs>
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>${errorprone.options} -Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.github.distlock</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>lint-tests</id>
                <phase>prepare-package</phase>
                <goals>
                  <goal>testCompile</goal>
                </goals>
                <configuration>
                  <outputDirectory>${project.build.directory}/lint-tests</outputDirectory>
                  <showWarnings>true</showWarnings>
                  <failOnWarning>true</failOnWarning>
                  <annotationProcessorPaths combine.self="override">
                    <path>
                      <groupId>com.google.errorprone</groupId>
                      <artifactId>error_prone_core</artifactId>
                      <version>${errorprone.version}</version>
                    </path>
                  </annotationProcessorPaths>
                  <compilerArgs>
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>${errorprone.options}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <version>3.11.0</version>
            <configuration>
              <java>
                <includes>
                  <include>src/**/*.java</include>
                  <include>benchmarks/src/**/*.java</include>
                  <include>consumers/**/*.java</include>
                </includes>
                <palantirJavaFormat>
                  <version>2.103.0</version>
                </palantirJavaFormat>
              </java>
              <kotlin>
                <includes>
                  <include>consumers/**/*.kt</include>
                </includes>
                <ktlint>
                  <version>1.8.0</version>
                  <editorConfigOverride>
                    <ktlint_code_style>intellij_idea</ktlint_code_style>
                    <max_line_length>120</max_line_length>
                  </editorConfigOverride>
                </ktlint>
              </kotlin>
            </configuration>
            <executions>
              <execution>
                <phase>prepare-package</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <id>benchmarks</id>
      <modules>
        <module>benchmarks</module>
      </modules>
    </profile>
    <!-- After mvn install: mvn -N -Pconsumers invoker:run -->
    <profile>
      <id>consumers</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-invoker-plugin</artifactId>
            <version>3.10.1</version>
            <configuration>
              <projectsDirectory>consumers</projectsDirectory>
              <cloneProjectsTo>${project.build.directory}/consumers</cloneProjectsTo>
              <cloneAllFiles>true</cloneAllFiles>
              <goals>
                <goal>verify</goal>
              </goals>
              <parallelThreads>2</parallelThreads>
              <streamLogsOnFailures>true</streamLogsOnFailures>
            </configuration>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
