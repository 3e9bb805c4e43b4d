package trial;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Random;
import java.util.logging.Logger;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.*;
import org.apache.lucene.index.*;
import org.apache.lucene.search.*;
import org.apache.lucene.store.MMapDirectory;

/** Indexes text and vectors in mapped files, and searches them. */
final class Main {
    static final int DOCUMENTS = 8000, QUERIES = 1500, DIMENSIONS = 128;
    static final Random RANDOM = new Random(1);

    static String word() {
        return "w" + Integer.toString((int) Math.abs(RANDOM.nextGaussian() * 300), 36);
    }

    static byte[] bytes() {
        var vector = new byte[DIMENSIONS];
        RANDOM.nextBytes(vector);
        return vector;
    }

    /** Small whole numbers, so that sums are exact in whatever order the lanes are added. */
    static float[] floats() {
        var vector = new float[DIMENSIONS];
        for (int i = 0; i < DIMENSIONS; i++) {
            vector[i] = RANDOM.nextInt(-20, 20);
        }
        return vector;
    }

    static Document document() {
        var text = new StringBuilder();
        for (int i = 0; i < 60; i++) {
            text.append(word()).append(' ');
        }
        var document = new Document();
        document.add(new TextField("text", text.toString(), Field.Store.YES));
        document.add(new IntPoint("year", RANDOM.nextInt(1900, 2000)));
        document.add(new KnnFloatVectorField("floats", floats(), VectorSimilarityFunction.EUCLIDEAN));
        document.add(new KnnByteVectorField("bytes", bytes(), VectorSimilarityFunction.DOT_PRODUCT));
        return document;
    }

    static long digest(IndexSearcher searcher, Query query) throws Exception {
        long digest = 0;
        for (ScoreDoc hit : searcher.search(query, 10).scoreDocs) {
            digest = digest * 31 + hit.doc + Float.floatToIntBits(hit.score);
        }
        return digest;
    }

    public static void main(String[] args) throws Exception {
        var messages = new ArrayList<String>();
        Logger logger = Logger.getLogger("org.apache.lucene.internal.vectorization.PanamaVectorizationProvider");
        logger.setFilter(record -> messages.add(record.getMessage()));

        try (var directory = new MMapDirectory(Path.of("index"))) {
            long start = System.nanoTime();
            var config = new IndexWriterConfig(new StandardAnalyzer()).setMaxBufferedDocs(DOCUMENTS / 2)
                .setRAMBufferSizeMB(IndexWriterConfig.DISABLE_AUTO_FLUSH).setMergeScheduler(new SerialMergeScheduler());
            try (var writer = new IndexWriter(directory, config)) {
                for (int i = 0; i < DOCUMENTS; i++) {
                    writer.addDocument(document());
                }
                writer.forceMerge(1);
            }
            long indexed = System.nanoTime(), text = 0, floats = 0, bytes = 0;
            try (var reader = DirectoryReader.open(directory)) {
                var searcher = new IndexSearcher(reader);
                for (int i = 0; i < QUERIES; i++) {
                    text += digest(searcher, new BooleanQuery.Builder().add(new TermQuery(new Term("text", word())), BooleanClause.Occur.SHOULD)
                        .add(new PhraseQuery(3, "text", word(), word()), BooleanClause.Occur.SHOULD)
                        .add(IntPoint.newRangeQuery("year", 1910, 1980), BooleanClause.Occur.FILTER).build());
                    floats += digest(searcher, new KnnFloatVectorQuery("floats", floats(), 50));
                    bytes += digest(searcher, new KnnByteVectorQuery("bytes", bytes(), 50));
                }
                System.out.println(reader.numDocs() + " documents: " + reader.storedFields().document(77).get("text"));
            }
            System.out.println("text " + text + ", floats " + floats + ", bytes " + bytes);
            Trial.figure("indexing %.1f s, searching %.1f s", (indexed - start) / 1e9, (System.nanoTime() - indexed) / 1e9);
        }
        if (messages.stream().noneMatch(message -> message.startsWith("Java vector incubator API enabled"))) {
            throw new IllegalStateException("Lucene did not use the Vector API: " + logger.getName() + " said " + messages);
        }
        messages.forEach(System.out::println);
    }
}
