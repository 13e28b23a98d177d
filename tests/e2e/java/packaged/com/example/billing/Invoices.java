package com.example.billing;

import org.vendor.Driver;

public final class Invoices {
  private Invoices() {}

  public static void send() {
    new Driver().execute();
  }
}
