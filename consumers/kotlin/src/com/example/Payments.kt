package com.example

import io.github.distlock.idempotency.IdempotencyOptions
import io.github.distlock.idempotency.IdempotencyTemplate
import io.github.distlock.idempotency.Idempotent
import org.springframework.beans.factory.getBean
import org.springframework.context.ApplicationContext
import org.springframework.stereotype.Service

@Service
class Payments {
    var runs = 0

    @Idempotent(name = "pay", key = "#id")
    fun pay(id: String): Result<String> = if (++runs ==
        1
    ) {
        Result.failure(IllegalStateException("declined"))
    } else {
        Result.success("receipt $runs")
    }
}

/** A `Result.failure` frees its key, whether a function returns it bare or generic code returns it in a box. */
fun checkResults(app: ApplicationContext) {
    val payments = app.getBean<Payments>()
    expect(listOf(null, "receipt 2", "receipt 2"), List(3) { payments.pay("a").getOrNull() })

    val template = app.getBean<IdempotencyTemplate>()
    val answers =
        listOf(
            Result.failure(IllegalStateException()),
            Result.success("first"),
            Result.success("second"),
        ).map { result ->
            template.execute(IdempotencyOptions.of("boxed", "a"), Result::class.java) { result }.getOrNull()
        }
    expect(listOf(null, "first", "first"), answers)
}
