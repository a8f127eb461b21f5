package io.mpxyd.daemon.fabric;

/**
 * A program, on this host or the peer's, as far as turns go.
 *
 * @param client its daemon's number for it
 */
public record Claimant(int user, int client, boolean isPeer) {}
