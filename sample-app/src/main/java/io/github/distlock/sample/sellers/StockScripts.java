package io.github.distlock.sample.sellers;

import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;

/** Becomes a bean. */
@LuaScripts
interface StockScripts {
    @AtomicLua(script = "distlock/deduct", keys = "'stock:lua:' + #sku", args = "#quantity")
    long deduct(String sku, int quantity);
}
