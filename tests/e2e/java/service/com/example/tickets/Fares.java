package com.example.tickets;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;

/** A quick query, which the cache makes under a monitor of the JDK's. */
final class Fares {
  private final LoadingCache<Long, Boolean> cache;

  Fares(Database database) {
    cache = Caffeine.newBuilder().maximumSize(100).build(route -> database.ask(3));
  }

  boolean of(long route) {
    return cache.get(route); // fare
  }
}
