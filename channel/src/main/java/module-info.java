/** Unix sockets, sealed memory and shared rings. Internal. */
@SuppressWarnings("requires-automatic")
module io.mpxyd.channel {
  requires io.mpxyd.protocol;
  requires org.jnrproject.ffi;
  requires static java.management;
  requires static org.jspecify;

  // jnr-ffi is an automatic module, and so cannot say that it needs these.
  requires java.logging;
  requires org.objectweb.asm.commons;
  requires org.objectweb.asm.util;

  // To all, as jnr-ffi implements Libc in an unnamed module.
  exports io.mpxyd.channel;
}
