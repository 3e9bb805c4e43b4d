package trial;

import java.sql.*;
import java.util.Random;
import java.util.StringJoiner;
import org.sqlite.Collation;
import org.sqlite.Function;

/** Fills and queries a database whose C code calls back into Java. */
final class Main {
    static void print(Connection database, String query) {
        try (Statement statement = database.createStatement(); ResultSet rows = statement.executeQuery(query)) {
            while (rows.next()) {
                var row = new StringJoiner(" | ");
                for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                    row.add(rows.getString(column));
                }
                System.out.println(row);
            }
        } catch (SQLException e) {
            System.out.println(e.getMessage());
        }
    }

    static void fill(Connection database) throws SQLException {
        try (Statement statement = database.createStatement()) {
            statement.execute("create table orders(id integer primary key, customer text, amount real, note blob)");
        }
        var random = new Random(1);
        try (PreparedStatement insert = database.prepareStatement("insert into orders values(?, ?, ?, ?)")) {
            for (int id = 0; id < 300_000; id++) {
                var note = new byte[random.nextInt(1, 40)];
                random.nextBytes(note);
                insert.setInt(1, id);
                insert.setString(2, "Zo\u00eb \ud83d\ude00 " + random.nextInt(500));
                insert.setDouble(3, random.nextInt(10_000) / 4.0);
                insert.setBytes(4, note);
                insert.executeUpdate();
            }
        }
        database.commit();
    }

    public static void main(String[] args) throws Exception {
        try (Connection database = DriverManager.getConnection("jdbc:sqlite:orders.db")) {
            database.setAutoCommit(false);
            fill(database);
            Function.create(database, "checksum", new Function() {
                @Override
                protected void xFunc() throws SQLException {
                    if (value_int(0) < 0) {
                        throw new SQLException("a negative id");
                    }
                    if (value_int(0) % 100_000 == 0) {
                        System.gc();
                    }
                    result(java.util.Arrays.hashCode(value_blob(1)) ^ value_text(2).hashCode());
                }
            });
            Collation.create(database, "backwards", new Collation() {
                @Override
                protected int xCompare(String a, String b) {
                    return new StringBuilder(a).reverse().compareTo(new StringBuilder(b).reverse());
                }
            });
            print(database, "select count(*), sum(amount), sum(checksum(id, note, customer)) from orders");
            print(database, "select customer, sum(amount), max(hex(note)) from orders group by customer order by customer collate backwards limit 5");
            print(database, "select checksum(-1, note, customer) from orders");
            print(database, "select nothing from nowhere");
        }
    }
}
