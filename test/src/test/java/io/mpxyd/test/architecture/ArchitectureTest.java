package io.mpxyd.test.architecture;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.domain.ReferencedClassObject;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import io.mpxyd.daemon.fabric.WorkConnection;
import io.mpxyd.protocol.Internal;
import io.mpxyd.protocol.mcm.Wc;
import io.mpxyd.protocol.mcm.Wr;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import jnr.ffi.LibraryLoader;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.mpxyd");
  private static final Set<String> API =
      Set.of("io.mpxyd.provider", "io.mpxyd.socket", "io.mpxyd.netty", "io.mpxyd.embedded");

  /** Clocks, unseeded randomness, threads, files, sockets and native calls. */
  private static final Pattern OUTSIDE_WORLD =
      Pattern.compile(
          String.join(
              "|",
              "java\\.lang\\.(System\\.(?!arraycopy)|Thread|Runtime\\.|Process|Math\\.random).*",
              "java\\.time\\.(Clock\\.|\\w+\\.now).*",
              "java\\.util\\.(Date|Calendar|Timer|Random|SplittableRandom|UUID)\\..*",
              "java\\.util\\.concurrent\\.(?!TimeUnit\\.(to|convert|[A-Z])).*",
              "java\\.security\\.SecureRandom\\..*",
              "java\\.io\\.(?!IOException).*",
              "java\\.nio\\.(file|channels)\\..*",
              "java\\.net\\.(\\w*Socket|NetworkInterface|UR[LI]\\w*)\\..*",
              "java\\.net\\.Inet\\w*\\.get(ByName|AllByName|LocalHost|HostName|CanonicalHostName)",
              "(jnr|com\\.kenai)\\..*",
              "io\\.mpxyd\\.daemon\\.(engine|cli|metrics)\\..*",
              "io\\.mpxyd\\.channel\\.(?!(Memory|Ring|ByteRing|ReadyMap|WorkSlot|CompletionSlot|UnixSockets\\$Credentials)\\.).*"));

  @ParameterizedTest(name = "{0} may use: {1}")
  @CsvSource({
    "protocol, protocol",
    "channel, protocol",
    "provider, protocol channel",
    "daemon, protocol channel",
    "embedded, protocol channel daemon provider",
    "conformance, protocol channel embedded",
    "socket, provider",
    "netty, provider",
    "examples, provider socket netty embedded",
    "disni, provider protocol",
    "bench, provider socket netty protocol",
    "tools.perf, tools provider protocol",
    "tools.streams, tools provider protocol",
    "tools.transfer, tools provider protocol"
  })
  void eachPartUsesOnlyWhatItMay(String part, String mayUse) {
    String[] allowed =
        Stream.of((part + " " + mayUse).split(" "))
            .map(ArchitectureTest::tree)
            .toArray(String[]::new);
    DescribedPredicate<JavaClass> others =
        resideInAPackage("io.mpxyd..").and(DescribedPredicate.not(resideInAnyPackage(allowed)));

    noClasses()
        .that()
        .resideInAPackage(tree(part))
        .should()
        .dependOnClassesThat(others)
        .check(PRODUCT);
  }

  /** At each level of the tree, a package's own classes and each of its branches count as one. */
  @Test
  void noPackagesDependOnEachOtherInACycle() {
    List<String> parents =
        PRODUCT.stream()
            .map(JavaClass::getPackageName)
            .flatMap(
                name ->
                    Stream.iterate(
                        name,
                        each -> each.contains("."),
                        each -> each.substring(0, each.lastIndexOf('.'))))
            .distinct()
            .toList();
    assertThat(parents)
        .contains(
            "io.mpxyd",
            "io.mpxyd.daemon.proxy",
            "io.mpxyd.protocol",
            "io.mpxyd.provider",
            "io.mpxyd.tools",
            "io.mpxyd.conformance",
            "io.mpxyd.disni",
            "io.mpxyd.bench");
    assertThat(parents)
        .allSatisfy(
            parent ->
                slices()
                    .assignedFrom(new Branches(parent))
                    .should()
                    .beFreeOfCycles()
                    .check(PRODUCT));
  }

  /** So a new kind of traffic is a new package, and changes none of these. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "daemon.cm",
        "daemon.fabric.tcp",
        "daemon.fabric.local",
        "daemon.fabric.choice",
        "daemon.proxy.ring"
      })
  void whatAllTrafficSharesKnowsNothingOfQueuePairs(String part) {
    noClasses()
        .that()
        .resideInAPackage(tree(part))
        .should()
        .dependOnClassesThat(
            belongToAnyOf(Wr.class, Wc.class, WorkConnection.class)
                .or(
                    resideInAPackage(tree("daemon.proxy"))
                        .and(DescribedPredicate.not(resideInAPackage(tree("daemon.proxy.ring"))))))
        .check(PRODUCT);
  }

  /** A simulation can run these parts only because they are handed all that varies. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "protocol",
        "daemon.client",
        "daemon.cm",
        "daemon.device",
        "daemon.fabric",
        "daemon.memory",
        "daemon.proxy",
        "daemon.stream",
        "daemon.time"
      })
  void theCodecsAndTheDaemonsCoreUseNoClockAndMakeNoSystemCall(String part) {
    DescribedPredicate<JavaAccess<?>> outside =
        describe(
            "it reaches the world outside",
            access ->
                OUTSIDE_WORLD
                    .matcher(access.getTargetOwner().getName() + "." + access.getName())
                    .matches());

    noClasses()
        .that()
        .resideInAPackage(tree(part))
        .should()
        .accessTargetWhere(outside)
        .check(PRODUCT);
  }

  /** The examples are for copying, and so name nothing internal, not even the annotation. */
  @Test
  void everyPackageIsNullMarkedAndInternalUnlessItIsPublicApi() {
    List<JavaPackage> packages = PRODUCT.stream().map(JavaClass::getPackage).distinct().toList();

    assertThat(packages)
        .filteredOn(each -> !each.isAnnotatedWith(Internal.class))
        .extracting(JavaPackage::getName)
        .filteredOn(name -> !name.equals("io.mpxyd.examples"))
        .containsExactlyInAnyOrderElementsOf(API);
    assertThat(packages).filteredOn(each -> !each.isAnnotatedWith(NullMarked.class)).isEmpty();
  }

  @Test
  void thePublicApiShowsOnlyItselfAndTheJdk() {
    assertThat(PRODUCT.stream().filter(ArchitectureTest::isApi))
        .isNotEmpty()
        .allSatisfy(
            type ->
                assertThat(shownBy(type).map(JavaClass::getBaseComponentType))
                    .filteredOn(
                        shown ->
                            !shown.isPrimitive()
                                && !shown.getName().matches("javax?\\..*")
                                && !(type.getPackageName().equals("io.mpxyd.netty")
                                    && shown.getName().startsWith("io.netty."))
                                && !isApi(shown))
                    .as("what %s shows", type.getName())
                    .isEmpty());
  }

  /** jnr-ffi corrupts the last argument of such a function. */
  @Test
  void noNativeBindingHasExactlySixPrimitiveArguments() {
    List<JavaClass> bindings =
        PRODUCT.stream()
            .filter(
                type ->
                    type.getAccessesFromSelf().stream()
                        .anyMatch(
                            access -> access.getTargetOwner().isEquivalentTo(LibraryLoader.class)))
            .flatMap(type -> type.getReferencedClassObjects().stream())
            .map(ReferencedClassObject::getValue)
            .filter(JavaClass::isInterface)
            .toList();

    assertThat(bindings).extracting(JavaClass::getName).contains("io.mpxyd.daemon.cli.Libc");
    assertThat(bindings.stream().flatMap(binding -> binding.getAllMethods().stream()))
        .filteredOn(
            method ->
                method.getRawParameterTypes().stream().filter(JavaClass::isPrimitive).count() == 6)
        .isEmpty();
  }

  private record Branches(String parent) implements SliceAssignment {
    @Override
    public SliceIdentifier getIdentifierOf(JavaClass type) {
      String name = type.getPackageName() + ".";
      if (!name.startsWith(parent + ".")) {
        return SliceIdentifier.ignore();
      }
      int end = name.indexOf('.', parent.length() + 1);
      return SliceIdentifier.of(end < 0 ? parent : name.substring(0, end));
    }

    @Override
    public String getDescription() {
      return "the branches of " + parent;
    }
  }

  private static String tree(String part) {
    return "io.mpxyd." + part + "..";
  }

  private static boolean isApi(JavaClass type) {
    return API.contains(type.getPackageName())
        && type.getModifiers().contains(JavaModifier.PUBLIC)
        && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
  }

  private static Stream<JavaClass> shownBy(JavaClass type) {
    Stream<JavaClass> inherited =
        Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
            .flatMap(parent -> parent.getAllInvolvedRawTypes().stream());
    return Stream.concat(
        inherited,
        type.getMembers().stream()
            .filter(ArchitectureTest::isVisible)
            .flatMap(member -> member.getAllInvolvedRawTypes().stream()));
  }

  private static boolean isVisible(JavaMember member) {
    return !Collections.disjoint(
        member.getModifiers(), Set.of(JavaModifier.PUBLIC, JavaModifier.PROTECTED));
  }
}
