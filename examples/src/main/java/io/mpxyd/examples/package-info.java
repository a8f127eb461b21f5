/** Short programs on the public API. docs/programming.md says how to run them. */
@NullMarked
package io.mpxyd.examples;

import org.jspecify.annotations.NullMarked;
