package io.mpxyd.protocol.mcm;

/**
 * How far one end of a connection had come when its frames were cut off. From this the other end
 * knows exactly what to send again.
 *
 * @param placed how many of the other's WRs it has placed whole
 * @param placedBytes the bytes of those WRs that belong to a request which is not yet complete
 * @param partial whether bytes of the next request have landed, in whole WRs or not
 * @param held whether it skips WRs until it has asked for a rewind
 * @param answered for how many of its own WRs it has the whole answer
 */
public record Progress(
    long placed, int placedBytes, boolean partial, boolean held, long answered) {}
