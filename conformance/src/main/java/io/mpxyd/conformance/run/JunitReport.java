package io.mpxyd.conformance.run;

import io.mpxyd.conformance.run.Result.Outcome;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** Results in the XML that CI servers read. */
public final class JunitReport {
  private JunitReport() {}

  public static void write(List<Result> results, Writer to) throws IOException {
    try {
      XMLStreamWriter xml = XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(to);
      xml.writeStartDocument("UTF-8", "1.0");
      xml.writeStartElement("testsuite");
      xml.writeAttribute("name", "mpxy-conformance");
      xml.writeAttribute("tests", Integer.toString(results.size()));
      xml.writeAttribute("failures", Long.toString(count(results, Outcome.FAILED)));
      xml.writeAttribute("skipped", Long.toString(count(results, Outcome.SKIPPED)));
      for (Result result : results) {
        xml.writeCharacters("\n");
        write(result, xml);
      }
      xml.writeCharacters("\n");
      xml.writeEndDocument();
      xml.flush();
    } catch (XMLStreamException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  public static long count(List<Result> results, Outcome outcome) {
    return results.stream().filter(result -> result.outcome() == outcome).count();
  }

  private static void write(Result result, XMLStreamWriter xml) throws XMLStreamException {
    xml.writeStartElement("testcase");
    xml.writeAttribute("classname", result.of().requirements().get(0));
    xml.writeAttribute("name", result.of().name());
    xml.writeAttribute("time", Double.toString(result.took().toMillis() / 1000.0));
    if (result.outcome() != Outcome.PASSED) {
      xml.writeStartElement(result.outcome() == Outcome.FAILED ? "failure" : "skipped");
      // XML cannot hold the control characters that a subject's output may have.
      xml.writeCharacters(result.detail().replaceAll("[\\p{Cntrl}\\uFFFE\\uFFFF&&[^\n\t]]", "?"));
      xml.writeEndElement();
    }
    xml.writeEndElement();
  }
}
