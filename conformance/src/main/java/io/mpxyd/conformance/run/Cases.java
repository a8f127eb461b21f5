package io.mpxyd.conformance.run;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Where cases are declared. They run at the same time, so each makes its own clients and links. */
public final class Cases {
  private final List<Case> declared = new ArrayList<>();

  /** The cases of one role. */
  public final class Group {
    private final Need role;
    private final Set<Need> needs;

    private Group(Need role, Set<Need> needs) {
      this.role = role;
      this.needs = needs;
    }

    /** Declares a case for the requirements, which spaces separate: "MIX-3 MIX-4". */
    public void add(String requirements, String title, Case.Body body) {
      declared.add(new Case(List.of(requirements.split(" ")), title, role, needs, body));
    }
  }

  public Group of(Need role, Need... further) {
    return new Group(role, EnumSet.of(role, further));
  }

  public List<Case> all() {
    return List.copyOf(declared);
  }
}
