/** Locks in ZooKeeper, through Curator's read-write recipe. */
@NullMarked
package io.github.distlock.internal.lock.zookeeper;

import org.jspecify.annotations.NullMarked;
