/** Lua scripts that take effect whole or not at all: {@link AtomicLua} and {@link LuaTemplate}. */
@NullMarked
package io.github.distlock.lua;

import org.jspecify.annotations.NullMarked;
