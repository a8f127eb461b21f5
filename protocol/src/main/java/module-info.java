/** MIX, MCM and link layouts. Internal. */
module io.mpxyd.protocol {
  requires static org.jspecify;

  exports io.mpxyd.protocol;
  exports io.mpxyd.protocol.catalogue;
  exports io.mpxyd.protocol.link;
  exports io.mpxyd.protocol.mcm;
  exports io.mpxyd.protocol.mix;
  exports io.mpxyd.protocol.stat;
}
