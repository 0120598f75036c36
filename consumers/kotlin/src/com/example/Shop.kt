package com.example

import io.github.distlock.lock.DistributedLock
import io.github.distlock.lock.LockContext
import io.github.distlock.lock.LockHandle
import io.github.distlock.lock.OnBusy
import io.github.distlock.lua.AtomicLua
import io.github.distlock.lua.LuaScripts
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOf
import org.springframework.r2dbc.core.DatabaseClient
import org.springframework.r2dbc.core.await
import org.springframework.transaction.annotation.Transactional
import org.springframework.web.bind.annotation.GetMapping
import org.springframework.web.bind.annotation.RestController

@LuaScripts
interface Scripts {
    @AtomicLua(source = "redis.call('SET', KEYS[1], ARGV[1])", keys = ["'stock:' + #sku"], args = ["#units"])
    suspend fun fill(sku: String, units: Int)

    @AtomicLua(script = "distlock/deduct", keys = ["'stock:' + #sku"], args = ["#quantity"])
    suspend fun deduct(sku: String, quantity: Int = 1): Long

    @AtomicLua(source = "return {1, 2}")
    suspend fun list(): List<Int>

    @AtomicLua(source = "error('no')")
    suspend fun fail(): String?
}

/** Every kind of function that can have a lock. Most run the body that they are given. */
@RestController
class Shop(private val database: DatabaseClient) {
    @DistributedLock(key = "#key", waitTime = "60s")
    suspend fun <T> locked(key: String = "k", body: suspend () -> T): T = body()

    @DistributedLock(key = "'k'", waitTime = "60s")
    fun stream(body: suspend () -> Unit): Flow<LockHandle> = flow {
        emit(LockContext.current())
        body()
        emit(LockContext.current())
    }

    @DistributedLock(key = "'k'", waitTime = "60s")
    @Transactional
    suspend fun order(id: Int, body: suspend () -> Unit) {
        database.sql("insert into orders values (:id)").bind("id", id).await()
        body()
    }

    @DistributedLock(key = "'k'", waitTime = "60s")
    @Transactional
    fun streamInTransaction(body: suspend () -> LockHandle): Flow<LockHandle> = flow { emit(body()) }

    @GetMapping("/hasty")
    @DistributedLock(key = "'k'", waitTime = "0s")
    suspend fun hasty(): String = "ran"

    @DistributedLock(key = "'k'", waitTime = "0s", onBusy = OnBusy.SKIP)
    suspend fun skipped(): Int? = 1

    @DistributedLock(key = "'k'", waitTime = "0s", onBusy = OnBusy.SKIP)
    suspend fun skippedUnit(body: () -> Unit) = body()

    @DistributedLock(key = "'k'", waitTime = "0s", onBusy = OnBusy.SKIP)
    fun skippedStream(): Flow<Int> = flowOf(1)

    @DistributedLock(key = "'k'", waitTime = "0s", fallback = "later")
    suspend fun now(name: String): String = "$name now"

    @DistributedLock(key = "'k'", waitTime = "0s", fallback = "streamLater")
    fun streamNow(): Flow<String> = flowOf("now")

    @AtomicLua(script = "distlock/deduct", keys = ["'stock:' + #sku"], args = ["#quantity"])
    suspend fun deduct(sku: String, quantity: Int = 1): Long = throw UnsupportedOperationException()

    @DistributedLock(key = "#key")
    @AtomicLua(source = "return redis.call('EXISTS', KEYS[1])", keys = ["'lock:' + #key"])
    suspend fun scriptUnderLock(key: String): Boolean = throw UnsupportedOperationException()

    @DistributedLock(key = "#key")
    fun blocking(key: String = "k"): List<String> = LockContext.current().keys()

    private suspend fun later(name: String): String = "$name later"

    private fun streamLater(): Flow<String> = flowOf("later")
}
