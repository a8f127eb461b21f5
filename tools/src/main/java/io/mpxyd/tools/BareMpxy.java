package io.mpxyd.tools;

import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The command without its subcommands. */
@Command(
    name = "mpxy",
    description = "Tries out, uses, measures, watches and controls mpxyd.",
    footer = "%nExit status: 0 success, 1 failure, 2 wrong usage.",
    mixinStandardHelpOptions = true,
    versionProvider = Mpxy.Version.class,
    scope = ScopeType.INHERIT)
class BareMpxy {}
