package com.example.tickets;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** The requests of one path. It prints "steady" once they have loaded their classes, and show what the path is for. */
final class Traffic {
  private final Predicate<Traffic> isSteady;
  private final Set<Thread> open = ConcurrentHashMap.newKeySet();
  private final AtomicInteger answered = new AtomicInteger();
  private final AtomicBoolean hasBegun = new AtomicBoolean();

  Traffic(Predicate<Traffic> isSteady) {
    this.isSteady = isSteady;
  }

  void begin() {
    open.add(Thread.currentThread());
    if (!hasBegun.getAndSet(true)) Thread.ofPlatform().name("traffic").daemon().start(this::announce);
  }

  void end() {
    open.remove(Thread.currentThread());
    answered.incrementAndGet();
  }

  int answered() {
    return answered.get();
  }

  long countIn(Thread.State state) {
    return open.stream().filter(thread -> thread.getState() == state).count();
  }

  private void announce() {
    while (!isSteady.test(this)) LockSupport.parkNanos(20_000_000);
    System.out.println("steady");
  }
}
