@file:JvmName("Consumer")

package com.example

import io.github.distlock.autoconfigure.DistlockAutoConfiguration
import io.github.distlock.lock.LockOptions
import io.github.distlock.lock.LockTemplate
import io.r2dbc.spi.ConnectionFactories
import io.r2dbc.spi.ConnectionFactory
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withTimeout
import org.redisson.api.RedissonClient
import org.springframework.beans.factory.getBean
import org.springframework.boot.SpringBootVersion
import org.springframework.boot.autoconfigure.SpringBootApplication
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration
import org.springframework.boot.runApplication
import org.springframework.context.ApplicationContext
import org.springframework.context.annotation.AnnotationConfigApplicationContext
import org.springframework.context.annotation.Bean
import org.springframework.r2dbc.connection.R2dbcTransactionManager
import org.springframework.r2dbc.core.DatabaseClient
import org.springframework.transaction.annotation.EnableTransactionManagement
import java.net.URI
import java.net.URLEncoder
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse

@SpringBootApplication
@EnableTransactionManagement
class Application {
    @Bean
    fun connections(): ConnectionFactory = ConnectionFactories.get("r2dbc:h2:mem:///shop?DB_CLOSE_DELAY=-1")

    @Bean
    fun database(connections: ConnectionFactory) = DatabaseClient.create(connections)

    @Bean
    fun transactions(connections: ConnectionFactory) = R2dbcTransactionManager(connections)
}

/** Runs a WebFlux shop in Kotlin, and fails unless its coroutines get what docs/reference/locks.md promises. */
fun main() {
    expect(System.getProperty("expect.boot"), SpringBootVersion.getVersion())
    runApplication<Application>(
        "--redis.mode=embedded",
        "--server.address=127.0.0.1",
        "--server.port=0",
        "--distlock.instance-name=kotlin 1+1",
        "--distlock.lock.attempt-timeout=20s",
        "--distlock.lua.timeout=20s",
        "--distlock.endpoint.allow-release=true",
        "--management.endpoints.web.exposure.include=distlock",
    ).use { app ->
        runBlocking { withTimeout(300_000) { Checks(app).all() } }
        checkResults(app)
        checkWeb(app)
        checkStartUp(app)
    }
}

private fun checkWeb(app: ApplicationContext) {
    val send = { method: String, path: String ->
        val uri = URI("http://127.0.0.1:${app.environment.getProperty("local.server.port")}$path")
        val request = HttpRequest.newBuilder(uri).method(method, HttpRequest.BodyPublishers.noBody()).build()
        HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString())
    }
    app.getBean<LockTemplate>().acquire(LockOptions.key("k")).use {
        val busy = send("GET", "/hasty")
        expect(listOf(409, "1"), listOf(busy.statusCode(), busy.headers().firstValue("Retry-After").orElse(null)))
        val holders = send("GET", "/actuator/distlock/redis?key=k").body()
        val owner = URLEncoder.encode(holders.substringAfter("\"owner\":\"").substringBefore('"'), Charsets.UTF_8)
        expect(400, send("DELETE", "/actuator/distlock/redis?key=k").statusCode())
        expect("""{"released":true}""", send("DELETE", "/actuator/distlock/redis?key=k&owner=$owner").body())
        expect("ran", send("GET", "/hasty").body())
    }
}

private fun checkStartUp(app: ApplicationContext) {
    val start = { bean: Class<*> ->
        AnnotationConfigApplicationContext().use {
            it.beanFactory.registerSingleton("redis", app.getBean<RedissonClient>())
            it.register(bean, DistlockAutoConfiguration::class.java, AopAutoConfiguration::class.java)
            it.refresh()
        }
    }
    mistakes.forEach { (bean, words) ->
        val message = fails<RuntimeException> { start(bean) }.message.orEmpty()
        check(bean.name + ".run" in message && words in message) { message }
    }
    start(CallsItselfUnderItsLock::class.java)
}
