/** Unix sockets, sealed memory and shared rings. Internal. */
@SuppressWarnings("requires-automatic")
module io.mpxyd.channel {
  requires io.mpxyd.protocol;
  // An automatic module, and so it brings in jffi's classes, whose jar has no module name.
  requires org.jnrproject.jffi.nativelibs;
  // jffi cannot say that it needs this.
  requires java.logging;
  requires static java.management;
  requires static org.jspecify;

  exports io.mpxyd.channel;
}
