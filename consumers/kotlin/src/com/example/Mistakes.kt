package com.example

import io.github.distlock.idempotency.Idempotent
import io.github.distlock.lock.DistributedLock
import io.github.distlock.lock.OnBusy
import io.github.distlock.lua.AtomicLua
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.emptyFlow
import reactor.core.publisher.Mono

/** Beans that stop start-up, each with words of its message. */
val mistakes = mapOf(
    SkippedWithNoNull::class.java to "nullable type",
    WrongFallback::class.java to "same parameters and return type",
    SuspendsToAMono::class.java to "Await it in the function",
    FencedCoroutine::class.java to "the result is asynchronous",
    IdempotentCoroutine::class.java to "suspend function cannot be stored",
    ScriptAsFlow::class.java to "Flow",
)

open class SkippedWithNoNull {
    @DistributedLock(key = "'k'", onBusy = OnBusy.SKIP)
    open suspend fun run(): String = ""
}

open class WrongFallback {
    @DistributedLock(key = "'k'", fallback = "other")
    open suspend fun run(): String = ""

    suspend fun other(): Int = 0
}

open class SuspendsToAMono {
    @DistributedLock(key = "'k'")
    open suspend fun run(): Mono<String> = Mono.empty()
}

open class FencedCoroutine {
    @DistributedLock(key = "'k'", fenced = true)
    open suspend fun run() {}
}

open class IdempotentCoroutine {
    @Idempotent(name = "n", key = "'k'")
    open suspend fun run() {}
}

open class ScriptAsFlow {
    @AtomicLua(source = "return {1}")
    open fun run(): Flow<Int> = emptyFlow()
}

/** It only gets a warning. */
open class CallsItself {
    @DistributedLock(key = "'k'")
    open suspend fun run(times: Int = 1) {}

    open suspend fun outer() = run(2)
}
