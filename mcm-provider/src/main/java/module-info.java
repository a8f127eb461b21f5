/** The client library. */
module io.mpxyd.provider {
  requires io.mpxyd.channel;
  requires io.mpxyd.protocol;
  requires static org.jspecify;

  exports io.mpxyd.provider;
  exports io.mpxyd.socket;
}
