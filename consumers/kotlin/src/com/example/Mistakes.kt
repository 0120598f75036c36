package com.example

import io.github.distlock.idempotency.Idempotent
import io.github.distlock.lock.DistributedLock
import io.github.distlock.lock.OnBusy
import io.github.distlock.lua.AtomicLua
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.emptyFlow
import kotlinx.coroutines.withContext
import reactor.core.publisher.Mono

/** Beans that stop start-up, each with words of its message. */
val mistakes = mapOf(
    SkippedWithNoNull::class.java to "nullable type",
    WrongFallback::class.java to "same parameters and return type",
    SuspendsToAMono::class.java to "Await it in the function",
    IdempotentCoroutine::class.java to "suspend function cannot be stored",
    ScriptAsFlow::class.java to "Flow",
    SuspendsToAFlow::class.java to "remove 'suspend'",
    LazySequence::class.java to "returns a Sequence",
    CallsItself::class.java to "outer calls it through 'this'",
    CallsItselfWithADefault::class.java to "outer calls it through 'this'",
    CallsItselfInALambda::class.java to "calls it through 'this'",
    CallsItselfInACoroutine::class.java to "calls it through 'this'",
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

open class IdempotentCoroutine {
    @Idempotent(name = "n", key = "'k'")
    open suspend fun run() {}
}

open class ScriptAsFlow {
    @AtomicLua(source = "return {1}")
    open fun run(): Flow<Int> = emptyFlow()
}

open class SuspendsToAFlow {
    @DistributedLock(key = "'k'")
    open suspend fun run(): Flow<Int> = emptyFlow()
}

open class LazySequence {
    @DistributedLock(key = "'k'")
    open fun run(): Sequence<Int> = emptySequence()
}

open class CallsItself {
    @DistributedLock(key = "'k'")
    open suspend fun run(times: Int = 1) {}

    open suspend fun outer() = run(2)
}

open class CallsItselfWithADefault {
    @DistributedLock(key = "'k'")
    open fun run(times: Int = 1) {}

    open fun outer() = run()
}

open class CallsItselfInALambda {
    @DistributedLock(key = "'k'")
    open fun run() {}

    open fun outer() = Runnable { run() }
}

open class CallsItselfInACoroutine {
    @DistributedLock(key = "'k'")
    open fun run() {}

    open suspend fun outer() = withContext(Dispatchers.IO) { run() }
}

/** It starts. */
open class CallsItselfUnderItsLock {
    @DistributedLock(key = "#id")
    open fun run(id: String, times: Int = 1) {}

    @DistributedLock(key = "#account")
    open fun outer(account: String) = run(account)

    @DistributedLock(key = "'k'")
    open suspend fun inner() {}

    @DistributedLock(key = "'k'")
    open suspend fun twice() = repeat(2) { inner() }
}
