package trial;

import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

/** Writes a Parquet table, and queries it with generated code, shuffles and a function of its own. */
final class Main {
    static void print(Dataset<Row> rows) {
        rows.collectAsList().forEach(System.out::println);
    }

    public static void main(String[] args) throws Exception {
        long start = System.nanoTime();
        String here = Path.of("").toAbsolutePath().toString();
        SparkSession.Builder builder = SparkSession.builder();
        builder.master("local[2]").appName("trial").config("spark.ui.enabled", false).config("spark.log.level", "WARN")
            .config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.local.dir", here).config("spark.sql.warehouse.dir", here).config("spark.sql.shuffle.partitions", 4);
        try (SparkSession spark = builder.getOrCreate()) {
            long started = System.nanoTime();
            spark.sql("""
                select id, pmod(hash(id), 5000) as customer, cast(pmod(xxhash64(id), 100000) / 100 as decimal(8, 2)) as amount,
                    date_add(date '2020-01-01', cast(id % 1000 as int)) as day, concat('item-', id % 97) as item
                from range(0, 1000000, 1, 2)""").write().parquet("orders");
            spark.read().parquet("orders").createOrReplaceTempView("orders");
            spark.sql("select id, concat('region-', id % 7) as region from range(5000)").createOrReplaceTempView("customers");
            spark.udf().register("reversed", (UDF1<String, String>) text -> new StringBuilder(text).reverse().toString(), DataTypes.StringType);
            print(spark.sql("""
                select region, count(*), sum(amount), count(distinct item)
                from orders join customers on customer = customers.id where year(day) = 2021 group by region order by region"""));
            print(spark.sql("""
                select reversed(item), sum(amount) from
                    (select item, amount, row_number() over (partition by customer order by amount desc, id) as place from orders)
                where place <= 3 group by 1 order by 2 desc, 1 limit 5"""));
            Trial.figure("starts in %.1f s, queries %.1f s", (started - start) / 1e9, (System.nanoTime() - started) / 1e9);
        }
    }
}
