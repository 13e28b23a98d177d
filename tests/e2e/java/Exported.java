/** A pin and a blocked call on every JDK, in threads with awkward names. */
final class Exported {
  private Exported() {}

  static void pin() {
    Support.callBack(() -> Thread.sleep(400));
  }

  static void block() {
    Support.block(400_000);
  }

  public static void main(String[] arguments) throws Throwable {
    Support.virtual("rehearsal", Exported::pin).join();
    Support.handshake("ready");
    Support.virtual("a;\"b\"\n\033[2J</script>", Exported::pin).join();
    Support.virtual("", Exported::pin).join();
    Support.virtual("\u65e5\u672c", Exported::block).join();
    Support.handshake("done");
  }
}
