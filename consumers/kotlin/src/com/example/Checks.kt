package com.example

import io.github.distlock.lock.CoroutineLockContext
import io.github.distlock.lock.LockAdmin
import io.github.distlock.lock.LockBusyException
import io.github.distlock.lock.LockContext
import io.github.distlock.lock.LockHandle
import io.github.distlock.lock.LockLostException
import io.github.distlock.lock.LockOptions
import io.github.distlock.lock.LockTemplate
import io.github.distlock.lua.LuaScriptException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.asContextElement
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.emitAll
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.single
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.ReactorContext
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield
import org.springframework.beans.factory.getBean
import org.springframework.context.ApplicationContext
import org.springframework.context.ConfigurableApplicationContext
import org.springframework.jdbc.core.JdbcTemplate
import org.springframework.jdbc.datasource.DriverManagerDataSource
import org.springframework.jdbc.support.JdbcTransactionManager
import org.springframework.r2dbc.core.DatabaseClient
import org.springframework.r2dbc.core.await
import org.springframework.r2dbc.core.flow
import org.springframework.transaction.support.TransactionTemplate
import java.io.IOException
import java.time.Duration
import java.util.concurrent.CountDownLatch

/** What coroutines are promised. Each check ends with the lock free. */
class Checks(private val app: ApplicationContext) {
    private val shop = app.getBean<Shop>()
    private val scripts = app.getBean<Scripts>()
    private val locks = app.getBean<LockTemplate>()
    private val admin = app.getBean<LockAdmin>()
    private val database = app.getBean<DatabaseClient>()
    private val key = LockOptions.key("k").waitTime(Duration.ofMinutes(1))

    suspend fun all() {
        listOf(
            ::excludes,
            ::givesTheHandle,
            ::streams,
            ::streamsInStepWithTheCollector,
            ::cancels,
            ::keepsTheLockWhileCancelledCodeRuns,
            ::reportsFailures,
            ::rollsBackAtALoss,
            ::checksEveryLockAroundABlockingTransaction,
            ::handlesABusyLock,
            ::runsScripts,
        ).forEach {
            println("It ${it.name}")
            it()
            awaitFree()
        }
    }

    private suspend fun excludes() = coroutineScope {
        var count = 0
        val add = suspend {
            val read = count
            yield()
            count = read + 1
        }
        List(200) { async(Dispatchers.Default) { shop.locked(body = add) } }.awaitAll()
        expect(200, count)
    }

    private suspend fun givesTheHandle() {
        shop.locked {
            val lock = LockContext.current()
            delay(1)
            expect(lock, withContext(Dispatchers.IO) { LockContext.current() })
            expect(lock, coroutineScope { async(Dispatchers.Default) { LockContext.current() }.await() })
            expect(lock, fromReactor())
            expect(listOf("inner"), shop.locked("inner") { LockContext.current().keys() })
            expect(lock, LockContext.current())
        }
        // These go on wherever they are resumed, and most of them after a hand-off.
        coroutineScope {
            repeat(100) {
                launch(Dispatchers.Unconfined) {
                    shop.locked { withContext(Dispatchers.IO) { yield() } }
                    expect(false, LockContext.find().isPresent)
                }
            }
        }
        take().use { expect(it, withContext(Dispatchers.IO + CoroutineLockContext.of(it)) { LockContext.current() }) }
        expect(listOf("k"), shop.blocking())
    }

    private suspend fun streams() {
        val stream = shop.stream { expect(true, withContext(Dispatchers.IO) { isHeld() }) }
        expect(false, isHeld())
        val tokens = List(2) { stream.toList().map(LockHandle::fencingToken).distinct().single() }
        check(tokens[0] < tokens[1]) { "Each collection has a lock of its own" }
        expect(listOf("k"), shop.streamInTransaction(::fromReactor).single().keys())
        shop.stream { awaitCancellation() }.first()
    }

    private suspend fun streamsInStepWithTheCollector() {
        val tenant = ThreadLocal<String>()
        for (dispatcher in listOf(Dispatchers.IO, Dispatchers.Unconfined)) {
            val steps = mutableListOf<String>()
            withContext(dispatcher + tenant.asContextElement("a")) {
                val stream = shop.stream { steps += "made for ${tenant.get()} under ${LockContext.current().keys()}" }
                flow { emitAll(stream) }.collect {
                    delay(1)
                    steps += "taken, ${isHeld()}"
                }
                expect(false, LockContext.find().isPresent || isHeld())
            }
            expect(listOf("taken, true", "made for a under [k]", "taken, true"), steps)
        }
    }

    private suspend fun checksEveryLockAroundABlockingTransaction() {
        val source = DriverManagerDataSource("jdbc:h2:mem:ledger;DB_CLOSE_DELAY=-1")
        val manager = JdbcTransactionManager(source)
        (app as ConfigurableApplicationContext).beanFactory.initializeBean(manager, "ledger")
        val jdbc = JdbcTemplate(source).apply { execute("create table ledger (id int)") }
        val write = suspend {
            withContext(Dispatchers.IO) {
                TransactionTemplate(manager).executeWithoutResult {
                    jdbc.update("insert into ledger values (1)")
                    locks.forceRelease(key)
                }
            }
        }
        fails<LockLostException> { shop.locked { shop.locked("inner", write) } }
        fails<LockLostException> { shop.stream(write).toList() }
        expect(0, jdbc.queryForList("select id from ledger").size)
    }

    private suspend fun cancels() = coroutineScope {
        var ran = false
        take().use { launch(start = CoroutineStart.UNDISPATCHED) { shop.locked { ran = true } }.cancelAndJoin() }
        val began = CompletableDeferred<Unit>()
        val holder = launch {
            shop.locked {
                began.complete(Unit)
                awaitCancellation()
            }
        }
        began.await()
        holder.cancelAndJoin()
        expect(false, shop.locked { ran })
    }

    private suspend fun keepsTheLockWhileCancelledCodeRuns() = coroutineScope {
        val callers = listOf<suspend (suspend () -> Unit) -> Unit>(
            { shop.locked(body = it) },
            { shop.locked { shop.locked("inner", it) } },
            { shop.stream(it).toList() },
            { shop.stream { shop.locked("inner", it) }.toList() },
        )
        for (caller in callers) {
            val began = CompletableDeferred<LockHandle>()
            val mayEnd = CountDownLatch(1)
            val holder = launch {
                caller {
                    withContext(Dispatchers.IO) {
                        began.complete(LockContext.current())
                        mayEnd.await()
                    }
                }
            }
            val lock = began.await()
            holder.cancel()
            expect(
                true,
                withContext(Dispatchers.IO) { locks.tryAcquire(key.waitTime(Duration.ofMillis(100))) }.isEmpty &&
                    lock.isHeld,
            )
            mayEnd.countDown()
            awaitFree()
        }
    }

    private suspend fun reportsFailures() {
        fails<IOException> { shop.locked { throw IOException() } }
        fails<IOException> { shop.stream { throw IOException() }.toList() }
        fails<LockLostException> { shop.locked { locks.forceRelease(key) } }
        fails<LockLostException> { shop.stream { locks.forceRelease(key) }.toList() }
        fails<IllegalArgumentException> { shop.locked(" ") {} }
    }

    private suspend fun rollsBackAtALoss() {
        database.sql("create table orders (id int)").await()
        shop.order(1) {}
        fails<LockLostException> { shop.order(2) { locks.forceRelease(key) } }
        expect(listOf(1), database.sql("select id from orders").map { row -> row.get(0) as Int }.flow().toList())
    }

    private suspend fun handlesABusyLock() {
        val outcomes = suspend {
            var ran = false
            shop.skippedUnit { ran = true }
            listOf(ran, shop.skipped(), shop.skippedStream().toList(), shop.now("a"), shop.streamNow().single())
        }
        expect(listOf(true, 1, listOf(1), "a now", "now"), outcomes())
        take().use {
            expect(listOf(false, null, listOf<Int>(), "a later", "later"), outcomes())
            expect(listOf("k"), fails<LockBusyException> { shop.hasty() }.keys())
        }
    }

    private suspend fun runsScripts() = coroutineScope {
        scripts.fill("a", 50)
        val left = List(100) {
            async(Dispatchers.Default) {
                if (it % 2 ==
                    0
                ) {
                    scripts.deduct("a")
                } else {
                    shop.deduct("a")
                }
            }
        }
        expect(50, left.awaitAll().count { it >= 0 })
        expect(listOf(1, 2), scripts.list())
        expect(true, shop.scriptUnderLock("k"))
        expect(1, fails<LuaScriptException> { scripts.fail() }.line())
    }

    /** Not on this thread, which a cancelled coroutine needs in order to end. */
    private suspend fun take() = withContext(Dispatchers.IO) { locks.acquire(key) }

    private suspend fun awaitFree() = take().close()

    private fun isHeld() = admin.holders(key).isNotEmpty()

    private suspend fun fromReactor(): LockHandle =
        currentCoroutineContext()[ReactorContext]!!.context.get(LockHandle::class.java)
}

fun expect(expected: Any?, actual: Any?) = check(expected == actual) { "Expected $expected, but got $actual" }

inline fun <reified E : Throwable> fails(body: () -> Unit): E {
    val failure = runCatching(body).exceptionOrNull()
    return failure as? E ?: throw IllegalStateException("Expected a ${E::class.simpleName}", failure)
}
