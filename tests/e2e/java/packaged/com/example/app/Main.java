package com.example.app;

import com.example.billing.Invoices;

/** A program whose parts the tests pack in several ways. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) throws Exception {
    Thread.ofVirtual().name("request").start(Invoices::send).join();
    System.out.println("done");
    System.in.read();
  }
}
