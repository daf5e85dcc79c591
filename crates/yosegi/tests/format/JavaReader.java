import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;
import jp.co.yahoo.yosegi.config.Configuration;
import jp.co.yahoo.yosegi.inmemory.SpreadRawConverter;
import jp.co.yahoo.yosegi.message.objects.PrimitiveObject;
import jp.co.yahoo.yosegi.reader.WrapReader;
import jp.co.yahoo.yosegi.reader.YosegiReader;
import jp.co.yahoo.yosegi.spread.Spread;
import jp.co.yahoo.yosegi.spread.column.*;
import jp.co.yahoo.yosegi.spread.column.filter.*;
import jp.co.yahoo.yosegi.spread.expression.*;

/**
 * Reads each file with the Java library and writes its rows beside it as JSON Lines. Then looks for some of its values
 * with the library's own filter pushdown, and fails if one is not found.
 */
public class JavaReader {
  private static final int PROBES_PER_FILE = 16;

  record Probe(List<String> path, IFilter filter, String json) {}

  public static void main(String[] files) throws IOException {
    for (String file : files) {
      byte[] bytes = Files.readAllBytes(Path.of(file));
      StringBuilder lines = new StringBuilder();
      List<Probe> probes = new ArrayList<>();
      for (Spread spread : read(bytes, null)) {
        for (int row = 0; row < spread.size(); row++) {
          lines.append(object(spread.getListColumn(), row)).append('\n');
        }
        addProbes(spread.getListColumn(), List.of(), spread.size(), probes);
      }
      Files.writeString(Path.of(file + ".jsonl"), lines);
      Collections.shuffle(probes, new Random(1));
      for (Probe probe : probes.subList(0, Math.min(probes.size(), PROBES_PER_FILE))) {
        if (!isFound(bytes, probe)) {
          throw new AssertionError(file + ": pushdown loses " + probe.path() + " = " + probe.json());
        }
      }
    }
  }

  static List<Spread> read(byte[] bytes, IExpressionNode filter) throws IOException {
    YosegiReader reader = new YosegiReader();
    reader.setBlockSkipIndex(filter);
    reader.setNewStream(new ByteArrayInputStream(bytes), bytes.length, new Configuration());
    WrapReader<Spread> spreads = new WrapReader<>(reader, new SpreadRawConverter());
    List<Spread> all = new ArrayList<>();
    while (spreads.hasNext()) {
      all.add(spreads.next());
    }
    return all;
  }

  static void addProbes(List<IColumn> columns, List<String> parent, int rows, List<Probe> probes) throws IOException {
    for (IColumn column : columns) {
      List<String> path = new ArrayList<>(parent);
      path.add(column.getColumnName());
      if (column.getColumnType() == ColumnType.SPREAD) {
        addProbes(column.getListColumn(), path, rows, probes);
      }
      for (int row = 0; row < rows; row += 1 + rows / 8) {
        if (column.getColumnType() != ColumnType.UNION && column.get(row).getRow() instanceof PrimitiveObject value) {
          IFilter filter = switch (column.getColumnType()) {
            case STRING -> new PerfectMatchStringFilter(value.getString());
            case BOOLEAN -> new BooleanFilter(value.getBoolean());
            case BYTE, SHORT, INTEGER, LONG, FLOAT, DOUBLE -> new NumberFilter(NumberFilterType.EQUAL, value);
            default -> null;
          };
          if (filter != null && !"null".equals(json(column, row))) {
            probes.add(new Probe(path, filter, json(column, row)));
          }
        }
      }
    }
  }

  static boolean isFound(byte[] bytes, Probe probe) throws IOException {
    IExtractNode column = new StringExtractNode(probe.path().get(0));
    probe.path().stream().skip(1).forEach(name -> column.pushChild(new StringExtractNode(name)));
    for (Spread spread : read(bytes, new ExecuterNode(column, probe.filter()))) {
      for (int row = 0; row < spread.size(); row++) {
        if (Objects.equals(json(column.get(spread), row), probe.json())) {
          return true;
        }
      }
    }
    return false;
  }

  static String object(List<IColumn> fields, int row) throws IOException {
    StringJoiner members = new StringJoiner(",", "{", "}");
    for (IColumn field : fields) {
      members.add(quoted(field.getColumnName()) + ":" + json(field, row));
    }
    return members.toString();
  }

  static String json(IColumn column, int row) throws IOException {
    ICell<?, ?> cell = column.get(row);
    if (column.getColumnType() == ColumnType.UNION) {
      return cell.getType() == ColumnType.NULL ? "null" : json(column.getColumn(cell.getType()), row);
    } else if (column.getColumnType() == ColumnType.SPREAD) {
      return object(column.getListColumn(), row);
    } else if (cell instanceof ArrayCell array) {
      StringJoiner elements = new StringJoiner(",", "[", "]");
      for (int index = array.getStart(); index < array.getEnd(); index++) {
        elements.add(json(column.getColumn(0), index));
      }
      return elements.toString();
    }
    if (cell.getType() == ColumnType.NULL || !(cell.getRow() instanceof PrimitiveObject value)) {
      return "null";
    }
    return switch (cell.getType()) {
      case STRING -> quoted(value.getString());
      case BYTES -> quoted(Base64.getEncoder().encodeToString(value.getBytes()));
      case FLOAT -> number(value.getFloat());
      case DOUBLE -> number(value.getDouble());
      default -> value.getString();
    };
  }

  static String number(double value) {
    return Double.isFinite(value) ? Double.toString(value) : quoted(Double.toString(value));
  }

  static String quoted(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char unit : text.toCharArray()) {
      quoted.append(unit < ' ' || unit == '"' || unit == '\\' ? String.format("\\u%04x", (int) unit) : unit);
    }
    return quoted.append('"').toString();
  }
}
