package com.example;

import io.github.distlock.lua.AtomicLua;
import io.github.distlock.lua.LuaScripts;

@LuaScripts
interface Points {
    @AtomicLua(script = "spend", keys = "'points:' + #user", args = "#amount", requestId = "#orderId")
    long spend(String user, int amount, String orderId);
}
