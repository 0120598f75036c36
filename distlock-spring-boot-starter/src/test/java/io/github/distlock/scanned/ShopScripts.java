package io.github.distlock.scanned;

import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;

@LuaScripts
public interface ShopScripts {
    @AtomicLua(source = "return 1")
    int one();
}
