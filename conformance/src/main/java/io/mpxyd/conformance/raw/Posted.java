package io.mpxyd.conformance.raw;

/** A request that has been posted. */
public record Posted(Work work, long id, long position) {}
