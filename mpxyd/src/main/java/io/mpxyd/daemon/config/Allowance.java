package io.mpxyd.daemon.config;

/** The most of one thing that a client may have, and all the clients of one user together. */
public record Allowance(long perClient, long perUser) {}
